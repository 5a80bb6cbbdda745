#!/bin/sh
# Rebuilds these folders from the samples' sources, in /src so that no other path ends up in them. Needs clang 22 and
# nvcc 13.0. Only the files with device code are kept. llvm-dwarfdump, llvm-dis and nvdisasm -g confirm each level.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
samples=$here/..

folder() {
  mkdir -p "/src/$1" "$here/$1"
  cd "/src/$1"
  cp "$samples"/amd/src/*.hip "$samples"/amd/src/minihip.h "$samples"/nvidia/src/basic.cu "$samples"/nvidia/src/common.h .
}

# A HIP link with LTO, whose last step strips.
folder hip-lto
clang-22 -w -x hip -nogpuinc -nogpulib -fhip-new-launch-api --offload-arch=gfx90a -fPIC -O1 -g -fgpu-rdc -save-temps \
  -c caller.hip callee.hip
clang-22 -w --hip-link -fgpu-rdc -no-hip-rt --offload-arch=gfx90a -save-temps -shared -Xoffload-linker --strip-debug \
  caller.o callee.o -o lib.so
cp calle?-hip-*gfx90a.bc calle?.o a.out-*preopt.bc a.out-*precodegen.bc a.out-*.lto.o a.out-*gfx90a ./*.hipfb lib.so \
  "$here/hip-lto"

# ptxas is told to drop what it was given, and compiles the PTX for a newer processor.
folder nvcc
nvcc -arch=compute_80 -code=sm_86 -lineinfo -Xptxas -suppress-debug-info --keep -c basic.cu
cp basic.ptx ./*.cubin basic.fatbin basic.o "$here/nvcc"
