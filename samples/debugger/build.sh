#!/bin/bash
# Debug info that is there and does not work: data of discarded copies, rows that no debugger finds, coarse lines.
# shellcheck disable=SC2016 source=../recipe.sh
set -euo pipefail
source "$(dirname "$0")/../recipe.sh"
begin "$@"

nvcc-12.4() { "$CUDA124/bin/nvcc" "$@"; }
clang-22() { "$LLVM22/bin/clang" "$@"; }

# twins TOOLKIT ARCH LEFT_FLAG RIGHT_FLAG OUT. nvlink is run by itself, as nvcc would record its own folders.
twins() {
  "$1/bin/nvcc" -arch="$2" ${3:+"$3"} -rdc=true -cubin left.cu -o left.cubin
  "$1/bin/nvcc" -arch="$2" ${4:+"$4"} -rdc=true -cubin right.cu -o right.cubin
  "$1/bin/nvlink" -arch="$2" left.cubin right.cubin -o "$5"
}
sample twins_sm120.cubin cuda-13.0 'twins "$CUDA130" sm_120 -G "" $out'
sample twins_lineinfo_first.cubin cuda-13.0 'twins "$CUDA130" sm_80 -lineinfo -G $out'
sample twins_cuda12.cubin cuda-12.4 'twins "$CUDA124" sm_80 -G "" $out'
sample twins_cuda12_alike.cubin cuda-12.4 'twins "$CUDA124" sm_80 -lineinfo -lineinfo $out'

# lto CODE UNLINED_FLAG OUT
lto() {
  local flags=(-gencode "arch=compute_80,code=$1" -Xcompiler -fPIC)
  nvcc-12.4 "${flags[@]}" -lineinfo -dc lined.cu
  nvcc-12.4 "${flags[@]}" ${2:+"$2"} -dc unlined.cu
  nvcc-12.4 -arch=sm_80 -dlto -Xcompiler -fPIC -dlink lined.o unlined.o -o linked.o
  g++ -shared lined.o unlined.o linked.o -o "$3"
}
sample lto_one_row.so cuda-12.4 'lto "[compute_80,lto_80]" "" $out'
sample lto_only_one_row.so cuda-12.4 'lto lto_80 "" $out'
sample lto_only_lineinfo.so cuda-12.4 'lto lto_80 -lineinfo $out'

sample partly_ranged.cubin clang-22 cuda-13.0 '
  clang-22 -x cuda --cuda-device-only -nocudainc -nocudalib --cuda-path=no-toolkit --cuda-feature=+ptx80 \
    --cuda-gpu-arch=sm_80 -O0 -gline-tables-only -S calls.cu -o calls.ptx
  "$CUDA130/bin/ptxas" -arch sm_80 -g calls.ptx -o $out'

hsaco() {
  clang-22 -x hip -nogpuinc -nogpulib --offload-arch=gfx90a --cuda-device-only --no-gpu-bundle-output "$@" calls.cu
}
sample calls_O2.hsaco llvm-22 'hsaco -O2 -g -gembed-source -o $out'
sample calls_O2_dwarf4.hsaco llvm-22 'hsaco -O2 -gdwarf-4 -o $out'

finish
