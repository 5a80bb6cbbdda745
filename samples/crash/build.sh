#!/bin/bash
# Core dumps for `where`. No driver wrote them: the tests' writer puts real cubins into the published layout.
# shellcheck disable=SC2016 source=../recipe.sh
set -euo pipefail
source "$(dirname "$0")/../recipe.sh"
begin "$@"

nvcc() { "$CUDA130/bin/nvcc" "$@"; }
write_dump() { PYTHONPATH=$SAMPLES/../tests "$TEST_PYTHON" write_dump.py "$@"; }

sample embed_lineinfo.cubin cuda-13.0 'nvcc -arch=sm_90 -lineinfo -cubin embed.cu -o $out'
sample fault.nvcudmp embed_lineinfo.cubin test-python 'write_dump fault embed_lineinfo.cubin $out'
sample hang.nvcudmp embed_lineinfo.cubin test-python 'write_dump hang embed_lineinfo.cubin $out'
sample release.nvcudmp cuda-13.0 test-python '
  nvcc -arch=sm_90 -cubin embed.cu -o release.cubin
  write_dump fault release.cubin $out'

finish
