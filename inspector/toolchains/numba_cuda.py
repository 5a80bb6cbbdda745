"""numba-cuda."""

from ...parsers.model import Level
from ...parsers.provenance import KnownProducer
from ..model.image import DeviceImage
from .advice import Advice, Fix
from .jit import Jit


class NumbaCuda(Jit):
    name = "numba-cuda"
    producer = r"\(Numba\)()"
    symbol = r"B\dv\d+B\d+\w"  # two ABI tags: the function's number, and the options of its compile

    @classmethod
    def by_own_marks(cls, image: DeviceImage) -> str | None:
        return "" if image.content.version_of(KnownProducer.NUMBA) else super().by_own_marks(image)

    def way_up(self, level: Level) -> Fix:
        keywords = "lineinfo=True" if level is Level.LINE_DIRECTIVES else "debug=True, opt=False"
        return Fix(f"give {keywords} to cuda.jit or cuda.compile")

    def way_down(self, ceiling: Level) -> Fix:
        if ceiling > Level.NONE:
            return Fix("replace debug=True, opt=False with lineinfo=True in cuda.jit or cuda.compile")
        keywords = "debug=True, opt=False" if self.image.level >= Level.LINE_TABLES else "lineinfo=True"
        return Fix(f"remove {keywords} from cuda.jit or cuda.compile")

    def why_unoptimized(self) -> Advice:
        return self.to_optimize("debug=True turns device optimisation off")

    def to_keep_variables(self) -> Fix:
        return Fix("give opt=False to cuda.jit or cuda.compile")


TOOLCHAIN = NumbaCuda
