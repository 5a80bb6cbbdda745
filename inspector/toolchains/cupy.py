"""CuPy, which compiles with NVRTC."""

import re

from ...parsers.model import Level
from ...parsers.provenance import KnownProducer
from ..model.fix import Fix
from ..model.image import DeviceImage
from ..model.image_details import SourceCheck
from . import ptxas
from .fixes import Cause, adding, doing, setting, unsetting
from .jit import Jit

_DEBUG = "CUPY_CUDA_COMPILE_WITH_DEBUG"
_OPTIONS = "the options=(...) of RawKernel or RawModule"
_SOURCE = r"[0-9a-f]{32,40}(?:_2)?\.(?:cubin|ltoir)\.cu$"  # CuPy names a source after its entry in the cache.


class CuPy(Jit):
    """The advice for CuPy's own kernels, and for those of RawKernel and RawModule."""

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
        return adding("-lineinfo")._replace(command_name=_OPTIONS).or_else(own_kernels)

    def flags_to_cap(self, ceiling: Level) -> Fix:
        fix = ptxas.front_end_flags_to_cap(self.image, ceiling)._replace(command_name=_OPTIONS)
        if self.image.level < Level.LINE_TABLES:
            return fix
        # The variable adds -G, so the image does not show which of the two was given.
        return fix.combined(unsetting(_DEBUG))._replace(note="whichever of them is given")

    def why_source_is_missing(self, source: SourceCheck) -> Cause | None:
        if source.substitution or not re.search(_SOURCE, source.path):
            return None
        steps = doing("then clear the cache, run again, and give the cache's folder to the debugger as a source folder")
        fix = setting("CUPY_CACHE_SAVE_CUDA_SOURCE=1").combined(steps)
        return Cause("CuPy compiles a temporary file, and keeps no copy of it unless it is told to", fix)

    def why_unoptimized(self) -> Cause:
        return ptxas.why_unoptimized(self.image) or ptxas.G_TURNS_OPTIMIZATION_OFF


TOOLCHAIN = CuPy
