"""Recognises GCC's OpenMP and OpenACC images, and gives advice in its flags."""

from ...parsers.model import Level
from ...parsers.provenance import KnownProducer, ProgrammingModel
from ..model.fix import Fix
from ..model.image import DeviceImage
from . import ptxas
from .driver import Driver
from .fixes import Cause, adding, no_flag_helps
from .toolchain import release_in

# This comment identifies GCC only in an image, since nearly every host gets one from its start-up files.
_COMMENT = r"^GCC: \(.*\) (\d[\d.]*)"

NOTES = {
    "invalid-debug-metadata": """GCC makes every outlined region a child of a function without addresses, so there it is
        a note, and only under `--deep`.""",
    "host-only-debug": "For GCC, look for `-foffload-options=-g0`.",
    "opaque-image": "GCC's GIMPLE becomes device code only at the link: audit the linked file.",
}


class Gcc(Driver):
    """GCC, with its offload compilers for NVPTX and amdgcn."""

    name = "gcc"
    producer = r"^GNU \S+ (\d[\d.]*)"

    @classmethod
    def by_own_marks(cls, image: DeviceImage) -> str | None:
        if release := super().by_own_marks(image):
            return release
        if image.content.version_of(KnownProducer.GCC):
            return cls.in_host(image) or ""
        return release_in(_COMMENT, image.content.producers)

    @classmethod
    def by_host(cls, image: DeviceImage) -> str | None:
        """Beside a fatbin, GCC is only nvcc's host compiler."""
        is_fatbin = ptxas.is_nvidia(image.content) and image.model is not ProgrammingModel.OPENMP
        return None if is_fatbin else cls.in_host(image)

    @classmethod
    def has_made_host(cls, image: DeviceImage) -> bool:
        return True  # GCC keeps every image among the host's constants.

    def nests_outlined_regions(self) -> bool:
        return True

    def flags_for(self, level: Level) -> Fix:
        if level > self.best_level():
            reason = "line directives are the most that GCC writes into PTX; require lines, or exempt these kernels"
            return no_flag_helps(reason)
        return adding("-foffload-options=-g").or_else(adding("-g").when("for the host too"))

    def flags_to_cap(self, ceiling: Level) -> Fix:
        return adding("-foffload-options=-g0")

    def best_level(self) -> Level:
        return Level.LINE_DIRECTIVES if self.for_nvidia else Level.FULL

    def why_host_only(self) -> Cause:
        return Cause("-foffload-options=-g0 was given, or the device compiler did not get -g")


TOOLCHAIN = Gcc
