#!/bin/bash
# Rebuilds bin/: hosts that samples/ lacks, from its sources. Needs clang-19, lld-19, binutils, g++ and nvcc 13.
# The flags here are the answers that test_unit_mapping.py expects.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cp "$here"/../../../samples/amd/src/* "$here"/src/* "$work"
cd "$work"

# units TRIPLE FLAGS...: no image has debug data, so none names its own source.
units() {
  local hip=(clang-19 -x hip -nogpuinc -nogpulib --offload-arch=gfx90a -fdebug-compilation-dir=. -fPIC -O2 -c)
  "${hip[@]}" --target="$1" "${@:2}" -Xarch_host -g a.hip
  "${hip[@]}" --target="$1" "${@:2}" -Xarch_host -gline-tables-only b.hip
  "${hip[@]}" --target="$1" "${@:2}" d.hip
}
link() { ld.lld-19 -z max-page-size=4096 "$@"; }

units aarch64-linux-gnu --offload-compress
link -shared -x a.o b.o d.o -o "$here/bin/aarch64_no_locals.so"
units i386-linux-gnu --offload-compress
link -r a.o b.o d.o -o "$here/bin/i386_partial_link.o"
link -shared a.o b.o d.o -o "$here/bin/i386.so"
units powerpc64-linux-gnu --offload-compress
link -shared a.o b.o d.o -o "$here/bin/ppc64_big_endian.so"
units x86_64-linux-gnu --offload-compress -Xarch_host -fno-pic
link -x --unresolved-symbols=ignore-all -e 0 a.o b.o d.o -o "$here/bin/x86_64_fixed_no_locals"
units x86_64-linux-gnu --offload-compress -Xarch_host -glldb -grecord-command-line
cp a.o "$here/bin/apple_flags.o"

cuda() { nvcc -gencode arch=compute_80,code=compute_80 -Xcompiler "-fPIC,-O1,-ffile-prefix-map=$work=." -c "$@"; }
cuda -Xcompiler -g1 first.cu
cuda second.cu
link -shared -x first.o second.o -o "$here/bin/nvcc_no_locals.so"
cuda -Xcompiler -flto first.cu -o "$here/bin/nvcc_gcc_lto.o"
cuda -ccbin clang++-19 -Xcompiler -flto first.cu -o "$here/bin/nvcc_clang_lto.o"
chmod a-x "$here"/bin/*
