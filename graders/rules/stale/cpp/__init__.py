"""C, C++, CUDA and HIP names, resolved through includes."""
