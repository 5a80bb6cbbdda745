#!/bin/bash
# Code with inlined calls, for `where`. After a rebuild, `python -m support.frame_oracles` in tests/ rewrites chains/.
# shellcheck disable=SC2016 source=../recipe.sh
set -euo pipefail
source "$(dirname "$0")/../recipe.sh"
begin "$@"

nvcc() { "$CUDA130/bin/nvcc" "$@"; }
hip() {
  "$LLVM22/bin/clang" -x hip -nogpuinc -nogpulib -fdebug-compilation-dir=. --offload-arch=gfx90a \
    --offload-device-only --no-gpu-bundle-output "$@"
}

sample chain_sm80.cubin cuda-13.0 'nvcc -arch=sm_80 -lineinfo -cubin chain.cu -o $out'
sample chain_sm100.cubin cuda-13.0 'nvcc -arch=sm_100 -lineinfo -cubin chain.cu -o $out'
sample chain_G.cubin cuda-13.0 'nvcc -arch=sm_80 -G -cubin chain.cu -o $out'
sample chain_linked.cubin cuda-13.0 '
  nvcc -arch=sm_80 -lineinfo -DRDC -rdc=true -cubin chain.cu chain_other.cu
  "$CUDA130/bin/nvlink" -arch sm_80 chain.cubin chain_other.cubin -o $out'
sample chain_wrong_context.cubin cuda-13.0 'nvcc -arch=sm_90 -lineinfo -rdc=true -cubin chain_other.cu -o $out'
sample spellings.fatbin cuda-13.0 '
  nvcc -gencode arch=compute_80,code=sm_80 -gencode arch=compute_86,code=sm_86 -gencode arch=compute_90,code=sm_90 \
    -lineinfo --extended-lambda --compress-mode=size -Xfatbin -compress-all -fatbin spellings.cu -o $out'
sample chain_O2.hsaco llvm-22 'hip -O2 -g chain.hip -o $out'
sample chain_directives.hsaco llvm-22 'hip -O2 -gline-directives-only chain.hip -o $out'

finish
