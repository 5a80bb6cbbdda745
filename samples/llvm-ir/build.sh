#!/bin/bash
# LLVM modules by themselves, as text and as bitcode, and what llc makes of one.
# shellcheck disable=SC2016 source=../recipe.sh
set -euo pipefail
source "$(dirname "$0")/../recipe.sh"
begin "$@"

# cl COMPILER FLAGS...
cl() { "$1" -cl-std=CL1.2 -nogpulib -fdebug-compilation-dir=. -emit-llvm "${@:2}" blend.cl; }
amd22() { cl "$LLVM22/bin/clang" --target=amdgcn-amd-amdhsa -mcpu=gfx90a "$@"; }
old() {
  "$1/bin/clang" -cc1 -triple nvptx64-nvidia-cuda -O2 -debug-info-kind=limited -main-file-name blend.cl \
    -fdebug-compilation-dir . -emit-llvm-bc "${@:2}" blend.cl
}

sample blend_none.ll clang-22 'amd22 -O2 -S -o $out'
sample blend_directives.ll clang-22 'amd22 -O2 -gline-directives-only -S -o $out'
sample blend_tables.ll clang-22 'amd22 -O2 -gline-tables-only -S -o $out'
sample blend_O2.ll clang-22 'amd22 -O2 -g -S -o $out'
sample blend_O2.bc clang-22 'amd22 -O2 -g -c -o $out'
sample blend_nvptx15.ll clang-15 'cl "$LLVM15/bin/clang" --target=nvptx64-nvidia-cuda -march=sm_80 -O2 -g -S -o $out'
sample blend_nvptx15.bc clang-15 'cl "$LLVM15/bin/clang" --target=nvptx64-nvidia-cuda -march=sm_80 -O2 -g -c -o $out'
sample blend_amdgpu23.bc clang-23 'cl "$LLVM23/bin/clang-23" --target=amdgpu9.42-amd-amdhsa -O2 -g -c -o $out'
sample blend_clang38.bc clang-3.8 'old "$LLVM38" -o $out'
sample blend_clang4.bc clang-4 'old "$LLVM4" -o $out'
sample no_location.bc llvm-22 '"$LLVM22/bin/llvm-as" no_location.ll -o $out'
sample two_units.ptx llvm-19 '"$LLVM19/bin/llc" -mcpu=sm_80 -mattr=+ptx78 two_units.ll -o $out'

finish
