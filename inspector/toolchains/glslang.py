"""Khronos's glslang."""

from ...parsers.model import Level
from ...parsers.provenance import Recorded, Writer
from ..model.image import Asked, DeviceImage
from .advice import Advice, Fix, adding
from .options import highest_request
from .toolchain import Toolchain

NOTES = {"embedded-source": "glslang copies the source in for `-g` and `-gVS`."}


def request(item: Recorded, arch: str | None) -> Asked | None:
    return highest_request(item, {"-gV": Level.FULL, "-gVS": Level.FULL, "-g": Level.LINE_DIRECTIVES})


class Glslang(Toolchain):
    name = "glslang"
    producer = r"^(?:glslang|shaderc)()"

    @classmethod
    def by_own_marks(cls, image: DeviceImage) -> str | None:
        return "" if image.content.stamp_of(Writer.GLSLANG) else super().by_own_marks(image)

    def way_up(self, level: Level) -> Fix:
        if level is Level.LINE_DIRECTIVES:
            return adding("-g", "compile with {}")
        return adding("-gV", "compile with {}, or -gVS to keep the source too")

    def way_down(self, ceiling: Level) -> Fix:
        if ceiling > Level.NONE:
            return Fix("replace -gV with -g", ("-g",), ("-gV", "-gVS"))
        text = "remove -g, -gV and -gVS, or run spirv-opt --strip-nonsemantic --strip-debug"
        return Fix(text, drop=("-g", "-gV", "-gVS"))

    def why_source_is_embedded(self) -> Advice:
        return Advice("-gVS or -g copies it in", "remove that option if the source is private")


TOOLCHAIN = Glslang
