"""What the compilers of Vulkan shaders have in common."""

from ...parsers.model import Level
from .advice import Advice, Fix
from .toolchain import Toolchain

# --strip-debug keeps every string that a non-semantic instruction refers to, so those instructions must go first.
STRIP = "spirv-opt --strip-nonsemantic --strip-debug"

NOTES = {
    "above-maximum": f"""`{STRIP}` takes all debug data out of a shader. The order matters: the other way round, and
        with either pass alone, the source text and the paths stay in the module's strings.""",
}


class Shader(Toolchain):
    def without_debug_options(self) -> Fix:
        raise NotImplementedError

    def way_down(self, ceiling: Level) -> Fix:
        if self.image.level is Level.NONE:  # what a half-done strip leaves
            return Fix(f"run {STRIP}, in that order")
        fix = self.without_debug_options()
        return fix._replace(text=f"{fix.text}, or run {STRIP}")

    def why_source_is_embedded(self) -> Advice:
        fix = self.way_down(Level.NONE)
        given = fix.because("the compiler copies it in with the debug info")
        return given._replace(fix=f"if the source is private, {fix.text}", lowers_to=Level.NONE)

    def to_hide_paths(self) -> Fix:
        return Fix(f"if the paths are private, {self.way_down(Level.NONE).text}", lowers_to=Level.NONE)
