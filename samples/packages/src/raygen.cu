extern "C" __global__ void __raygen__fill(float *values) { values[0] = 1; }
