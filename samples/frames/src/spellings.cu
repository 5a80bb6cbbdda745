// Kernels whose names each demangler spells its own way, and which a short name does not tell apart.
enum Mode { PLAIN, WIDE };
namespace tiles { inline namespace v2 {
template <int N, bool Add, Mode M, class T> __global__ void scale(const T *in, T *out) {
  if (Add)
    out[N] += in[M];
  else
    out[N] = in[M];
}
} }
template <class F> __global__ void each(F f) { f(threadIdx.x); }
__global__ void store(int *out) {
  *out = 1;
}
__global__ void store(float *out, const float *in) {
  *out = *in;
}
void launch(float *f, int *i) {
  tiles::scale<256, true, WIDE><<<1, 1>>>(f, f);
  tiles::scale<128, false, PLAIN><<<1, 1>>>(i, i);
  each<<<1, 1>>>([=] __device__(int n) { i[n] = 2; });
  each<<<1, 1>>>([=] __device__(int n) { f[n] = 3; });
}
