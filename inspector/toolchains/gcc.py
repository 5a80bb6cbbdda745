"""GCC: OpenMP and OpenACC."""

from ...parsers.model import Level
from ...parsers.provenance import KnownProducer, ProgrammingModel
from ..model.image import DeviceImage
from . import ptxas
from .advice import Advice, Fix, adding, no_way
from .driver import Driver
from .toolchain import release_in

# Counts only in an image: nearly every host has such a comment, from its start-up files.
_COMMENT = r"^GCC: \(.*\) (\d[\d.]*)"

NOTES = {
    "host-only-debug": "For GCC, look for `-foffload-options=-g0`.",
    "opaque-image": "GCC's GIMPLE becomes device code only at the link: audit the linked file.",
}


class Gcc(Driver):
    name = "gcc"
    producer = r"^GNU \S+ (\d[\d.]*)"
    stores_as_data = True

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
        return (
            None
            if ptxas.is_nvidia(image.content) and image.model is not ProgrammingModel.OPENMP
            else cls.in_host(image)
        )

    def way_up(self, level: Level) -> Fix:
        if self.for_nvidia and level > Level.LINE_DIRECTIVES:
            return no_way(
                "line directives are the most that GCC writes into PTX; require lines, or exempt these kernels"
            )
        return adding("-foffload-options=-g", "compile with -g, or with {} for the device alone")

    def way_down(self, ceiling: Level) -> Fix:
        return adding("-foffload-options=-g0")

    def why_host_only(self, host_level: Level) -> Advice:
        level = min(host_level, Level.LINE_DIRECTIVES) if self.for_nvidia else host_level
        return self.to_reach(level, "-foffload-options=-g0, or the device compiler did not get -g")


TOOLCHAIN = Gcc
