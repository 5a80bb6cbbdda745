#!/bin/bash
# One small kernel from each JIT, library and shader compiler. None needs a GPU. Most record the absolute work folder.
# shellcheck disable=SC2016 source=../recipe.sh
set -euo pipefail
source "$(dirname "$0")/../recipe.sh"
begin "$@"

export TRITON_CACHE_DIR=$PWD/t WARP_CACHE_PATH=$PWD/t CUTE_DSL_CACHE_DIR=$PWD/t MODULAR_CACHE_DIR=$PWD/t
jit() { "$JIT_PYTHON" "$@"; }
fortran() { "$LLVM22/bin/flang" -fopenmp -nogpulib -c step.f90 "$@"; }
rust() { RUSTC_BOOTSTRAP=1 "$RUSTC" -O store.rs "$@"; }
# The kernel is linked with a library from clang, as AMDGPU.jl links ROCm's device libraries.
julia_with_library() {
  "$JULIA" "$1" julia_kernel.jl | "$LLVM22/bin/llc" -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -filetype=obj -o julia.o
  "$LLVM22/bin/clang" --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -x c -c /dev/null -o library.o
  "$LLVM22/bin/ld.lld" -shared julia.o library.o -o "$2"
}
windows() {
  "$LLVM22/bin/clang" -x hip -nogpuinc -nogpulib --offload-arch=gfx90a --target=x86_64-pc-windows-msvc \
    -fdebug-compilation-dir=. -gno-codeview-command-line -c halve.hip "$@"
}

sample triton.ptx jit 'jit triton_add.py $out'
sample triton.cubin jit 'jit triton_add.py $out'
sample triton.hsaco jit 'jit triton_add.py $out'
sample triton_none.ptx jit 'TRITON_DISABLE_LINE_INFO=1 jit triton_add.py $out'
sample triton_none.cubin jit 'TRITON_DISABLE_LINE_INFO=1 jit triton_add.py $out'
sample triton_none.hsaco jit 'TRITON_DISABLE_LINE_INFO=1 jit triton_add.py $out'
sample triton_variables.cubin jit 'LLVM_EXTRACT_DI_LOCAL_VARIABLES=1 jit triton_add.py $out'
sample numba_none.ptx jit 'jit numba_axpy.py $out'
sample numba_debug.ptx jit 'jit numba_axpy.py $out debug=True opt=False'
sample warp_none.cubin jit 'jit warp_scale.py $out'
sample cute_lineinfo.cubin jit 'CUTE_DSL_LINEINFO=1 jit cute_fill.py $out'
sample nvrtc_none.ptx jit 'jit nvrtc_compile.py decay.cu $out'
sample nvrtc_G.cubin jit 'jit nvrtc_compile.py decay.cu $out -G'
sample nvjitlink_link_only.cubin jit nvrtc_none.ptx 'jit nvjitlink_link.py nvrtc_none.ptx $out -lineinfo'
sample cupy_none.cubin jit 'jit cupy_compile.py decay.cu $out'
sample cutile_none.cubin cutile '"$CUTILE_PYTHON" cutile_double.py $out "debug_info=\"none\""'

sample lineinfo_beside_none.cubin cuda-13.0 '
  "$CUDA130/bin/nvcc" -arch=sm_80 -lineinfo -ptx decay.cu
  echo ".visible .entry bare() { ret; }" >>decay.ptx
  "$CUDA130/bin/ptxas" -arch=sm_80 -m64 -lineinfo decay.ptx -o $out'

sample toy_line_tables.ptx llvm-19 '"$LLVM19/bin/llc" -mcpu=sm_80 toy.ll -o $out'
sample toy_none.hsaco llvm-22 '
  sed "s/nvptx64-nvidia-cuda/amdgcn-amd-amdhsa/; s/ptx_kernel/amdgpu_kernel/" toy.ll |
    "$LLVM22/bin/opt" -strip-debug | "$LLVM22/bin/llc" -mcpu=gfx90a -filetype=obj -o toy.o
  "$LLVM22/bin/ld.lld" -shared toy.o -o $out'

sample slang_none.spv slang '"$SLANGC" fade.slang -target spirv -O0 -o $out'
sample slang_g1.spv slang '"$SLANGC" fade.slang -target spirv -O0 -g1 -o $out'
sample slang_separate.spv slang '"$SLANGC" fade.slang -target spirv -g2 -separate-debug-info -o $out'
sample glslc_g.spv glslc '"$KHRONOS/bin/glslc" -g shade.frag -o $out'
sample dxc_Zi.spv dxc python '
  cp "$SAMPLES"/dxil/src/{dxc.py,bump.hlsl} .
  python3 dxc.py "$DXCOMPILER" bump.hlsl $out -T cs_6_0 -E bump -spirv -Zi'

sample flang_none.o flang-22 'fortran --offload-arch=gfx90a -o $out'
sample flang_O2_g.o flang-22 'fortran --offload-arch=gfx90a -O2 -g -o $out'
sample flang_nvidia_O2.o flang-22 cuda-13.0 'PATH=$CUDA130/bin:$PATH fortran --offload-arch=sm_80 -O2 -o $out'
sample mojo_none.o mojo '"$MOJO" build --target-accelerator sm_80 --emit object scale.mojo -o $out'
sample mojo_g1.ptx mojo '"$MOJO" build --target-accelerator sm_80 -g1 --emit asm scale.mojo -o side.s; mv side_*.ptx $out'
sample rustc_none.o rustc 'rust --target amdgcn-amd-amdhsa -Ctarget-cpu=gfx90a --emit obj -o $out'
sample rustc_lines.ptx rustc '
  rust --target nvptx64-nvidia-cuda -Ctarget-cpu=sm_80 --emit asm -Cdebuginfo=line-directives-only -o $out'
sample julia_g0.hsaco julia llvm-22 'julia_with_library -g0 $out'
sample julia_g1.hsaco julia llvm-22 'julia_with_library -g1 $out'

sample codeview_everywhere.obj llvm-22 'windows -g -gcodeview -o $out'
sample codeview_for_the_host.obj llvm-22 'windows -g -Xarch_host -gcodeview -o $out'
sample prebuilt.so cute_lineinfo.cubin gcc-12 '"$GCC12" -shared -nostdlib -Wl,-z,noseparate-code prebuilt.c -o $out'

finish
