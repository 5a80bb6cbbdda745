"""Microsoft's DXC: HLSL, for DXIL and SPIR-V."""

from ...parsers.model import Format, Level
from ...parsers.provenance import KnownProducer, RecordedOptions
from ..model.image import DeviceImage, RequestedLevel
from .advice import Advice, Fix, adding
from .options import highest_request
from .shader import Shader

_EMBED = "-Qembed_debug"
_VULKAN = ("-fspv-debug=vulkan", "-fspv-debug=vulkan-with-source")

NOTES = {
    "embedded-source": f"DXC copies the source into DXIL for `{_EMBED}`.",
    "debug-info-split-off": f"DXC's `-Zi` writes a PDB, and the shader keeps only its name unless `{_EMBED}` is given.",
}


def request(item: RecordedOptions, arch: str | None) -> RequestedLevel | None:
    lines = Level.LINE_DIRECTIVES if "-spirv" in item.arguments or "/spirv" in item.arguments else Level.FULL
    return highest_request(item, {"-Zi": lines, "/Zi": lines, **dict.fromkeys(_VULKAN, Level.FULL)})


class Dxc(Shader):
    name = "DXC"

    @classmethod
    def by_own_marks(cls, image: DeviceImage) -> str | None:
        return "" if image.content.version_of(KnownProducer.DXC) else None

    def way_up(self, level: Level) -> Fix:
        if self.image.format is Format.DXIL:
            return adding(f"-Zi {_EMBED}", "give {} to dxc")
        return adding("-Zi" if level is Level.LINE_DIRECTIVES else _VULKAN[1], "give {} to dxc")

    def way_down(self, ceiling: Level) -> Fix:
        if self.image.format is Format.DXIL:
            return Fix(f"replace {_EMBED} with -Qstrip_debug; -Fd keeps it in a PDB", ("-Qstrip_debug",), (_EMBED,))
        if ceiling > Level.NONE:
            return Fix("give dxc -Zi in place of -fspv-debug=", ("-Zi",), _VULKAN)
        return super().way_down(ceiling)

    def without_debug_options(self) -> Fix:
        return Fix("give dxc neither -Zi nor -fspv-debug=", drop=("-Zi", "-fspv-debug=line", *_VULKAN))

    def why_split_off(self) -> Advice:
        fix = adding(_EMBED, "give that file to the debugger, or add {} to keep it in the shader")
        return fix.because("DXC writes the debug info to a PDB")

    def why_unoptimized(self) -> Advice:
        return Advice("-Od or -O0 turns optimisation off", "for a release, remove it")

    def to_keep_variables(self) -> Fix:
        return adding("-Od", "give {} to dxc")

    def to_hide_paths(self) -> Fix:
        if self.image.format is Format.SPIRV:
            return super().to_hide_paths()
        return Fix(f"if the paths are private, {self.way_down(Level.NONE).text}")


TOOLCHAIN = Dxc
