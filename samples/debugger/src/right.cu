#include "shared.h"

__global__ void right(int *p) {
  p[0] = same(p[1]);
}
