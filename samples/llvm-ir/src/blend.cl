float blend(float a, float b) {
  float half_a = a * 0.5f;
  return half_a + b;
}

kernel void mix_in(global float *p, float weight, int unused) {
  float first = p[0];
  float never_read = p[1] * 3;
  p[2] = blend(first, weight);
}
