struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long long, void *);

__attribute__((global)) void halve(float *values) {
  float value = *values;
  *values = value / 2;
}
