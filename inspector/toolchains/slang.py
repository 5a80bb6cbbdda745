"""Slang, for SPIR-V and for PTX. Its DXIL bears only the marks of DXC."""

from ...parsers.model import Format, Level
from ...parsers.provenance import KnownProducer, RecordedOptions
from ..model.fix import Fix
from ..model.image import DeviceImage, RequestedLevel
from .fixes import Cause, adding, doing, no_flag_helps, removing
from .options import highest_request
from .shader import Shader

_FULL = ("-g", "-g2", "-g3")
_SEPARATE = "-separate-debug-info"

NOTES = {
    "embedded-source": "Slang copies the source in for `-g2` and `-g3`.",
    "debug-info-split-off": f"Slang's `{_SEPARATE}` writes `NAME.dbg.spv` beside the shader.",
}


def request(item: RecordedOptions, arch: str | None) -> RequestedLevel | None:
    """Return the level that the recorded options ask for, or None if they name none."""
    return highest_request(item, {"-g1": Level.LINE_DIRECTIVES, **dict.fromkeys(_FULL, Level.FULL)})


class Slang(Shader):
    """The advice for slangc."""

    name = "Slang"
    producer = r"^slangc()"

    @classmethod
    def by_own_marks(cls, image: DeviceImage) -> str | None:
        is_ptx_with_lines = image.format is Format.PTX and any(s.endswith(".slang") for s in image.content.sources)
        return "" if is_ptx_with_lines or image.content.version_of(KnownProducer.SLANG) else super().by_own_marks(image)

    def flags_for(self, level: Level) -> Fix:
        if level > self.best_level():
            return no_flag_helps(
                "Slang writes line directives at most into PTX; require lines, or exempt these kernels"
            )
        return adding("-g1" if level is Level.LINE_DIRECTIVES else "-g2")

    def flags_to_cap(self, ceiling: Level) -> Fix:
        if ceiling > Level.NONE:
            return _in_place_of_any_debug_option("-g1")
        return self.without_debug_options() if self.for_nvidia else super().flags_to_cap(ceiling)

    def best_level(self) -> Level:
        return Level.LINE_DIRECTIVES if self.for_nvidia else Level.FULL

    def without_debug_options(self) -> Fix:
        return _in_place_of_any_debug_option("-g0")

    def flags_to_embed_source(self) -> Fix | None:
        if self.for_nvidia or self.image.level is Level.FULL:
            return None
        return _in_place_of_any_debug_option("-g2")._replace(note="it adds variables too")

    def why_split_off(self) -> Cause:
        remedy = removing(_SEPARATE).when("to keep it in the shader").or_else(doing("audit that file"))
        return Cause(f"{_SEPARATE} moved the debug info to a .dbg.spv file", remedy)

    def why_source_is_embedded(self) -> Cause:
        if self.image.level is Level.NONE:
            return super().why_source_is_embedded()
        return Cause("Slang copies it in with full debug info", ends_at=Level.LINE_DIRECTIVES)


def _in_place_of_any_debug_option(flag: str) -> Fix:
    """Return the fix that makes `flag` the only debug option."""
    others = [other for other in ("-g1", *_FULL) if other != flag]
    return removing(also=others).combined(adding(flag, position="in place of any other -g option"))


TOOLCHAIN = Slang
