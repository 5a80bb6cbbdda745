#include "cuda_tile.h"

__tile_global__ void bump(float *a) { a[cuda::tiles::bid().x] += 1; }
