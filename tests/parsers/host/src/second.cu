__global__ void second(int *data) { data[threadIdx.x] = 2; }
