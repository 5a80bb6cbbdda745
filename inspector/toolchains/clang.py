"""Clang: CUDA, HIP, OpenMP and OpenCL, for NVPTX, amdgcn and SPIR-V."""

from ...parsers.model import LLVM_IR, Format, Level
from ...parsers.provenance import KnownProducer, ProgrammingModel, RecordedOptions, Tool
from ..model.fix import Fix
from ..model.image import DeviceImage, RequestedLevel, user_level
from . import llvm_spirv, ptxas, tileiras
from .driver import AFTER_OTHER_G, AFTER_OTHER_O, CEILING_FLAGS, Driver
from .fingerprints import has_cpp_names, is_from_nvvm, is_unsigned, may_be_cpp
from .fixes import Cause, adding, at_the_link, doing, removing, replacing
from .options import highest_request, last_request
from .toolchain import LINK_OPTIMIZES

_CC1_FLAGS = {
    **{f"-debug-info-kind={kind}": Level.FULL for kind in ("constructor", "limited", "standalone", "unused-types")},
    "-debug-info-kind=line-tables-only": Level.LINE_TABLES,
    "-debug-info-kind=line-directives-only": Level.LINE_DIRECTIVES,
}
_O0_COMES_LAST = f"{AFTER_OTHER_O} (in CMake, as a target's option: CMAKE_<LANG>_FLAGS come first)"
_CODEVIEW = "the host has CodeView: -gcodeview also reaches the device compiler, which then writes no DWARF"
_NO_SPLIT = "-Xarch_device -gno-split-dwarf"

NOTES = {
    "split-dwarf-missing": """For HIP, ship `OUTPUT_<arch>.dwo` or add `-Xarch_device -gno-split-dwarf`.
        `-gsplit-dwarf=single` names a temporary object that the driver deletes, so only the flag helps. For OpenMP the
        split happens at the link and that flag has no effect: link without `-gsplit-dwarf`.""",
    "toolchain-drops-debug": """Clang's HIPSPV driver (`--offload=spirv64`, seen in 15, 19 and 22) forces device debug
        info off, and `-Xarch_device -g` does not help. `-Xclang -debug-info-kind=constructor` goes past the driver;
        that is proven with clang 15 and 19.""",
    "lowered-by-optimization": """ptxas refuses debug info in optimised code. So at any level above `-O0`, `-Og`
        included, clang turns `-g` and `-gline-tables-only` into line directives for NVPTX, without a warning.

        Add `--cuda-noopt-device-debug`, or from clang 19 `-Xarch_device -O0`. That must follow every other `-O`.
        CMake puts `CMAKE_<LANG>_FLAGS` before the build type's `-O2`, so write
        `target_compile_options(TARGET PRIVATE "SHELL:-Xarch_device -O0")`.

        With `-foffload-lto` the link optimises
        again: give `-O0 -g` to both the compile and the link. Clang 22 also takes `--cuda-noopt-device-debug` at the
        compile, and `-Xoffload-linker -g` at the link, which CUDA needs.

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
    "embedded-source": "Clang copies the source in for `-gembed-source`.",
    "absolute-paths": "Clang, GCC and icpx rewrite them with `-ffile-prefix-map=FOLDER=.`.",
    "link-may-fail": """For clang's `-foffload-lto`:

        - Bitcode at `full` or `line-tables` links with `-O0 -g`. It fails with `-O2 -g`, and without `-g`. Clang 22
          also takes `-Xoffload-linker -g`, and for CUDA only that works. Clang 19 crashes at this link with Debian's
          device runtime.
        - Bitcode at `line-directives` links with any flags in clang 19 and 22. In clang 15 it fails with `-O2 -g`: link
          without `-g`, which keeps the lines.""",
    "variables-optimized-out": "With clang, `-Xarch_device -O0` leaves the host optimised.",
}


def request(item: RecordedOptions, arch: str | None) -> RequestedLevel | None:
    return highest_request(item, _CC1_FLAGS) if item.tool is Tool.CC1 else last_request(item, arch)


class Clang(Driver):
    name = "clang"
    producer = r"clang version (?!3\.8\.0 \(tags)(\d[\d.]*)"  # 3.8.0 built NVIDIA's libdevice

    @classmethod
    def by_own_marks(cls, image: DeviceImage) -> str | None:
        """Another language's front end may link a device library that clang has signed."""
        return super().by_own_marks(image) if image.model or may_be_cpp(image) else None

    @classmethod
    def may_have_made(cls, image: DeviceImage) -> bool:
        """It signs all but NVIDIA's formats, unless the signature was stripped or -fno-ident was given."""
        content = image.content
        if not (is_unsigned(image) and may_be_cpp(image)):
            return False
        if image.format not in (Format.CUBIN, Format.PTX):
            is_translated = any(map(content.version_of, (KnownProducer.LLVM_SPIRV, KnownProducer.LLVM_SPIRV_BACKEND)))
            return is_translated or bool(image.model and image.content.groups) or has_cpp_names(image)
        is_by_others = is_from_nvvm(image) or ptxas.ran_as_library(content) or tileiras.may_have_made(image)
        return not is_by_others

    def flags_for(self, level: Level) -> Fix:
        if self._has_codeview_in_place_of_dwarf():
            return adding("-Xarch_device -gdwarf").or_else(replacing("-gcodeview", "-Xarch_host -gcodeview"))
        if not self.for_nvidia or level is Level.LINE_DIRECTIVES:
            return super().flags_for(level)
        debug = () if self.image.level > Level.NONE and self._has_asked_for_g() else ("-g",)
        with_lto = adding(*debug, "-O0", position=AFTER_OTHER_O).combined(self._flags_for_an_lto_link())
        if self.image.format in LLVM_IR:
            return with_lto
        fix = adding(*debug, "--cuda-noopt-device-debug").or_else(
            adding(*debug, "-Xarch_device -O0" if self.major >= 19 else "-O0", position=_O0_COMES_LAST)
        )
        # A linked image does not show whether it went through LTO.
        is_linked = self.image.host and self.image.host.linked
        return fix.or_else(with_lto._replace(alternatives=()).when("with -foffload-lto")) if is_linked else fix

    def flags_between(self, floor: Level, ceiling: Level) -> Fix:
        fix = self.flags_for(floor)
        is_plain_g = not (self._has_codeview_in_place_of_dwarf() or (self.for_nvidia and floor > Level.LINE_DIRECTIVES))
        if ceiling is Level.FULL or not is_plain_g or self.on_record():
            return fix
        return adding(*self.flags_to_cap(ceiling).compile.add, position=AFTER_OTHER_G)

    def flags_to_cap(self, ceiling: Level) -> Fix:
        flag = CEILING_FLAGS.get(ceiling, "-gline-tables-only")
        if not self.image.model or not self._takes_xarch_device():
            return adding(flag, position=AFTER_OTHER_G)
        fix = adding(f"-Xarch_device {flag}", position=AFTER_OTHER_G)
        return fix._replace(note="the host keeps its debug info")

    def known_drop(self) -> Cause | None:
        if _is_from_hipspv(self.image, self.major):
            text = "the HIPSPV driver turns device debug info off, whatever -g or -Xarch_device -g say"
            debug = () if self._has_asked_for_g() else ("-g",)
            return Cause(text, adding(*debug, "-Xclang -debug-info-kind=constructor"))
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
            text = "-gsplit-dwarf=single leaves them in a temporary object, which the driver deletes"
            return Cause(text, adding(_NO_SPLIT))
        if self.image.model is ProgrammingModel.OPENMP:
            remedy = at_the_link(removing("-gsplit-dwarf")).or_else(doing("keep the .dwo at its recorded path"))
            return Cause("-gsplit-dwarf at the link moved them to a .dwo file", remedy)
        remedy = adding(_NO_SPLIT).or_else(doing("keep the .dwo beside the binary"))
        return Cause("-gsplit-dwarf moved them to a .dwo file", remedy)

    def flags_for_a_compile_unit(self) -> Fix:
        also = ["-Xarch_device -gline-directives-only"]
        return replacing("-gline-directives-only", "-gline-tables-only", also)

    def link_risk(self) -> Cause | None:
        if self.image.level is not Level.LINE_DIRECTIVES:
            return Cause(LINK_OPTIMIZES, self._flags_for_an_lto_link())
        if 0 < self.major <= 15:
            text = "clang 15 passes -g on to ptxas together with -O2, and ptxas refuses the pair"
            return Cause(text, at_the_link(removing("-g"))._replace(note="the lines stay"))
        return None

    def why_unoptimized(self) -> Cause:
        optimize = replacing("-O0", "-O2", also=["-Xarch_device -O0"])
        if not self.for_nvidia:
            return super().why_unoptimized()._replace(remedy=optimize)
        text = "it was compiled with -O0, with no -O option, or with --cuda-noopt-device-debug"
        return Cause(text, optimize.combined(removing("--cuda-noopt-device-debug")), ends_at=Level.LINE_DIRECTIVES)

    def flags_to_keep_variables(self) -> Fix:
        return adding("-Xarch_device -O0" if self._takes_xarch_device() else "-O0", position=_O0_COMES_LAST)

    def why_source_is_embedded(self) -> Cause:
        return Cause("-gembed-source copies it in", removing("-gembed-source"))

    def _has_codeview_in_place_of_dwarf(self) -> bool:
        return bool(self.image.host and self.image.host.has_codeview) and user_level(self.image.content) is Level.NONE

    def _has_asked_for_g(self) -> bool:
        return self.image.asked is not None and self.image.asked.level is Level.FULL

    def _takes_xarch_device(self) -> bool:
        return self.image.model is not ProgrammingModel.OPENMP or self.major >= 19

    def _flags_for_an_lto_link(self) -> Fix:
        """Return the link flags that let ptxas take full debug info.

        Clang 22 passes -g on to the device link only for OpenMP.
        """
        unoptimized, passed_on = at_the_link(adding("-O0", "-g")), at_the_link(adding("-Xoffload-linker -g"))
        if self.major < 22:
            return unoptimized
        return unoptimized.or_else(passed_on) if self.image.model is ProgrammingModel.OPENMP else passed_on


def _is_from_hipspv(image: DeviceImage, major: int) -> bool:
    triple = image.content.triple or ""
    is_hipspv = image.model is ProgrammingModel.HIP and triple.startswith("spirv64") and "amd" not in triple
    return is_hipspv and image.format is Format.SPIRV and major <= llvm_spirv.LAST_DROPPING_LLVM


TOOLCHAIN = Clang
