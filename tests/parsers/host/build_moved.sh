#!/bin/bash
# Rebuilds moved/: DWARF of which a part lies in another file. Needs clang-19, lld-19, llvm-19, dwz, g++ and nvcc 13.
# The flags here are the answers that test_moved_dwarf.py expects.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cp "$here"/../../../samples/amd/src/* "$here"/src/* "$work"
cd "$work"
hip() { clang-19 -x hip -nogpuinc -nogpulib --offload-arch=gfx90a -fdebug-compilation-dir=. -fPIC -O2 -c "$@"; }
link() { ld.lld-19 -shared -z max-page-size=4096 "$@"; }
keep() { mkdir -p "$here/moved/$1" && install -m 644 "${@:2}" "$here/moved/$1"; }

# dwz moves what two libraries share, here the units' names and types, into a third file.
hip --offload-compress -Xarch_host -gdwarf-4 a.hip
hip --offload-compress -Xarch_host -gdwarf-4 -Xarch_host -gline-tables-only b.hip
for form in gnu dwarf5; do
  link a.o b.o -o lib.so
  cp lib.so twin.so
  rm -f shared.debug
  dwz $([ $form = gnu ] || echo --dwarf-5) -m shared.debug -M shared.debug lib.so twin.so
  keep dwz-$form lib.so shared.debug
done
link -x a.o b.o -o lib.so
cp lib.so twin.so
rm shared.debug
dwz -m shared.debug -M shared.debug lib.so twin.so
keep dwz-no-locals lib.so shared.debug

for version in 4 5; do
  hip --offload-compress -Xarch_host -gdwarf-$version -Xarch_host -gsplit-dwarf a.hip
  hip --offload-compress -Xarch_host -gdwarf-$version -Xarch_host -gsplit-dwarf b.hip
  link -x a.o b.o -o lib.so
  llvm-dwp-19 b.dwo a.dwo -o lib.so.dwp
  hip --offload-device-only --no-gpu-bundle-output -gdwarf-$version -gsplit-dwarf a.hip -o a.hsaco
  llvm-dwp-19 ./*gfx90a*.dwo -o a.hsaco.dwp
  keep dwp-$version lib.so lib.so.dwp a.hsaco a.hsaco.dwp
  rm ./*.dwo
done

cuda=$(dirname "$(dirname "$(command -v nvcc)")")
nvcc -gencode arch=compute_80,code=compute_80 -g -c first.cu \
  -Xcompiler "-gsplit-dwarf,-fdebug-types-section,-gdwarf-5,-ffile-prefix-map=$work=.,-ffile-prefix-map=$cuda=/opt/cuda"
keep type-units first.o first.dwo
