"""NVIDIA's nvcc."""

from collections.abc import Iterator, Sequence

from ...parsers.model import Format, Level
from ...parsers.provenance import Model, Recorded, Writer
from ..model.image import Asked, DeviceImage
from . import ptxas
from .advice import Advice, Fix, adding
from .toolchain import Toolchain, host_producers, release_in

_FULL, _LINES = ("-G", "--device-debug"), ("-lineinfo", "--generate-line-info")
_FOR_OTHER_TOOLS = (
    *("-Xcompiler", "--compiler-options", "-Xlinker", "--linker-options", "-Xptxas", "--ptxas-options"),
    *("-Xnvlink", "--nvlink-options", "-Xarchive", "--archive-options", "-Xfatbin", "-Xcudafe", "-Xcicc"),
)

NOTES = {
    "request-lost": """For nvcc:

        - `-Xptxas -lineinfo` or `-Xptxas -g`: the PTX has no lines to pass on. Give `-lineinfo` or `-G` to nvcc itself.
        - `-Xptxas -suppress-debug-info`: remove it.
        - `-G` at the device link only: give it to each `-dc` compile.""",
    "host-only-debug": "For nvcc, `-g` is a host option: add `-G` to debug kernels, or `-lineinfo` for lines alone.",
    "lowered-by-optimization": "The rule does not fire for `nvcc -g -lineinfo`, which asks the device for lines only.",
    "unoptimized-device-code": "nvcc's `-G` turns device optimisation off, whatever `-O` says.",
    "embedded-source": "nvcc copies the source into PTX for `-src-in-ptx`.",
    "opaque-image": "NVIDIA's LTO IR (`-dlto`) becomes device code only at the link: audit the linked file.",
}


def request(item: Recorded, arch: str | None) -> Asked | None:
    flags = list(own_flags(item.arguments))
    if flag := next((flag for flag in flags if flag in _FULL), None):
        return Asked(
            Level.LINE_DIRECTIVES if _optimizes_debug_code(flags) else Level.FULL, item.tool, flag, item.origin
        )
    flag = next((flag for flag in flags if flag in _LINES), None)
    return Asked(Level.LINE_DIRECTIVES, item.tool, flag, item.origin) if flag else None


def own_flags(arguments: Sequence[str]) -> Iterator[str]:
    """Without the values that nvcc passes on to other tools, and with `-dopt on` as one word."""
    words = iter(arguments)
    for word in words:
        if word in _FOR_OTHER_TOOLS:
            next(words, None)
        else:
            yield f"{word}={next(words, '')}" if word in ("-dopt", "--dopt") else word


def _optimizes_debug_code(flags: Sequence[str]) -> bool:
    return "-dopt=on" in flags or "--dopt=on" in flags


class Nvcc(Toolchain):
    name = "nvcc"
    producer = r"^lgenfe()"

    @classmethod
    def by_own_marks(cls, image: DeviceImage) -> str | None:
        is_marked = (
            any(unit.generated_by is Writer.NVCC for unit in image.host_units)
            or image.format is Format.NVVM_LTO
            or image.content.stamp_of(Writer.NVCC)
            or super().by_own_marks(image) is not None
        )
        return ptxas.toolkit_release(image.content) if is_marked else None

    @classmethod
    def by_host(cls, image: DeviceImage) -> str | None:
        """A fatbin comes from nvcc or clang, and clang would have signed the host."""
        if image.model is not Model.CUDA or not image.host or not ptxas.is_nvidia(image.content):
            return None
        is_signed = release_in(r"(clang|oneAPI)", host_producers(image))
        return None if is_signed else ptxas.toolkit_release(image.content)

    def way_up(self, level: Level) -> Fix:
        if level is Level.LINE_DIRECTIVES:
            return adding("-lineinfo", "compile with {}")
        return adding("-G", "compile with {}, and without -dopt on")

    def way_to_any_level(self) -> Fix:
        return adding("-G", "add {} to debug kernels, or -lineinfo for source lines in optimised code")

    def way_down(self, ceiling: Level) -> Fix:
        if ceiling > Level.NONE:
            return Fix("replace -G with -lineinfo", ("-lineinfo",), ("-G",))
        return Fix("remove -G and -lineinfo, also where -Xptxas passes -g or -lineinfo on", drop=("-G", "-lineinfo"))

    def why_below(self, floor: Level, reached: Level) -> str:
        if reached > Level.NONE:
            return "-lineinfo gives lines only, and so does -G together with -dopt on"
        return super().why_below(floor, reached)

    def why_host_only(self, host_level: Level) -> Advice:
        return self.to_reach(None, "nvcc's -g is for the host only")

    def why_unoptimized(self) -> Advice:
        cause = "-G, or -g or -O0 given to ptxas, turns device optimisation off"
        fix = "for a release, remove it; -lineinfo keeps source lines at full speed"
        return Advice(cause, fix, lowers_to=Level.LINE_DIRECTIVES)

    def to_keep_variables(self) -> Fix:
        return adding("-G", "compile with {}")

    def why_source_is_embedded(self) -> Advice:
        return Advice("-src-in-ptx copies it in", "remove that option if the source is private", drop=("-src-in-ptx",))


TOOLCHAIN = Nvcc
