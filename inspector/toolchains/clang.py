"""Recognises clang's CUDA, HIP, OpenMP and OpenCL images, and explains their levels."""

from ...parsers.model import Format, Level
from ...parsers.provenance import KnownProducer, ProgrammingModel, RecordedOptions, Tool
from ..model.fix import Fix
from ..model.image import DeviceImage, RequestedLevel, user_level
from . import llvm_spirv, ptxas, tileiras
from .clang_flags import DEBUG_LINK, DeviceFlags, through_the_environment
from .driver import Driver
from .fingerprints import has_cpp_names, is_from_nvvm, is_unsigned, may_be_cpp
from .fixes import Cause, adding, at_the_link, doing, removing
from .options import highest_request, last_request
from .toolchain import LINK_OPTIMIZES

_CC1_FLAGS = {
    **{f"-debug-info-kind={kind}": Level.FULL for kind in ("constructor", "limited", "standalone", "unused-types")},
    "-debug-info-kind=line-tables-only": Level.LINE_TABLES,
    "-debug-info-kind=line-directives-only": Level.LINE_DIRECTIVES,
}
_CODEVIEW = "the host has CodeView: -gcodeview also reaches the device compiler, which then writes no DWARF"
_PAST_THE_DRIVER = "-Xclang -debug-info-kind=constructor"
_NO_SPLIT = "-Xarch_device -gno-split-dwarf"

NOTES = {
    "split-dwarf-missing": """For HIP, ship `OUTPUT_<arch>.dwo` or add `-Xarch_device -gno-split-dwarf`.
        `-gsplit-dwarf=single` names a temporary object that the driver deletes, so only the flag helps. For OpenMP the
        split happens at the link and that flag has no effect: link without `-gsplit-dwarf`.""",
    "toolchain-drops-debug": """Clang's HIPSPV driver (`--offload=spirv64`, seen in 15 to 23) forces device debug info
        off, and `-Xarch_device -g` does not help. `-Xclang -debug-info-kind=constructor` bypasses the driver, and was
        seen to work with clang 15 and 19.""",
    "lowered-by-optimization": """ptxas refuses debug info in optimised code. So at any level above `-O0`, `-Og`
        included, clang turns `-g` and `-gline-tables-only` into line directives for NVPTX, without a warning.

        Add `-Xarch_device -O0`, after every other `-O`. For OpenMP, clang 15 takes `-Xopenmp-target=TRIPLE -O0`
        instead. `--cuda-noopt-device-debug` restores the level, but LLVM still optimises, and with clang 15 and 19 no
        variable has a location.
        CMake puts `CMAKE_<LANG>_FLAGS` before the build type's `-O2`, so write
        `target_compile_options(TARGET PRIVATE "SHELL:-Xarch_device -O0")`.

        With `-foffload-lto` the link optimises again, so it needs `-Xoffload-linker -g`, or before clang 22 `-O0 -g`.

        The level is fixed when the source is compiled. Leaving `-g` off the link loses nothing with ptxas 11.8 to
        13.0.""",
    "host-only-debug": """For clang and icpx, look for `-Xarch_host -g` or `-Xarch_device -g0`, and use a plain `-g`.
        The device link can also remove what the compiler wrote: `-Xoffload-linker --strip-debug` or `-s`, or ptxas's
        `--suppress-debug-info`.

        On Windows, a plain `-g` gives the host CodeView and the device DWARF. An explicit `-gcodeview` reaches the
        device too, and leaves it with nothing: write `-Xarch_host -gcodeview`.""",
    "lines-unreachable": """For amdgcn and CPU code, clang's `-gline-directives-only` writes no unit: use
        `-gline-tables-only`. For NVPTX it is the other way round: at `-O0 -gline-tables-only` clang 22 writes a unit
        without a range, which clang 19 does not. Use `-gline-directives-only` or `-g` there.""",
    "below-required": """To get lines from clang without changing the instructions, use `-gline-tables-only` for AMD and
        `-gline-directives-only` for NVPTX. A plain `-g` can change them. Variables need `-O0` as well as `-g`.

        `CCC_OVERRIDE_OPTIONS` appends flags to every clang command, through hipcc too. hipcc's own
        `HIPCC_COMPILE_FLAGS_APPEND` puts them before the command's flags, so it works only where the build gives no
        `-g` or `-O` option that overrides them.""",
    "embedded-source": "Clang copies the source in for `-gembed-source`.",
    "absolute-paths": "Clang, GCC and icpx rewrite them with `-ffile-prefix-map=FOLDER=.`.",
    "link-may-fail": """For clang's `-foffload-lto`:

        - Bitcode at `full` or `line-tables` links with `-O0 -g`. It fails with `-O2 -g`, and without `-g`. Clang 22
          also takes `-Xoffload-linker -g`, which is the only way that works for CUDA. Clang 19 crashes at this link
          with Debian's device runtime.
        - Bitcode at `line-directives` links with any flags in clang 19 and 22. In clang 15 it fails with `-O2 -g`: link
          without `-g`, which keeps the lines.""",
    "variables-optimized-out": "With clang, `-Xarch_device -O0` leaves the host optimised.",
}


def request(item: RecordedOptions, arch: str | None) -> RequestedLevel | None:
    """Return the level that a recorded command of the driver or of cc1 asks for."""
    return highest_request(item, _CC1_FLAGS) if item.tool is Tool.CC1 else last_request(item, arch)


class Clang(Driver):
    """Clang, and the vendors' compilers that are built on it, such as hipcc's."""

    name = "clang"
    producer = r"clang version (?!3\.8\.0 \(tags)(\d[\d.]*)"  # Clang 3.8.0 built NVIDIA's libdevice.

    @classmethod
    def by_own_marks(cls, image: DeviceImage) -> str | None:
        """Ignore clang's ident in another language's image, where it may come from a linked device library."""
        return super().by_own_marks(image) if image.model or may_be_cpp(image) else None

    @classmethod
    def by_host(cls, image: DeviceImage) -> str | None:
        """A cubin from clang's device link has no host unit. It shows that ptxas got -O, which nvcc does not pass."""
        runs = [item for item in image.content.recorded if item.tool is Tool.PTXAS]
        is_linked_by_clang = runs and all("-O" in run.arguments for run in runs)
        return cls.in_host(image) if is_linked_by_clang else super().by_host(image)

    @classmethod
    def may_have_made(cls, image: DeviceImage) -> bool:
        """Clang leaves its ident in all but NVIDIA's formats, unless that was stripped or -fno-ident was given."""
        content = image.content
        if not (is_unsigned(image) and may_be_cpp(image)):
            return False
        if image.format not in (Format.CUBIN, Format.PTX):
            is_translated = any(map(content.version_of, (KnownProducer.LLVM_SPIRV, KnownProducer.LLVM_SPIRV_BACKEND)))
            return is_translated or bool(image.model and image.content.groups) or has_cpp_names(image)
        is_by_others = is_from_nvvm(image) or ptxas.ran_as_library(content) or tileiras.may_have_made(image)
        return not is_by_others

    def flags_for(self, level: Level) -> Fix:
        return self.flags_between(level, Level.FULL)

    def flags_between(self, floor: Level, ceiling: Level) -> Fix:
        if self._has_codeview_in_place_of_dwarf():
            for_the_host = self.removal_of("-gcodeview").combined(adding("-Xarch_host -gcodeview"))
            return adding("-Xarch_device -gdwarf").or_else(for_the_host)
        if self.image.format in (Format.SPIRV, Format.ZEBIN) and ceiling is Level.FULL:
            return super().flags_for(floor)
        flags, recorded = self._device_flags(), self.request_on_record()
        needs_debug_mode = self.for_nvidia and floor > Level.LINE_DIRECTIVES
        if recorded and recorded.level >= floor:
            # Where the recorded flag is all that there is to add, `fix_to_raise` says so in place of advising it.
            fix = Fix() if needs_debug_mode and not self.is_known_unoptimized() else adding(recorded.flag)
        elif needs_debug_mode and ceiling is Level.FULL and self._was_lowered_from_g():
            fix = self.removal_of_override(floor) or flags.against_lines_alone()
        elif floor is Level.FULL or (needs_debug_mode and ceiling is Level.FULL):
            fix = self.removal_of_override(floor) or flags.for_level(Level.FULL)
        elif needs_debug_mode or ceiling is Level.LINE_DIRECTIVES:
            fix = flags.for_level(ceiling)
        else:
            fix = flags.for_lines()
        if needs_debug_mode and not self.is_known_unoptimized():
            fix = fix.combined(flags.unoptimized())
        if needs_debug_mode or floor is Level.FULL:
            fix = fix.combined(flags.for_a_debug_link())
        return fix.combined(flags.against_a_stripping_link())

    def flags_to_cap(self, ceiling: Level) -> Fix:
        flags = self._device_flags()
        if _is_from_hipspv(self.image):  # The driver writes no debug info by itself.
            return removing(_PAST_THE_DRIVER, also=[f"-Xclang {flag}" for flag in _CC1_FLAGS])
        fix = flags.for_lines() if ceiling >= Level.LINE_TABLES else flags.for_level(ceiling)
        is_for_the_device_alone = all(option.startswith("-X") for option in fix.compile.add)
        note = "the host keeps its debug info" if is_for_the_device_alone else ""
        return fix.combined(flags.against_a_debug_link())._replace(note=note)

    def fix_without_editing(self, fix: Fix) -> Fix | None:
        # The variable reaches every command, so it must hold nothing that would change the host's code or DWARF.
        options = (*fix.compile.add, *fix.link.add)
        is_for_the_device_alone = all(
            option.startswith(("-Xarch_device", "-Xopenmp", "-Xoffload")) for option in options
        )
        return through_the_environment(options) if is_for_the_device_alone else None

    def fix_to_compress(self) -> Fix | None:
        if self.image.format is not Format.AMDGCN or self.image.model is not ProgrammingModel.HIP:
            return None
        return (
            adding("-gz")
            .combined(at_the_link(adding("-gz")))
            ._replace(note="it compresses the DWARF, and loses nothing")
        )

    def known_drop(self) -> Cause | None:
        if _is_from_hipspv(self.image):
            text = "the HIPSPV driver turns device debug info off, whatever -g or -Xarch_device -g say"
            debug = () if self._has_asked_for_g() else ("-g",)
            return Cause(text, adding(*debug, _PAST_THE_DRIVER))
        return llvm_spirv.dropped_by_backend(self.image, self.major)

    def why_lowered(self) -> Cause | None:
        text = "ptxas cannot debug optimised code, so clang lowers -g to line directives"
        return Cause(text) if self.for_nvidia else None

    def why_below(self, floor: Level, reached: Level) -> Cause:
        return Cause(_CODEVIEW) if self._has_codeview_in_place_of_dwarf() else super().why_below(floor, reached)

    def why_host_only(self) -> Cause:
        return Cause(_CODEVIEW) if self._has_codeview_in_place_of_dwarf() else super().why_host_only()

    def why_split(self) -> Cause:
        if all(name.endswith(".o") for name in self.image.content.missing_dwo):
            text = "-gsplit-dwarf=single leaves the variables in a temporary object, which the driver deletes"
            return Cause(text, adding(_NO_SPLIT))
        if self.image.model is ProgrammingModel.OPENMP:
            remedy = at_the_link(self.removal_of("-gsplit-dwarf")).or_else(doing("keep the .dwo at its recorded path"))
            return Cause("-gsplit-dwarf at the link moved the variables to a .dwo file", remedy)
        remedy = adding(_NO_SPLIT).or_else(doing("keep the .dwo beside the binary"))
        return Cause("-gsplit-dwarf moved the variables to a .dwo file", remedy)

    def flags_for_a_compile_unit(self) -> Fix:
        return self._device_flags().for_lines()

    def link_risk(self) -> Cause | None:
        if self.image.level is not Level.LINE_DIRECTIVES:
            return Cause(LINK_OPTIMIZES, self._flags_for_an_lto_link())
        if 0 < self.major <= 15:
            text = "clang 15 passes -g on to ptxas together with -O2, and ptxas refuses the pair"
            remedy = at_the_link(self.removal_of("-g").combined(removing(also=[DEBUG_LINK])))
            return Cause(text, remedy._replace(note="the lines stay"))
        return None

    def why_unoptimized(self) -> Cause:
        if not self.for_nvidia:
            return super().why_unoptimized()
        optimize = self.removal_of("-O0", "--cuda-noopt-device-debug").combined(adding("-O2"))
        text = "it was compiled with -O0, with no -O option, or with --cuda-noopt-device-debug"
        return Cause(text, optimize, ends_at=Level.LINE_DIRECTIVES)

    def flags_to_keep_variables(self) -> Fix:
        return self._device_flags().unoptimized()

    def why_source_is_embedded(self) -> Cause:
        return Cause("-gembed-source copies it in", self.removal_of("-gembed-source"))

    def _has_codeview_in_place_of_dwarf(self) -> bool:
        return bool(self.image.host and self.image.host.has_codeview) and user_level(self.image.content) is Level.NONE

    def _has_asked_for_g(self) -> bool:
        return self.image.asked is not None and self.image.asked.level is Level.FULL

    def _was_lowered_from_g(self) -> bool:
        """Return whether -g was given, and optimisation explains why the code has only lines."""
        is_lowered = self.image.level is Level.LINE_DIRECTIVES and not self.is_known_unoptimized()
        return is_lowered and self._has_asked_for_g()

    def _device_flags(self) -> DeviceFlags:
        return DeviceFlags(self.image, self.major, self.neighbours)

    def _flags_for_an_lto_link(self) -> Fix:
        """Return the link flags that let ptxas take full debug info.

        Clang 22 passes -g on to the device link only for OpenMP.
        """
        unoptimized, passed_on = at_the_link(adding("-O0", "-g")), at_the_link(adding(DEBUG_LINK))
        if self.major < 22:
            return unoptimized
        return passed_on.or_else(unoptimized) if self.image.model is ProgrammingModel.OPENMP else passed_on


def _is_from_hipspv(image: DeviceImage) -> bool:
    triple = image.content.triple or ""
    is_hipspv = image.model is ProgrammingModel.HIP and triple.startswith("spirv64") and "amd" not in triple
    return is_hipspv and image.format is Format.SPIRV


TOOLCHAIN = Clang
