// One spelling for HIP and CUDA: GPU(Malloc) is hipMalloc or cudaMalloc.
#pragma once

#ifdef __NVCC__
#include <cuda_runtime.h>
#define GPU(name) cuda##name
#define GPU_LAUNCH(kernel, blocks, threads, ...) kernel<<<blocks, threads>>>(__VA_ARGS__)
#else
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
#define GPU_LAUNCH(kernel, blocks, threads, ...) \
  hipLaunchKernelGGL(kernel, dim3(blocks), dim3(threads), 0, 0, __VA_ARGS__)
#endif
