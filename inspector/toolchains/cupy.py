"""CuPy, which compiles with NVRTC."""

import re

from ...parsers.model import Level
from ...parsers.provenance import KnownProducer
from ..model.image import DeviceImage
from . import ptxas
from .advice import Advice, Fix
from .jit import Jit

_DEBUG = "CUPY_CUDA_COMPILE_WITH_DEBUG"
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

    def way_up(self, level: Level) -> Fix:
        if level > Level.LINE_DIRECTIVES:
            return Fix(f"set {_DEBUG}=1")
        text = f'give options=("-lineinfo",) to RawKernel or RawModule; for CuPy\'s own kernels, set {_DEBUG}=1'
        return Fix(text, ("-lineinfo",))

    def way_down(self, ceiling: Level) -> Fix:
        fix = ptxas.front_end_way_down(self.image, ceiling)
        text = f"in the options of RawKernel or RawModule, {fix.text}"
        return fix._replace(text=f"unset {_DEBUG}, or {text}" if self.image.level >= Level.LINE_TABLES else text)

    def why_unoptimized(self) -> Advice:
        return ptxas.why_unoptimized(self.image) or self.to_optimize("-G turns device optimisation off")


TOOLCHAIN = CuPy
