__device__ float slope(float a, float b) {
  float d = b - a;
  return 0.5f * d;
}

__global__ void brief(float *p) { p[threadIdx.x] *= 3; }
