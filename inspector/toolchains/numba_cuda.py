"""numba-cuda."""

from ...parsers.model import Level
from ...parsers.provenance import KnownProducer
from ..model.fix import Fix
from ..model.image import DeviceImage
from .fixes import Cause, doing
from .jit import Jit


class NumbaCuda(Jit):
    """The advice for numba-cuda, which takes its settings as keyword arguments."""

    name = "numba-cuda"
    producer = r"\(Numba\)()"
    symbol = r"B\dv\d+B\d+\w"  # These two ABI tags hold the function's number and its compile options.

    @classmethod
    def by_own_marks(cls, image: DeviceImage) -> str | None:
        return "" if image.content.version_of(KnownProducer.NUMBA) else super().by_own_marks(image)

    def flags_for(self, level: Level) -> Fix:
        keywords = "lineinfo=True" if level is Level.LINE_DIRECTIVES else "debug=True, opt=False"
        return doing(f"give {keywords} to cuda.jit or cuda.compile")

    def flags_to_cap(self, ceiling: Level) -> Fix:
        if ceiling > Level.NONE:
            return doing("replace debug=True, opt=False with lineinfo=True in cuda.jit or cuda.compile")
        keywords = "debug=True, opt=False" if self.image.level >= Level.LINE_TABLES else "lineinfo=True"
        return doing(f"remove {keywords} from cuda.jit or cuda.compile")

    def why_unoptimized(self) -> Cause:
        return Cause("debug=True turns device optimisation off", ends_at=Level.LINE_DIRECTIVES)

    def flags_to_keep_variables(self) -> Fix:
        return doing("give opt=False to cuda.jit or cuda.compile")


TOOLCHAIN = NumbaCuda
