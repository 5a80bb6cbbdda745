"""Slang, for SPIR-V and for PTX. Its DXIL bears only the marks of DXC."""

from ...parsers.model import Format, Level
from ...parsers.provenance import KnownProducer, RecordedOptions
from ..model.image import DeviceImage, RequestedLevel
from .advice import Advice, Fix, adding, no_way
from .options import highest_request
from .shader import Shader

_FULL = ("-g", "-g2", "-g3")
_SEPARATE = "-separate-debug-info"

NOTES = {
    "embedded-source": "Slang copies the source in for `-g2` and `-g3`.",
    "debug-info-split-off": f"Slang's `{_SEPARATE}` writes `NAME.dbg.spv` beside the shader.",
}


def request(item: RecordedOptions, arch: str | None) -> RequestedLevel | None:
    return highest_request(item, {"-g1": Level.LINE_DIRECTIVES, **dict.fromkeys(_FULL, Level.FULL)})


class Slang(Shader):
    name = "Slang"
    producer = r"^slangc()"

    @classmethod
    def by_own_marks(cls, image: DeviceImage) -> str | None:
        is_ptx_with_lines = image.format is Format.PTX and any(s.endswith(".slang") for s in image.content.sources)
        return "" if is_ptx_with_lines or image.content.version_of(KnownProducer.SLANG) else super().by_own_marks(image)

    def way_up(self, level: Level) -> Fix:
        if self.for_nvidia and level > Level.LINE_DIRECTIVES:
            return no_way("Slang writes line directives at most into PTX; require lines, or exempt these kernels")
        return adding("-g1" if level is Level.LINE_DIRECTIVES else "-g2", "give {} to slangc")

    def way_down(self, ceiling: Level) -> Fix:
        if ceiling > Level.NONE:
            return Fix("give slangc -g1 in place of its debug option", ("-g1",), _FULL)
        return self.without_debug_options() if self.for_nvidia else super().way_down(ceiling)

    def without_debug_options(self) -> Fix:
        return Fix("give slangc -g0 in place of its debug option", ("-g0",), ("-g1", *_FULL))

    def why_split_off(self) -> Advice:
        fix = Fix(f"audit that file, or remove {_SEPARATE} to keep it in the shader", drop=(_SEPARATE,))
        return fix.because(f"{_SEPARATE} moved the debug info to a .dbg.spv file")

    def why_source_is_embedded(self) -> Advice:
        if self.image.level is Level.NONE:
            return super().why_source_is_embedded()
        given = self.to_stay_within(Level.LINE_DIRECTIVES, "Slang copies it in with full debug info")
        return given._replace(fix=f"if the source is private, {given.fix}")


TOOLCHAIN = Slang
