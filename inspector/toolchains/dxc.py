"""Microsoft's DXC: HLSL, for DXIL and SPIR-V."""

from ...parsers.model import Format, Level
from ...parsers.provenance import KnownProducer, RecordedOptions
from ..model.fix import Fix
from ..model.image import DeviceImage, RequestedLevel
from .fixes import Cause, adding, doing, removing, replacing
from .options import highest_request
from .shader import Shader

_EMBED = "-Qembed_debug"
_VULKAN = ("-fspv-debug=vulkan", "-fspv-debug=vulkan-with-source")

NOTES = {
    "embedded-source": f"DXC copies the source into DXIL for `{_EMBED}`.",
    "debug-info-split-off": f"DXC's `-Zi` writes a PDB, and the shader keeps only its name unless `{_EMBED}` is given.",
}


def request(item: RecordedOptions, arch: str | None) -> RequestedLevel | None:
    """Return the level that the recorded options ask for, or None if they name none."""
    lines = Level.LINE_DIRECTIVES if "-spirv" in item.arguments or "/spirv" in item.arguments else Level.FULL
    return highest_request(item, {"-Zi": lines, "/Zi": lines, **dict.fromkeys(_VULKAN, Level.FULL)})


class Dxc(Shader):
    """The advice for DXC, whose options differ between DXIL and SPIR-V."""

    name = "DXC"

    @classmethod
    def by_own_marks(cls, image: DeviceImage) -> str | None:
        return "" if image.content.version_of(KnownProducer.DXC) else None

    def flags_for(self, level: Level) -> Fix:
        if self.image.format is Format.DXIL:
            return adding("-Zi", _EMBED)
        return adding("-Zi" if level is Level.LINE_DIRECTIVES else _VULKAN[1])

    def flags_to_cap(self, ceiling: Level) -> Fix:
        if self.image.format is Format.DXIL:
            return replacing(_EMBED, "-Qstrip_debug")._replace(note="-Fd keeps the debug info in a PDB")
        if ceiling > Level.NONE:
            return replacing(_VULKAN[1], "-Zi", also=_VULKAN)
        return super().flags_to_cap(ceiling)

    def without_debug_options(self) -> Fix:
        return removing("-Zi", also=("-fspv-debug=line", *_VULKAN))._replace(note="and any -fspv-debug= option")

    def flags_to_embed_source(self) -> Fix | None:
        # Every other debug option copies the text in already.
        is_vulkan = self.image.format is Format.SPIRV and self.image.level > Level.LINE_DIRECTIVES
        return replacing(*_VULKAN) if is_vulkan else None

    def why_split_off(self) -> Cause:
        remedy = adding(_EMBED).when("to keep it in the shader").or_else(doing("give that file to the debugger"))
        return Cause("DXC writes the debug info to a PDB", remedy)

    def why_unoptimized(self) -> Cause:
        return Cause("-Od or -O0 turns optimisation off", removing("-Od", also=["-O0"]))

    def flags_to_keep_variables(self) -> Fix:
        return adding("-Od")

    def flags_to_hide_paths(self) -> Fix | None:
        return None if self.image.format is Format.SPIRV else self.flags_to_cap(Level.NONE)


TOOLCHAIN = Dxc
