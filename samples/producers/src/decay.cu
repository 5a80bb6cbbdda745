extern "C" __global__ void decay(float *values, float rate) {
  int index = threadIdx.x;
  float kept = 1.0f - rate;
  values[index] *= kept;
}
