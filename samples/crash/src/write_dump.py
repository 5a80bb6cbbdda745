"""Writes a synthetic dump around a build of embed.cu: `write_dump.py fault|hang CUBIN OUT`.

The offsets are those that `nvdisasm -c` shows for nvcc 13.0 and sm_90.
"""

import sys
from pathlib import Path

from support.dump_writer import DumpWriter, Warp
from support.mock_core import module

EMBED, LOOKUP, WAIT_FOR = "_Z5embedPfPKfPKi", "$_Z5embedPfPKfPKi$_Z6lookupPKfi", "_Z8wait_forPVi"
ILLEGAL_ADDRESS, ALL_LANES = 14, 0xFFFFFFFF

kind, cubin, out = sys.argv[1:]
code = module(Path(cubin).read_bytes(), kept=True)
if kind == "fault":
    # The warp faults at the LDG in lookup, and stops two instructions later. The return address follows the CALL.
    load, stop, caller = code.at(LOOKUP, 0x60), code.at(LOOKUP, 0x80), code.at(EMBED, 0x80)
    warps = [Warp(stop, [caller], load, ILLEGAL_ADDRESS, lanes=ALL_LANES, sm=2, block=(5, 0, 0))]
else:
    # Thread 0 spins on the flag, and the others wait for it before the barrier.
    warps = [Warp(code.at(WAIT_FOR, 0x90), lanes=ALL_LANES, diverged=ALL_LANES - 1, other=code.at(WAIT_FOR, 0xC0))]
writer = DumpWriter(originals=False, block_size=(32, 1, 1), name="synthetic")
Path(out).write_bytes(writer.write([code], warps))
