#include "table.h"

__device__ __noinline__ float lookup(const float *table, int token) {
  return weight(table, token, threadIdx.x % 64);
}

__global__ void embed(float *out, const float *table, const int *tokens) {
  int token = tokens[blockIdx.x];
  float value = lookup(table, token);
  out[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

__global__ void wait_for(volatile int *ready) {
  if (threadIdx.x == 0)
    while (!*ready) {}
  __syncthreads();
}
