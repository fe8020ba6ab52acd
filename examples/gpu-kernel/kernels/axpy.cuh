// y = a * x + y. Each block takes one tile; the last tile may be partial.
#pragma once

#include "kernels/gpu.h"

constexpr int kThreads = 256;
constexpr int kTile = 4 * kThreads;

__global__ void axpy_kernel(float a, const float* x, float* y, int n) {
  const int start = blockIdx.x * kTile;
  for (int offset = threadIdx.x; offset < kTile; offset += kThreads) {
    const int i = start + offset;
    if (i < n) y[i] = a * x[i] + y[i];
  }
}

inline void axpy(float a, const float* x, float* y, int n) {
  const int tiles = (n + kTile - 1) / kTile;
  GPU_LAUNCH(axpy_kernel, tiles, kThreads, a, x, y, n);
}
