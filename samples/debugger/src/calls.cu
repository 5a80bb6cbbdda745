// For clang, as CUDA or HIP, without any header.
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
struct dim3 { unsigned x, y, z; };
extern "C" int cudaConfigureCall(dim3, dim3, __SIZE_TYPE__ = 0, void * = 0);
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, __SIZE_TYPE__, struct ihipStream_t *);

static __device__ __attribute__((always_inline)) float limit(float a, float b) {
  float product = a * b;
  float unused = a - b;
  return product > 0 ? product / (a + b) : 0;
}

__global__ void plain(float *p) {
  p[0] = 1;
  p[1] += 2;
}

__global__ void inlines(float *p, int n) {
  for (int i = 1; i < n; i++) {
    float step = p[i] - p[i - 1];
    p[i] = limit(step, p[0]);
  }
}
