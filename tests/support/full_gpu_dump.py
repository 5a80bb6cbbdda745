"""Writes the synthetic dump of a full H100 in which every thread has faulted: `python -m support.full_gpu_dump OUT`."""

import sys
from pathlib import Path

from support.dump_writer import DumpWriter, Warp
from support.mock_core import module
from support.samples import sample

SMS, WARPS_IN_AN_SM, WARPS_IN_A_BLOCK, MODULES = 132, 64, 32, 56
EMBED, LOOKUP = "_Z5embedPfPKfPKi", "$_Z5embedPfPKfPKi$_Z6lookupPKfi"


def full_gpu_dump():
    cubin = sample("embed_lineinfo.cubin").read_bytes()
    modules = [module(cubin, number, kept=True) for number in range(MODULES)]
    code = modules[-1]
    warps = [
        Warp(
            at=code.at(LOOKUP, 0x80),
            callers=[code.at(EMBED, 0x80)],
            error=code.at(LOOKUP, 0x60),
            exception=14,
            lanes=0xFFFFFFFF,
            sm=number // WARPS_IN_AN_SM,
            block=(number // WARPS_IN_A_BLOCK, 0, 0),
        )
        for number in range(SMS * WARPS_IN_AN_SM)
    ]
    return DumpWriter(originals=False).write(modules, warps)


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(full_gpu_dump())
