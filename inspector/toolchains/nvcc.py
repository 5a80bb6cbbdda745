"""Recognises the images of NVIDIA's nvcc, and explains their levels."""

from collections.abc import Iterator, Sequence

from ...parsers.model import Format, Level
from ...parsers.provenance import KnownProducer, OptionsOrigin, ProgrammingModel, RecordedOptions, Tool
from ..model.fix import ExemptBy, Fix
from ..model.image import DeviceImage, RequestedLevel
from . import nvcc_flags, ptxas, tileiras
from .fingerprints import is_from_edg, is_from_nvvm, is_unsigned, may_be_cpp
from .fixes import Cause, no_flag_helps, rebuilding_with, removing
from .toolchain import Toolchain, host_producers, release_in

_FOR_OTHER_TOOLS = (
    *("-Xcompiler", "--compiler-options", "-Xlinker", "--linker-options", "-Xptxas", "--ptxas-options"),
    *("-Xnvlink", "--nvlink-options", "-Xarchive", "--archive-options", "-Xfatbin", "-Xcudafe", "-Xcicc"),
)

NOTES = {
    "request-lost": """For nvcc:

        - `-Xptxas -lineinfo` or `-Xptxas -g`: the PTX has no lines to pass on. Give `-lineinfo` or `-G` to nvcc itself.
        - `-Xptxas -suppress-debug-info`: remove it.
        - `-G` at the device link only: give it to each `-dc` compile.""",
    "below-required": """With `-dopt on`, nvcc's `-G` gives lines but no variables, and the binary looks like one built
        with `-lineinfo`. nvcc refuses `-G` together with `-dlto`, and ptxas refuses it with `-Xptxas -O3`. nvcc warns
        if it gets both `-G` and `-lineinfo`, and `-Werror all-warnings` makes that an error. `NVCC_APPEND_FLAGS` adds
        flags to every nvcc command, and cannot take any away.""",
    "above-maximum": """nvcc writes lines and build paths into Tile IR whatever its flags. Leave the Tile IR out by
        building for real targets alone, as `-gencode arch=compute_100,code=sm_100` does.""",
    "host-only-debug": "For nvcc, `-g` is a host option: add `-G` to debug kernels, or `-lineinfo` for lines alone.",
    "lowered-by-optimization": "The rule does not fire for `nvcc -g -lineinfo`, which asks the device for lines only.",
    "unoptimized-device-code": "nvcc's `-G` turns device optimisation off, whatever `-O` says.",
    "stale-debug-info": """With nvcc, this happens when only some sources of an `-rdc` build have `-G` or
        `-lineinfo`.""",
    "lines-unreachable": "For nvcc, do not link `-lineinfo` sources with `-G` ones: give all of them the same flag.",
    "coarse-lines": "For nvcc with `-dlto`, give `-lineinfo` to every `-dc` compile.",
    "embedded-source": "nvcc copies the source into PTX for `-src-in-ptx`.",
    "opaque-image": "NVIDIA's LTO IR (`-dlto`) becomes device code only at the link: audit the linked file.",
}


def request(item: RecordedOptions, arch: str | None) -> RequestedLevel | None:
    """Return the level that a recorded nvcc command asks for."""
    flags = list(own_flags(item.arguments))
    if flag := next((flag for flag in flags if flag in ptxas.DEVICE_DEBUG), None):
        return RequestedLevel(
            Level.LINE_DIRECTIVES if _optimizes_debug_code(flags) else Level.FULL, item.tool, flag, item.origin
        )
    flag = next((flag for flag in flags if flag in ptxas.LINE_INFO), None)
    return RequestedLevel(Level.LINE_DIRECTIVES, item.tool, flag, item.origin) if flag else None


def own_flags(arguments: Sequence[str]) -> Iterator[str]:
    """Yield nvcc's own options, leaving out what it passes on to other tools. `-dopt on` becomes one word."""
    words = iter(arguments)
    for word in words:
        if word in _FOR_OTHER_TOOLS:
            next(words, None)
        else:
            yield f"{word}={next(words, '')}" if word in ("-dopt", "--dopt") else word


def _optimizes_debug_code(flags: Sequence[str]) -> bool:
    return any(flag in flags for flag in nvcc_flags.OPTIMIZED_DEBUG)


class Nvcc(Toolchain):
    """NVIDIA's compiler driver for CUDA C++."""

    name = "nvcc"

    @classmethod
    def by_own_marks(cls, image: DeviceImage) -> str | None:
        """NVRTC has the same front end and writes the same banner, so those count only with another sign."""
        content, is_in_fatbin = image.content, bool(image.model and (image.host or image.location_in_member))
        is_nvidias = is_from_nvvm(image) or is_from_edg(image) or image.format is Format.NVVM_LTO
        is_marked = (
            any(unit.generated_by is KnownProducer.NVCC for unit in image.host_units)
            or (is_nvidias and (is_in_fatbin or image.format is Format.TILE_IR))
            or (is_nvidias and content.version_of(KnownProducer.PTXAS) and not ptxas.ran_as_library(content))
            or any(map(_is_its_ptxas_run, content.recorded))
        )
        return ptxas.toolkit_release(content) if is_marked and may_be_cpp(image) else None

    @classmethod
    def by_host(cls, image: DeviceImage) -> str | None:
        """A fatbin comes from nvcc or clang, and clang would have left its ident in the host."""
        if (
            image.model is not ProgrammingModel.CUDA
            or not image.host
            or not (ptxas.is_nvidia(image.content) or _is_tile(image))
        ):
            return None
        is_signed = release_in(r"(clang|oneAPI)", host_producers(image))
        return None if is_signed else ptxas.toolkit_release(image.content)

    @classmethod
    def may_have_made(cls, image: DeviceImage) -> bool:
        content = image.content
        if image.format is Format.UNKNOWN or ptxas.ran_as_library(content) or not may_be_cpp(image):
            return False
        return not content.version_of(KnownProducer.LLVM_NVPTX) and (
            is_unsigned(image) or is_from_edg(image) or _is_tile(image)
        )

    def on_record(self) -> set[str]:
        if commands := self._commands():
            return set.intersection(*map(set, commands))
        return ptxas.front_end_flags(self.image)

    def flags_for(self, level: Level) -> Fix:
        if level is Level.LINE_DIRECTIVES:
            return self._with_ptxas_remark(nvcc_flags.for_lines(self.image), "-lineinfo")
        if level is Level.FULL and _is_tile(self.image):
            return tileiras.NO_VARIABLES
        fix = nvcc_flags.for_variables(self.image, self.neighbours, self.on_record())
        if self.image.level is Level.LINE_DIRECTIVES and not self._commands() and not fix.note:
            # -G with -dopt on looks like -lineinfo in the binary. A compile command from -p shows which it was.
            return fix if self.image.compiles else fix.or_else(nvcc_flags.WITHOUT_DOPT)
        return self._with_ptxas_remark(fix, "-g")

    def fix_without_editing(self, fix: Fix) -> Fix | None:
        # The variable reaches every source, and nvcc warns where one then has both -G and -lineinfo.
        flags = " ".join(fix.compile.add)
        level = {"-lineinfo": Level.LINE_DIRECTIVES, "-G": Level.FULL}.get(flags)
        if not level or any(other.level not in (Level.NONE, Level.UNKNOWN, level) for other in self.neighbours):
            return None
        return rebuilding_with(f"NVCC_APPEND_FLAGS={flags}")

    def flags_for_any_level(self) -> Fix:
        lines, full = self.flags_for(Level.LINE_DIRECTIVES), self.flags_for(Level.FULL)
        if ptxas.is_from_lto(self.image):
            return lines.when("for source lines").or_else(full.when("to debug kernels"))
        return full.when("to debug kernels").or_else(lines.when("for source lines in optimised code"))

    def flags_to_cap(self, ceiling: Level) -> Fix:
        if self.image.format is not Format.TILE_IR:
            return nvcc_flags.for_at_most(self.image, ceiling)
        arch = self.image.arch or "sm_100"
        gencode = f"-gencode arch={arch.replace('sm', 'compute')},code={arch}"
        instead = f"leave the Tile IR out by building for real targets alone ({gencode}), or exempt it"
        return no_flag_helps(instead, ExemptBy.FORMAT)

    def why_below(self, floor: Level, reached: Level) -> Cause:
        if reached is not Level.LINE_DIRECTIVES:
            return super().why_below(floor, reached)
        if not self._commands():
            return Cause("it was compiled for source lines only")
        is_optimized = any(map(_optimizes_debug_code, self._commands()))
        return Cause("-dopt on lowers -G to lines" if is_optimized else "-lineinfo gives lines only")

    def why_lost(self, lost: Sequence[RequestedLevel], program: Sequence[DeviceImage]) -> Cause:
        cause = super().why_lost(lost, program)
        is_suppressed = any(map(ptxas.suppresses_debug_info, self.image.content.recorded))
        return cause._replace(remedy=nvcc_flags.without_suppression()) if is_suppressed else cause

    def why_above(self) -> Cause:
        if self.image.format is Format.TILE_IR:
            return Cause("nvcc writes lines and paths into Tile IR whatever it is asked")
        if self.image.level is Level.LINE_DIRECTIVES and not self._commands():
            return Cause("the device code was compiled with -lineinfo, or with -G -dopt on, which looks the same")
        return ptxas.why_above(self.image) or super().why_above()

    def why_host_only(self) -> Cause:
        return Cause("nvcc's -g is for the host only")

    def marks_inlining_in_lines(self) -> bool:
        return ptxas.marks_inlining(self.image.content)

    def why_unoptimized(self) -> Cause:
        return ptxas.why_unoptimized(self.image) or ptxas.G_TURNS_OPTIMIZATION_OFF

    def flags_to_hide_paths(self) -> Fix | None:
        return None if self.image.format is Format.TILE_IR else super().flags_to_hide_paths()

    def flags_to_keep_variables(self) -> Fix:
        return self.flags_for(Level.FULL)

    def why_source_is_embedded(self) -> Cause:
        return Cause("-src-in-ptx copies it in", removing("-src-in-ptx", also=["--source-in-ptx"]))

    def _with_ptxas_remark(self, fix: Fix, flag_of_ptxas: str) -> Fix:
        """Return `fix`, with a remark if ptxas has got its own form of the added flag already."""
        is_given = flag_of_ptxas in ptxas.given_to_every_run(self.image) and not ptxas.is_from_lto(self.image)
        return fix._replace(note="to nvcc itself, and not only to ptxas") if is_given else fix

    def _commands(self) -> list[list[str]]:
        return [list(own_flags(item.arguments)) for item in self.image.content.recorded if item.tool is Tool.NVCC]


def _is_its_ptxas_run(item: RecordedOptions) -> bool:
    """Return whether nvcc ran ptxas. Clang also gives -m, but always with an optimisation level or -g."""
    if item.tool is not Tool.PTXAS or item.origin is not OptionsOrigin.TOOLKIT_NOTE:
        return False
    return "-m" in item.arguments and "-O" not in item.arguments and "-g" not in item.arguments


def _is_tile(image: DeviceImage) -> bool:
    return tileiras.has_made(image) or tileiras.may_have_made(image)


TOOLCHAIN = Nvcc
