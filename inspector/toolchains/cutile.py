"""cuTile, the Python front end of Tile IR."""

from ...parsers.model import Format, Level
from ..model.fix import ExemptBy, Fix
from ..model.image import DeviceImage
from . import tileiras
from .fingerprints import has_cpp_names, is_from_nvvm, is_python
from .fixes import Cause, doing, setting, unsetting
from .jit import Jit

_DEBUG_BUILD = "EXPERIMENTAL_CUDA_TILE_DEBUG_BUILD"


class CuTile(Jit):
    """The advice for cuTile, whose settings differ between exported and launched kernels."""

    name = "cuTile"
    symbol = r"_Kt\d+_[A-Z]"  # A kernel's name has its calling convention, and then its signature.

    @classmethod
    def by_own_marks(cls, image: DeviceImage) -> str | None:
        return "" if is_python(image) and tileiras.has_made(image) else super().by_own_marks(image)

    @classmethod
    def may_have_made(cls, image: DeviceImage) -> bool:
        is_tile_code = image.format is Format.TILE_IR or tileiras.may_have_made(image)
        return is_tile_code and not (image.content.sources or has_cpp_names(image) or is_from_nvvm(image))

    def flags_for(self, level: Level) -> Fix:
        if level is Level.FULL:
            return tileiras.NO_VARIABLES
        if level is Level.LINE_DIRECTIVES or self.image.format is Format.TILE_IR:
            return doing('give debug_info="line" to export_kernel')
        launched = setting(f"{_DEBUG_BUILD}=1").when("for a launched kernel")
        return doing('give debug_info="full" to export_kernel').or_else(launched)

    def flags_to_cap(self, ceiling: Level) -> Fix:
        if ceiling > Level.NONE and self.image.format is Format.CUBIN:
            launched = unsetting(_DEBUG_BUILD).when("for a launched kernel")
            return doing('give debug_info="line" to export_kernel').or_else(launched)
        step = 'give debug_info="none" to export_kernel; a launched kernel always has lines, so exempt the cache'
        return doing(step, ExemptBy.FORMAT)

    def best_level(self) -> Level:
        return Level.LINE_TABLES

    def why_above(self) -> Cause:
        return Cause("cuTile writes lines unless it is told not to")

    def why_unoptimized(self) -> Cause:
        if self.image.level >= Level.LINE_TABLES:
            return Cause("cuTile's full debug info turns device optimisation off", ends_at=Level.LINE_DIRECTIVES)
        return Cause("the kernel has opt_level=0", doing("remove opt_level=0 from ct.kernel"))


TOOLCHAIN = CuTile
