"""CuTe DSL, the Python side of CUTLASS."""

from ...parsers.model import Level
from ..model.fix import Fix
from .fixes import adding, doing, no_flag_helps, setting, unsetting
from .jit import Jit

_OPTIONS = "the options of cute.compile"


class CuteDsl(Jit):
    """The advice for CuTe DSL, which writes line directives at most."""

    name = "CuTe DSL"
    symbol = r"^kernel_cutlass_"

    def flags_for(self, level: Level) -> Fix:
        if level > Level.LINE_DIRECTIVES:
            return no_flag_helps("CuTe DSL writes line directives at most; require lines, or exempt these kernels")
        option = adding("--generate-line-info")._replace(command_name=_OPTIONS)
        return setting("CUTE_DSL_LINEINFO=1").or_else(option)

    def flags_to_cap(self, ceiling: Level) -> Fix:
        variables = unsetting("CUTE_DSL_LINEINFO", "CUTE_DSL_DEBUG")
        return variables.combined(doing("give no --generate-line-info to cute.compile"))

    def best_level(self) -> Level:
        return Level.LINE_DIRECTIVES


TOOLCHAIN = CuteDsl
