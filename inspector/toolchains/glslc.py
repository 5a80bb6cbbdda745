"""glslc, and the shaderc library behind it."""

from ...parsers.model import Level
from ...parsers.provenance import KnownProducer
from ..model.fix import ExemptBy, Fix
from ..model.image import DeviceImage
from .fixes import adding, no_flag_helps, removing
from .shader import Shader

NOTES = {"embedded-source": "glslc copies the source in for `-g`."}


class Glslc(Shader):
    """The advice for glslc, which writes lines and the source text, but no variables."""

    name = "glslc"
    producer = r"^shaderc()"

    @classmethod
    def by_own_marks(cls, image: DeviceImage) -> str | None:
        return "" if image.content.version_of(KnownProducer.GLSLC) else super().by_own_marks(image)

    def flags_for(self, level: Level) -> Fix:
        if level is Level.LINE_DIRECTIVES:
            return adding("-g")
        reason = "glslc writes lines at most; compile with glslang -V -gV in its place, or exempt the shader"
        return no_flag_helps(reason, ExemptBy.FORMAT)

    def best_level(self) -> Level:
        return Level.LINE_DIRECTIVES

    def without_debug_options(self) -> Fix:
        return removing("-g")


TOOLCHAIN = Glslc
