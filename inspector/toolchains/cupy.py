"""CuPy, which compiles with NVRTC."""

import re

from ...parsers.model import Level
from ...parsers.provenance import KnownProducer
from ..model.fix import Fix
from ..model.image import DeviceImage
from . import ptxas
from .fixes import Cause, adding, setting, unsetting
from .jit import Jit

_DEBUG = "CUPY_CUDA_COMPILE_WITH_DEBUG"
_OPTIONS = "the options of RawKernel or RawModule"
_SOURCE = r"[0-9a-f]{32,40}(?:_2)?\.(?:cubin|ltoir)\.cu$"  # named after its entry in the cache


class CuPy(Jit):
    name = "CuPy"
    symbol = r"^cupyx?_"
    keeps_old_entries = True

    @classmethod
    def by_own_marks(cls, image: DeviceImage) -> str | None:
        is_marked = image.content.version_of(KnownProducer.CUPY) or any(
            re.search(_SOURCE, s) for s in image.content.sources
        )
        return "" if is_marked else super().by_own_marks(image)

    def on_record(self) -> set[str]:
        return ptxas.front_end_flags(self.image)

    def flags_for(self, level: Level) -> Fix:
        if level > Level.LINE_DIRECTIVES:
            return setting(f"{_DEBUG}=1")
        own_kernels = setting(f"{_DEBUG}=1").when("for CuPy's own kernels")
        return adding("-lineinfo")._replace(command_name=_OPTIONS, note='options=("-lineinfo",)').or_else(own_kernels)

    def flags_to_cap(self, ceiling: Level) -> Fix:
        fix = ptxas.front_end_flags_to_cap(self.image, ceiling)._replace(command_name=_OPTIONS)
        return unsetting(_DEBUG).or_else(fix) if self.image.level >= Level.LINE_TABLES else fix

    def why_unoptimized(self) -> Cause:
        return ptxas.why_unoptimized(self.image) or ptxas.G_TURNS_OPTIMIZATION_OFF


TOOLCHAIN = CuPy
