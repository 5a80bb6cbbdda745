#!/bin/bash
# CUDA Tile IR from nvcc and from cuTile. Both record the absolute work folder.
# shellcheck disable=SC2016 source=../recipe.sh
set -euo pipefail
source "$(dirname "$0")/../recipe.sh"
begin "$@"
PATH=$CUDA134/bin:$PATH

tile() { nvcc -std=c++20 --enable-tile -arch=sm_100 "$@" kernels.cu; }

sample tile.tilebc cuda-tile-13.4 'tile --tilebc -o $out'
sample tile_one.tilebc cuda-tile-13.4 'nvcc -std=c++20 --enable-tile -arch=sm_100 --tilebc one.cu -o $out'
sample tile_none.fatbin cuda-tile-13.4 'tile --tilefatbin -o $out'
sample tile_lineinfo.fatbin cuda-tile-13.4 'tile --tilefatbin -lineinfo -o $out'
sample tile_G.fatbin cuda-tile-13.4 'tile --tilefatbin -G -o $out'
sample cutile_none.tilebc cutile '"$CUTILE_PYTHON" export.py $out tileir_bytecode none 13.4'
sample cutile_line.tilebc cutile '"$CUTILE_PYTHON" export.py $out tileir_bytecode line 13.4'
sample cutile_line_13_1.tilebc cutile '"$CUTILE_PYTHON" export.py $out tileir_bytecode line 13.1'
sample cutile_line.cubin cutile '"$CUTILE_PYTHON" export.py $out cubin line 13.4'

finish
