// Templates that two units instantiate. nvlink keeps one copy of each.
template <class T> __device__ __noinline__ T same(T v) {
  return v;
}

template <class T> __global__ void flip(T *p) {
  T v = p[threadIdx.x];
  p[threadIdx.x] = -v;
}

// Optimised, this needs more registers than with -G.
template <class T> __global__ void mirror(T *p) {
  T held[24];
#pragma unroll
  for (int i = 0; i < 24; i++)
    held[i] = p[i * 77];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < 24; i++)
    p[i] = held[i] * held[23 - i];
}

template __global__ void flip<int>(int *);
template __global__ void mirror<float>(float *);
