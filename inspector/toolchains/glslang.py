"""Khronos's glslang."""

from ...parsers.model import Level
from ...parsers.provenance import KnownProducer, RecordedOptions
from ..model.image import DeviceImage, RequestedLevel
from .advice import Fix, adding
from .options import highest_request
from .shader import Shader

NOTES = {"embedded-source": "glslang copies the source in for `-g` and `-gVS`."}


def request(item: RecordedOptions, arch: str | None) -> RequestedLevel | None:
    return highest_request(item, {"-gV": Level.FULL, "-gVS": Level.FULL, "-g": Level.LINE_DIRECTIVES})


class Glslang(Shader):
    name = "glslang"
    producer = r"^glslang()"

    @classmethod
    def by_own_marks(cls, image: DeviceImage) -> str | None:
        return "" if image.content.version_of(KnownProducer.GLSLANG) else super().by_own_marks(image)

    def way_up(self, level: Level) -> Fix:
        if level is Level.LINE_DIRECTIVES:
            return adding("-g", "compile with {}")
        return adding("-gV", "compile with {}, or -gVS to keep the source too")

    def way_down(self, ceiling: Level) -> Fix:
        if ceiling > Level.NONE:
            return Fix("replace -gV or -gVS with -g", ("-g",), ("-gV", "-gVS"))
        return super().way_down(ceiling)

    def without_debug_options(self) -> Fix:
        flags = "-g" if self.image.level is Level.LINE_DIRECTIVES else "-gV or -gVS"
        return Fix(f"remove {flags}", drop=("-g", "-gV", "-gVS"))


TOOLCHAIN = Glslang
