"""What the compilers of Vulkan shaders have in common."""

from ...parsers.model import Level
from ..model.fix import Fix
from .fixes import Cause, doing
from .toolchain import Toolchain

# --strip-debug keeps every string that a non-semantic instruction refers to, so those instructions must go first.
STRIP = "spirv-opt --strip-nonsemantic --strip-debug"

NOTES = {
    "above-maximum": f"""`{STRIP}` takes all debug data out of a shader. The order matters: the other way round, and
        with either pass alone, the source text and the paths stay in the module's strings.""",
}


class Shader(Toolchain):
    """A compiler of shaders, whose debug info spirv-opt can also strip afterwards."""

    def without_debug_options(self) -> Fix:
        """Return how to ask this compiler for no debug info."""
        raise NotImplementedError

    def flags_to_cap(self, ceiling: Level) -> Fix:
        if self.image.level is Level.NONE:  # A strip that was only half done leaves text and paths without lines.
            return doing(f"run {STRIP}, in that order")
        return self.without_debug_options().or_else(doing(f"run {STRIP}"))

    def why_source_is_embedded(self) -> Cause:
        return Cause("the compiler copies it in with the debug info", ends_at=Level.NONE)

    def flags_to_hide_paths(self) -> Fix | None:
        return None
