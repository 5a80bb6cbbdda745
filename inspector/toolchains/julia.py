"""Julia's CUDA.jl and AMDGPU.jl. Both compile through GPUCompiler, at the debug level that julia was started with."""

import re

from ...parsers.model import Level
from ..model.fix import Fix
from ..model.image import DeviceImage
from . import ptxas
from .fingerprints import first_name, has_source_ending, is_anonymous_in_fatbin, is_from_nvvm
from .fixes import Cause, adding, doing, removing
from .jit import Jit

# GPUCompiler mangles a kernel's name as C++ does, with the names of Julia's types.
_KERNEL = r"(?:13Cu|14ROC)DeviceArrayI\d+(?:Float\d|U?Int\d|Bool|Complex)|15CuKernelContext|16ROCKernelContext"
_RUNTIME_FUNCTIONS = frozenset({"gpu_report_exception", "gpu_signal_exception"})
_WRITES_LINES = "Julia writes lines unless it is started with -g0"

NOTES = {"above-maximum": f"{_WRITES_LINES}."}


class Julia(Jit):
    """The advice for Julia's GPU packages."""

    name = "Julia"
    producer = r"^julia()$"

    @classmethod
    def by_own_marks(cls, image: DeviceImage) -> str | None:
        if is_anonymous_in_fatbin(image):
            return None
        if has_source_ending(image, ".jl") or super().by_own_marks(image) is not None:
            return ""
        if is_from_nvvm(image):
            return None
        has_its_runtime = any(not _RUNTIME_FUNCTIONS.isdisjoint(group.names) for group in image.content.groups)
        return "" if has_its_runtime or re.search(_KERNEL, first_name(image)) else None

    def flags_for(self, level: Level) -> Fix:
        return _debug_level("-g2" if level > self._usual_level else "-g1")

    def flags_to_cap(self, ceiling: Level) -> Fix:
        return _debug_level("-g1" if ceiling >= self._usual_level else "-g0")

    def why_below(self, floor: Level, reached: Level) -> Cause:
        return Cause(_WRITES_LINES if reached is Level.NONE else "Julia's default, -g1, gives lines only")

    def why_above(self) -> Cause:
        return Cause("julia was started with -g2" if self.image.level is Level.FULL else _WRITES_LINES)

    def why_unoptimized(self) -> Cause:
        if self.for_nvidia:
            return Cause("under julia -g2, CUDA.jl turns ptxas's optimisation off", ends_at=Level.LINE_DIRECTIVES)
        return Cause("julia was started with -O0", removing("-O0")._replace(command_name="the options of julia"))

    def flags_to_keep_variables(self) -> Fix:
        return doing("no setting helps: Julia optimises a kernel before it describes its variables")

    @property
    def _usual_level(self) -> Level:
        """The level that -g1 gives. CUDA.jl then has ptxas keep the lines and drop the compile unit."""
        return Level.LINE_DIRECTIVES if self.image.format in ptxas.FORMATS else Level.LINE_TABLES


def _debug_level(option: str) -> Fix:
    """Return the fix that starts julia with `option` as its only debug option."""
    others = removing(also=[other for other in ("-g", "-g0", "-g1", "-g2") if other != option])
    fix = others.combined(adding(option, position="before the script's name and in place of any other -g"))
    return fix._replace(command_name="the options of julia")


TOOLCHAIN = Julia
