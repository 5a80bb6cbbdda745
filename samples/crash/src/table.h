__device__ __forceinline__ float weight(const float *table, int token, int column) {
  return table[token * 64 + column] * 0.5f;
}
