"""glslc, and the shaderc library behind it."""

from ...parsers.model import Level
from ...parsers.provenance import KnownProducer
from ..model.image import DeviceImage
from .advice import Exempt, Fix, adding
from .shader import Shader

NOTES = {"embedded-source": "glslc copies the source in for `-g`."}


class Glslc(Shader):
    name = "glslc"
    producer = r"^shaderc()"

    @classmethod
    def by_own_marks(cls, image: DeviceImage) -> str | None:
        return "" if image.content.version_of(KnownProducer.GLSLC) else super().by_own_marks(image)

    def way_up(self, level: Level) -> Fix:
        if level is Level.LINE_DIRECTIVES:
            return adding("-g", "give {} to glslc")
        text = "glslc has no option for more than lines: compile with glslang -V -gV in its place, or exempt the shader"
        return Fix(text, exempt=Exempt.FORMAT)

    def without_debug_options(self) -> Fix:
        return Fix("remove -g", drop=("-g",))


TOOLCHAIN = Glslc
