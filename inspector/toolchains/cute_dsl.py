"""CuTe DSL, the Python side of CUTLASS."""

from ...parsers.model import Level
from .advice import Fix, no_way
from .jit import Jit


class CuteDsl(Jit):
    name = "CuTe DSL"
    symbol = r"^kernel_cutlass_"

    def way_up(self, level: Level) -> Fix:
        if level > Level.LINE_DIRECTIVES:
            return no_way("CuTe DSL writes line directives at most; require lines, or exempt these kernels")
        return Fix("set CUTE_DSL_LINEINFO=1, or give --generate-line-info to cute.compile")

    def way_down(self, ceiling: Level) -> Fix:
        return Fix("unset CUTE_DSL_LINEINFO and CUTE_DSL_DEBUG, and give no --generate-line-info to cute.compile")


TOOLCHAIN = CuteDsl
