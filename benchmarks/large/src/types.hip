// Two small kernels that share TYPES class templates, as kernels that use a large library do. Needs no headers.
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#ifndef TYPES
#define TYPES 5000
#endif

template <int Id> struct Particle {
  float position[3], velocity[3], mass, charge;
  int cell, flags;
  __device__ void move(float step);
  __device__ float energy() const;
};

template <class Int, Int... Ids> struct Scene : Particle<Ids>... {
  int count;
};

using World = __make_integer_seq<Scene, int, TYPES>;

// LLVM keeps the types in the module's metadata only if two functions use them.
__global__ void count(const World *world, int *out) { *out = world->count; }
__global__ void clear(World *world) { world->count = 0; }
