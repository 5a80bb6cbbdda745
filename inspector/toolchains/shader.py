"""Holds what the compilers of Vulkan and DirectX shaders have in common."""

from ...parsers.model import Level
from ..model.fix import Fix
from ..model.image_details import SourceCheck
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

    def flags_to_embed_source(self) -> Fix | None:
        """Return how to have the source text copied into this shader, or None if the compiler cannot do that."""
        return None

    def flags_to_cap(self, ceiling: Level) -> Fix:
        if self.image.level is Level.NONE:  # A strip that was only half done leaves text and paths without lines.
            return doing(f"run {STRIP}, in that order")
        return self.without_debug_options().or_else(doing(f"run {STRIP}"))

    def why_source_is_embedded(self) -> Cause:
        return Cause("the compiler copies it in with the debug info", ends_at=Level.NONE)

    def why_source_is_missing(self, source: SourceCheck) -> Cause | None:
        fix = self.flags_to_embed_source()
        return Cause("a shader debugger shows the text that the shader holds, and it holds none", fix) if fix else None

    def flags_to_hide_paths(self) -> Fix | None:
        return None
