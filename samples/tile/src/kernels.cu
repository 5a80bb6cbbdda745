// Three tile kernels: with hints for every target, with none, and with hints for two targets.
#include "cuda_tile.h"
namespace ct = cuda::tiles;

__tile__ inline float twice(float x) { return x + x; }

[[cutile::hint(0, occupancy = 2)]]
__tile_global__ void scale(float *a, float *b) {
  float v = a[ct::bid().x];
  b[ct::bid().x] = twice(v);
}

__tile_global__ void shift(float *a) {
  a[ct::bid().x] += 1;
}

[[cutile::hint(1000, num_cta_in_cga = 2, occupancy = 4), cutile::hint(1200, occupancy = 1)]]
__tile_global__ void clear(int *a) {
  a[ct::bid().x] = 0;
}
