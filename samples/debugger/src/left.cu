#include "shared.h"

__global__ void left(int *p) {
  p[0] = same(p[1]);
}
