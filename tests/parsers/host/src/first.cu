__global__ void first(int *data) { data[threadIdx.x] = 1; }
