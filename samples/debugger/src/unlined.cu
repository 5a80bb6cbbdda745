__device__ float slope(float a, float b);

__global__ void smooth(const float *in, float *out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i > 0 && i < n - 1)
    out[i] = in[i] + slope(in[i - 1], in[i + 1]);
}
