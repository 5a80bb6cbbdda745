"""Debug info that is there, and that the next tool may refuse or be unable to use."""

from collections.abc import Iterator

from ...parsers.model import Format, Level, Variables
from ...parsers.provenance import Model
from ..model.image import DeviceImage, user_level, variables_in
from ..model.report import Severity
from ..toolchains.compilers import is_nvidia
from ..wording import listed
from . import advice
from .rule import Advice, Hit, Rule, Subject, Topic

_PREFERRED_SET = "NonSemantic.Shader.DebugInfo.200"
_READERS = {
    "OpenCL.DebugInfo.100": "Intel's compiler reads this set, old releases too",
    "SPIRV.debug": "Intel's compiler reads this legacy set, and few other tools do",
    "NonSemantic.Shader.DebugInfo.100": "RenderDoc and Nsight Graphics read this set; IGC 1.0.12504 rejects it",
}
_NEEDS_DEEP = "it needs --deep"


def _link_may_fail(subject: Subject) -> Iterator[Hit]:
    for image in subject.readable:
        is_link_input = image.format is Format.BITCODE and not (image.host and image.host.linked)
        if not is_link_input or not is_nvidia(image.content) or image.level is Level.NONE:
            continue
        major = advice.clang_major(image)
        if image.level is not Level.LINE_DIRECTIVES:
            fix = f"link with {advice.lto_link_flags(image)}"
            cause = "ptxas refuses debug info in optimised code, and the link optimises by default"
        elif major is not None and major <= 15:
            fix = "link without -g, which keeps the lines; for variables, compile and link with -O0 -g"
            cause = "clang 15 passes -g on to ptxas together with -O2, and ptxas refuses the pair"
        else:
            continue
        seen = f"{subject.name_of(image)} has {image.level}"
        message = "linking {targets} can stop with 'Optimized debugging not supported'"
        yield Hit(image, message, seen, Advice(cause, fix))


def _spirv_debug_set(subject: Subject) -> Iterator[Hit]:
    for image in subject.code:
        sets = image.content.debug_sets
        is_candidate = image.model in (Model.HIP, Model.SYCL) and user_level(image.content) > Level.NONE
        if not is_candidate or not sets or _PREFERRED_SET in sets:
            continue
        readers = _READERS.get(sets[0], "no consumer is known to read this set")
        flag = "--spirv-debug-info-version=nonsemantic-shader-200"
        way = (
            f"add -Xspirv-translator {flag}" if image.model == Model.SYCL else f"run llvm-spirv with {flag} (not in 15)"
        )
        given = Advice(
            f"{readers}; gdb-oneapi is reported to work with .200", f"only if your debugger needs .200: {way}"
        )
        seen = f"{subject.name_of(image)} uses {listed(sets)}"
        yield Hit(image, "the SPIR-V debug set is not NonSemantic .200", seen, given)


def _variables_optimized_out(subject: Subject) -> Iterator[Hit]:
    for image in subject.code:
        total, located, _, _ = variables_in([image]) or Variables()
        if 2 * located >= total:
            continue
        if advice.compiler_name(image) == "clang" and not (
            image.model == Model.OPENMP and advice.clang_major(image) == 15
        ):
            fix: tuple[str, ...] = ("-Xarch_device", "-O0")
        else:
            fix = ("-G",) if advice.compiler_name(image) == "nvcc" else ("-O0",)
        given = Advice("optimisation, -Og included, drops their locations", f"compile with {' '.join(fix)}", fix)
        seen = f"in {subject.name_of(image)}, {located:,} of {total:,} parameters have a location"
        groups = tuple(group for group in image.kernel_groups if group.level is Level.FULL)
        yield Hit(image, "{targets} {has} full debug info, but most parameters are optimised out", seen, given, groups)


def _locations_are_unknown(image: DeviceImage, subject: Subject) -> str | None:
    if user_level(image.content) is not Level.FULL:
        return None
    if not subject.deep:
        return _NEEDS_DEEP
    is_counted = any(detail.variables for detail in (image.content.details or {}).values())
    return None if is_counted else "its variables get their locations in a later step"


def _invalid_debug_metadata(subject: Subject) -> Iterator[Hit]:
    for image in subject.readable:
        if image.llvm_check and image.llvm_check.discards:
            seen = f"for {subject.name_of(image)}, LLVM says: {subject.say.text(image.llvm_check.reason)}"
            cause = "the metadata fails LLVM's verifier, or 'Debug Info Version' is not 3"
            fix = "no flag helps; run opt -passes=verify on the module, and report it to whatever wrote or changed it"
            message = "LLVM would discard the debug info of {images}"
            yield Hit(image, message, seen, Advice(cause, fix), image.leading_groups)


def _llvm_was_not_asked(image: DeviceImage, subject: Subject) -> str | None:
    if image.format is not Format.BITCODE or image.level is Level.NONE:
        return None
    if image.llvm_check is None:
        return _NEEDS_DEEP
    return subject.say.text(image.llvm_check.reason) if image.llvm_check.discards is None else None


RULES = (
    Rule(
        "link-may-fail",
        Severity.NOTE,
        Topic.OTHER,
        "NVPTX bitcode in an object can stop the link with `Optimized debugging not supported`.",
        """With `-foffload-lto`, ptxas runs at the link, and it refuses debug info together with optimisation.

        - Bitcode at `full` or `line-tables` links with `-O0 -g`. It fails with `-O2 -g`, and without `-g`. Clang 22
          also takes `-Xoffload-linker -g`, and for CUDA only that works. Clang 19 crashes at this link with Debian's
          device runtime.
        - Bitcode at `line-directives` links with any flags in clang 19 and 22. In clang 15 it fails with `-O2 -g`: link
          without `-g`, which keeps the lines.""",
        _link_may_fail,
    ),
    Rule(
        "spirv-debug-set",
        Severity.NOTE,
        Topic.OTHER,
        "HIP or SYCL SPIR-V uses a debug set other than `NonSemantic.Shader.DebugInfo.200`.",
        """SPIR-V has several instruction sets for debug info. The set never lowers the level, but each consumer reads
        only some:

        - IGC 1.0.12504 reads `OpenCL.DebugInfo.100` and `SPIRV.debug`, and fails the build on the NonSemantic sets.
        - Current IGC reads through the Khronos translator, which knows all four. gdb-oneapi is reported to work with
          .200.
        - RenderDoc looks for `NonSemantic.Shader.DebugInfo.100` alone.

        llvm-spirv chooses with `--spirv-debug-info-version=ocl-100` or `=nonsemantic-shader-200`; release 15 lacks the
        second. icpx passes it on after `-Xspirv-translator`.""",
        _spirv_debug_set,
    ),
    Rule(
        "variables-optimized-out",
        Severity.NOTE,
        Topic.OTHER,
        "The level is `full`, but most parameters have no location. Needs `--deep`.",
        """The debugger will know the variables and print `<optimized out>`. Any optimisation does this, `-Og` included.
        With clang, `-Xarch_device -O0` leaves the host optimised. `--deep --functions` shows the counts for each
        function.""",
        _variables_optimized_out,
        _locations_are_unknown,
    ),
    Rule(
        "invalid-debug-metadata",
        Severity.WARNING,
        Topic.OTHER,
        "LLVM would silently discard this bitcode's debug info. Needs `--deep`.",
        """When a module's debug metadata fails the verifier, or its `Debug Info Version` is not 3, LLVM drops all of it
        on loading and goes on. The object then has debug info and the linked image has none.

        The check loads the module with llvmlite, in a child process: `pip install 'debugaudit[llvm]'`. llvmlite cannot
        load bitcode from a newer LLVM than its own, and the report says so where that happens.""",
        _invalid_debug_metadata,
        _llvm_was_not_asked,
    ),
)
