#!/bin/bash
# DirectX shaders. DXC's library is called through src/dxc.py.
# shellcheck disable=SC2016 source=../recipe.sh
set -euo pipefail
source "$(dirname "$0")/../recipe.sh"
begin "$@"

dxc() { python3 dxc.py "$DXCOMPILER" "$@"; }
bump() { dxc bump.hlsl "$1" -T cs_6_0 -E bump "${@:2}"; }

sample bump.dxil dxc python 'bump $out'
sample bump_embedded.dxil dxc python 'bump $out -Zi -Qembed_debug'
sample bump_Od.dxil dxc python 'bump $out -Zi -Qembed_debug -Od'
sample bump_split.dxil dxc python 'bump $out -Zi -Qstrip_debug -Fd bump.pdb'
sample library_embedded.dxil dxc python 'dxc library.hlsl $out -T lib_6_5 -Zi -Qembed_debug'

finish
