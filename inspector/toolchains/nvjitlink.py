"""nvJitLink, which links what NVRTC or nvcc compiled."""

from collections.abc import Sequence

from ...parsers.model import Level
from ...parsers.provenance import KnownProducer
from ..model.fix import Fix
from ..model.image import DeviceImage, RequestedLevel
from . import ptxas
from .fingerprints import may_be_cpp
from .fixes import Cause, doing
from .nvrtc import Nvrtc

NOTES = {
    "request-lost": """nvJitLink keeps the level of its inputs. `-lineinfo` or `-g` given to the link alone adds no
        source line: give the option to the compile of each input.""",
}


class NvJitLink(Nvrtc):
    """The advice for nvJitLink's output, which is to change how its inputs are compiled."""

    name = "nvJitLink"
    options = "the options that compile each input of nvJitLink"

    @classmethod
    def by_own_marks(cls, image: DeviceImage) -> str | None:
        is_marked = image.content.version_of(KnownProducer.JIT_LINKER) and may_be_cpp(image)
        return ptxas.toolkit_release(image.content) if is_marked else None

    @classmethod
    def may_have_made(cls, image: DeviceImage) -> bool:
        return False

    def why_lost(self, lost: Sequence[RequestedLevel], program: Sequence[DeviceImage]) -> Cause:
        return Cause("the option went to nvJitLink alone, which keeps debug info and cannot add any")

    def flags_to_cap(self, ceiling: Level) -> Fix:
        at_link = doing("give nvJitLink no debug option")
        if self.image.level is Level.NONE:
            return at_link
        fix = super().flags_to_cap(ceiling)
        return fix.combined(at_link) if ceiling is Level.NONE else fix


TOOLCHAIN = NvJitLink
