"""cuTile, the Python front end of Tile IR."""

from ...parsers.model import Format, Level
from ..model.image import DeviceImage
from . import tileiras
from .advice import Advice, Exempt, Fix
from .fingerprints import has_cpp_names, is_from_nvvm, is_python
from .jit import Jit

_DEBUG_BUILD = "EXPERIMENTAL_CUDA_TILE_DEBUG_BUILD"


class CuTile(Jit):
    name = "cuTile"
    symbol = r"_Kt\d+_[A-Z]"  # the calling convention, and then the signature

    @classmethod
    def by_own_marks(cls, image: DeviceImage) -> str | None:
        return "" if is_python(image) and tileiras.has_made(image) else super().by_own_marks(image)

    @classmethod
    def may_have_made(cls, image: DeviceImage) -> bool:
        is_tile_code = image.format is Format.TILE_IR or tileiras.may_have_made(image)
        return is_tile_code and not (image.content.sources or has_cpp_names(image) or is_from_nvvm(image))

    def way_up(self, level: Level) -> Fix:
        if level is Level.FULL:
            return tileiras.NO_VARIABLES
        if level is Level.LINE_DIRECTIVES or self.image.format is Format.TILE_IR:
            return Fix('give debug_info="line" to export_kernel')
        return Fix(f'give debug_info="full" to export_kernel; for a launched kernel, set {_DEBUG_BUILD}=1')

    def way_down(self, ceiling: Level) -> Fix:
        if ceiling > Level.NONE and self.image.format is Format.CUBIN:
            return Fix(f'give debug_info="line" to export_kernel; for a launched kernel, unset {_DEBUG_BUILD}')
        text = 'give debug_info="none" to export_kernel; a launched kernel always has lines, so exempt the cache'
        return Fix(text, exempt=Exempt.FORMAT)

    def why_above(self) -> str:
        return "cuTile writes lines unless it is told not to"

    def why_unoptimized(self) -> Advice:
        if self.image.level >= Level.LINE_TABLES:
            return self.to_optimize("cuTile's full debug info turns device optimisation off")
        return Advice("the kernel has opt_level=0", "for a release, remove that from ct.kernel")


TOOLCHAIN = CuTile
