"""Khronos's glslang."""

from ...parsers.model import EmbeddedText, Level
from ...parsers.provenance import KnownProducer, RecordedOptions
from ..model.fix import Fix
from ..model.image import DeviceImage, RequestedLevel
from .fixes import adding, removing, replacing
from .options import highest_request
from .shader import Shader

NOTES = {"embedded-source": "glslang copies the source in for `-g` and `-gVS`."}


def request(item: RecordedOptions, arch: str | None) -> RequestedLevel | None:
    """Return the level that the recorded options ask for, or None if they name none."""
    return highest_request(item, {"-gV": Level.FULL, "-gVS": Level.FULL, "-g": Level.LINE_DIRECTIVES})


class Glslang(Shader):
    """The advice for glslang, which is also installed as glslangValidator."""

    name = "glslang"
    producer = r"^glslang()"

    @classmethod
    def by_own_marks(cls, image: DeviceImage) -> str | None:
        return "" if image.content.version_of(KnownProducer.GLSLANG) else super().by_own_marks(image)

    def flags_for(self, level: Level) -> Fix:
        if level is Level.LINE_DIRECTIVES:
            return adding("-g")
        return adding("-gV").or_else(adding("-gVS").when("to keep the source too"))

    def flags_to_cap(self, ceiling: Level) -> Fix:
        if ceiling > Level.NONE:
            return replacing(self._flag_in_use(), "-g", also=("-gV", "-gVS"))
        return super().flags_to_cap(ceiling)

    def without_debug_options(self) -> Fix:
        return removing(self._flag_in_use(), also=("-g", "-gV", "-gVS"))

    def flags_to_embed_source(self) -> Fix | None:
        return replacing("-gV", "-gVS") if self.image.level > Level.LINE_DIRECTIVES else None

    def _flag_in_use(self) -> str:
        """Return the debug option that gives a shader such as this one."""
        if self.image.level is Level.LINE_DIRECTIVES:
            return "-g"
        return "-gVS" if EmbeddedText.SOURCE_TEXT in self.image.content.embedded_text else "-gV"


TOOLCHAIN = Glslang
