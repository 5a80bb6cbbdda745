"""Why a level that was asked for did not arrive. For one image, the first of these that fits fires."""

from collections.abc import Iterator

from ...parsers.model import Format, FunctionGroup, HostUnit, Level
from ...parsers.paths import base_name
from ...parsers.provenance import Model, Tool
from ..evidence import asked
from ..model.image import Asked, DeviceImage, Role, user_level
from ..model.report import Severity
from . import advice
from .rule import Advice, Hit, Rule, Subject, Topic


def _split_dwarf_missing(subject: Subject) -> Iterator[Hit]:
    for image in subject.code:
        if not (missing := image.content.missing_dwo):
            continue
        groups = tuple(group for group in image.leading_groups if group.level is Level.LINE_TABLES)
        no_split = ("-Xarch_device", "-gno-split-dwarf")
        if all(name.endswith(".o") for name in missing):
            cause = "-gsplit-dwarf=single leaves them in a temporary object, which the driver deletes"
            given = Advice(cause, f"add {' '.join(no_split)}", no_split)
        elif image.model == Model.OPENMP:
            cause = "-gsplit-dwarf at the link moved them to a .dwo file"
            given = Advice(cause, "keep the .dwo at its recorded path, or link without -gsplit-dwarf")
        else:
            fix = f"keep the .dwo beside the binary, or add {' '.join(no_split)}"
            given = Advice("-gsplit-dwarf moved them to a .dwo file", fix, no_split)
        seen = (
            f"{subject.name_of(image)} names {subject.files(missing)}; no file with its id is there or beside the input"
        )
        yield Hit(image, "{targets} {has} lines, but the file with the variables is missing", seen, given, groups)


def _toolchain_drops_debug(subject: Subject) -> Iterator[Hit]:
    for image in subject.code:
        if image.format is not Format.SPIRV or user_level(image.content) is not Level.NONE:
            continue
        if advice.is_from_hipspv(image):
            cause = "the HIPSPV driver turns device debug info off, whatever -g or -Xarch_device -g say"
        elif advice.is_from_spirv_backend(image):
            cause = "LLVM's SPIR-V backend writes no line information, up to release 22"
        else:
            continue
        if image.asked and image.asked.level > Level.NONE:
            seen = f"{_request(image, image.asked, subject)}; the SPIR-V module has no line"
        elif image.content.has_debug_unit:
            seen = "the SPIR-V module describes a compile unit, and has no line"
        else:
            continue
        given = advice.to_reach(image, Level.FULL, cause)
        yield Hit(image, "the toolchain discarded the debug info for {targets}", seen, given, image.leading_groups)


def _lowered_by_optimization(subject: Subject) -> Iterator[Hit]:
    cause = "ptxas cannot debug optimised code, so clang lowers -g to line directives"
    for image in subject.code:
        if not advice.is_clang_nvptx(image):
            continue
        requests = {
            group: request
            for group in image.leading_groups
            if group.level is Level.LINE_DIRECTIVES
            and (request := _asked_of(image, group))
            and request.level > Level.LINE_DIRECTIVES
        }
        if requests:
            request = max(requests.values(), key=lambda found: found.level)
            lacks = "variables" if request.level is Level.FULL else "line tables"
            seen = f"{_request(image, request, subject)}; the {image.format} has line directives only"
            given = advice.to_reach(image, request.level, cause)
            yield Hit(image, f"{{targets}} {{has}} source lines but no {lacks}", seen, given, tuple(requests))


def _asked_of(image: DeviceImage, group: FunctionGroup) -> Asked | None:
    """In an image linked from several units, only the function's own unit speaks for it."""
    if len(image.host_units) <= 1:
        return image.asked
    own = [unit for unit in image.host_units if base_name(unit.source) == base_name(group.source or "")]
    return asked.infer((), own, image.arch, group.level) if len(own) == 1 else None


def _request_lost(subject: Subject) -> Iterator[Hit]:
    for image in subject.code:
        if not image.content.recorded:
            continue
        reached = user_level(image.content)
        requests = asked.image_requests(image.content.recorded, image.arch, reached)
        if lost := [request for request in requests if reached < asked.least_that_meets(request)]:
            seen = f"{lost[0].evidence} asks for {lost[0].level}; {subject.name_of(image)} has {reached}"
            given = _why_lost(image, lost, reached, subject)
            yield Hit(
                image, "{targets} {has} less than the recorded options ask for", seen, given, image.leading_groups
            )


def _why_lost(image: DeviceImage, lost: list[Asked], reached: Level, subject: Subject) -> Advice:
    tools, level = {request.tool for request in lost}, max(request.level for request in lost)
    if any(map(asked.suppresses_debug_info, image.content.recorded)):
        return Advice("ptxas was told to leave the debug sections out", "remove -suppress-debug-info from -Xptxas")
    if Tool.PTXAS in tools and reached > Level.NONE:
        return advice.to_reach(image, level, "ptxas got -g, but the PTX that it was given has source lines only")
    if Tool.PTXAS in tools:
        cause = "the option went to ptxas alone (-Xptxas), and the PTX that it was given has no source lines"
        return advice.to_reach(image, level, cause)
    if tools & {Tool.NVLINK, Tool.FATBINARY}:
        cause = "debug info was asked for at the device link only, which keeps it but cannot add it"
        return advice.to_reach(image, level, cause)
    if Tool.SYCL_JIT in tools:
        cause = "this source was compiled without -g, or with -gline-tables-only, which icpx ignores for the device"
        return Advice(cause, "compile each source with -g, or with -Xarch_device -g", ("-g",))
    if Tool.OCLOC in tools:
        return _why_ocloc_lost(image, subject)
    return advice.to_reach(
        image, level, "a later step removed the debug info, such as a linker or optimiser that strips"
    )


def _why_ocloc_lost(image: DeviceImage, subject: Subject) -> Advice:
    beside = (other for other in subject.readable if other.role is Role.EMBEDDED and other.members == image.members)
    if any(other.level > Level.NONE and other.kernels.keys() & image.kernels.keys() for other in beside):
        cause = "the embedded IR has debug info; IGC 1.0.12504 is known to write none for a zebin of several kernels"
        flag = "-fsycl-device-code-split=per_kernel"
        return Advice(cause, f"add {flag}, or run ocloc without --format zebin", (flag,))
    cause = "the IR that ocloc was given has no debug info, and its -g cannot add any"
    return Advice(cause, "compile the source with -g", ("-g",))


def _host_only_debug(subject: Subject) -> Iterator[Hit]:
    for image in subject.code:
        units = _units_with_debug_info(image)
        if not units or user_level(image.content) is not Level.NONE:
            continue
        if advice.compiler_name(image) == "nvcc":
            given = advice.to_reach(image, None, "nvcc's -g is for the host only")
        else:
            given = advice.to_reach(image, max(unit.level or Level.NONE for unit in units), _host_only_cause(image))
            if image.format is not Format.BITCODE and advice.compiler_name(image) == "clang":
                given = given._replace(fix=given.fix + "; remove any strip option from the device link")
        seen = "; ".join(f"{subject.say.path(unit.source)}: host {unit.level}, device none" for unit in units[:3])
        was_meant = image.asked is not None and image.asked.level is Level.NONE
        message = "the host has debug info and {targets} {has} none"
        yield Hit(image, message, seen, given, image.leading_groups, Severity.NOTE if was_meant else None)


def _host_only_cause(image: DeviceImage) -> str:
    if advice.compiler_name(image) == "gcc":
        return "-foffload-options=-g0, or the device compiler did not get -g"
    stripped = (
        "ptxas --suppress-debug-info" if image.format is Format.CUBIN else "the device linker's --strip-debug or -s"
    )
    return f"-g went to the host alone (-Xarch_host -g, -Xarch_device -g0), or {stripped} removed it"


def _units_with_debug_info(image: DeviceImage) -> list[HostUnit]:
    return [unit for unit in image.host_units if unit.level and unit.level > Level.NONE]


def _request(image: DeviceImage, request: Asked, subject: Subject) -> str:
    if request.tool:
        return f"{request.evidence} asks for {request.level}"
    units = (unit.source for unit in image.host_units if unit.level is request.level)
    return f"the host unit {subject.files(units)} has {request.level} DWARF"


def _host_is_unknown(image: DeviceImage, subject: Subject) -> str | None:
    if not image.host or user_level(image.content) is not Level.NONE or any(unit.level for unit in image.host_units):
        return None
    return None if image.host.has_debug_info is False else "the level of its host unit cannot be told"


def _request_is_unknown(image: DeviceImage, subject: Subject) -> str | None:
    is_candidate = advice.is_clang_nvptx(image) and user_level(image.content) is Level.LINE_DIRECTIVES
    has_evidence = any(unit.level for unit in image.host_units) or (image.asked and image.asked.tool is Tool.DRIVER)
    return "nothing shows which level was asked for" if is_candidate and not has_evidence else None


RULES = (
    Rule(
        "split-dwarf-missing",
        Severity.WARNING,
        Topic.LOSS,
        "The variables of a device unit are in a `.dwo` file that cannot be found.",
        """With `-gsplit-dwarf` the image keeps its lines and a skeleton unit, and the rest goes to a `.dwo` file. That
        file counts if it is at its recorded path or beside the input, and its id matches. Without it the level is
        `line-tables`.

        For HIP, ship `OUTPUT_<arch>.dwo` or add `-Xarch_device -gno-split-dwarf`. `-gsplit-dwarf=single` names a
        temporary object that the driver deletes, so only the flag helps. For OpenMP the split happens at the link and
        that flag has no effect: link without `-gsplit-dwarf`.""",
        _split_dwarf_missing,
    ),
    Rule(
        "toolchain-drops-debug",
        Severity.WARNING,
        Topic.LOSS,
        "Debug info was asked of a producer that is known to discard it.",
        """The HIPSPV driver (`--offload=spirv64`, seen in clang 15, 19 and 22) forces device debug info off, and
        `-Xarch_device -g` does not help. `-Xclang -debug-info-kind=constructor` goes past the driver; that is proven
        with clang 15 and 19.

        LLVM's own SPIR-V backend (clang 22: `spirv64`, `spirv64-intel` and `amdgcnspirv`) writes no line information,
        and no flag changes that. Build with `-emit-llvm` and translate with `llvm-spirv`, or build for a real
        processor. Later releases are not blamed, since they have not been seen to do either.""",
        _toolchain_drops_debug,
        lambda image, subject: _host_is_unknown(image, subject) if advice.is_from_hipspv(image) else None,
    ),
    Rule(
        "lowered-by-optimization",
        Severity.WARNING,
        Topic.LOSS,
        "Clang lowered `-g` to line directives because the NVPTX code is optimised.",
        """ptxas refuses debug info in optimised code. So at any level above `-O0`, `-Og` included, clang turns `-g` and
        `-gline-tables-only` into line directives for NVPTX, without a warning. Profilers still see source lines; a
        debugger sees no variables. The host and any amdgcn image keep the level that was asked for.

        Add `--cuda-noopt-device-debug`, or from clang 19 `-Xarch_device -O0`. With `-foffload-lto` the link optimises
        again: give `-O0 -g` to both the compile and the link. Clang 22 also takes `--cuda-noopt-device-debug` at the
        compile, and `-Xoffload-linker -g` at the link, which CUDA needs.

        The level is fixed when the source is compiled. Leaving `-g` off the link loses nothing with ptxas 11.8 to 13.0.
        The rule does not fire for `nvcc -g -lineinfo`, where lines are all that was asked of the device.""",
        _lowered_by_optimization,
        _request_is_unknown,
    ),
    Rule(
        "request-lost",
        Severity.WARNING,
        Topic.LOSS,
        "Options recorded with the image ask for more than it holds.",
        """Fatbin entries, cubin toolkit notes, SYCL and zebin images, bitcode and some SPIR-V modules record the
        options that built them. The known ways for such a request to come to nothing:

        - `-Xptxas -lineinfo` or `-Xptxas -g`: the PTX has no lines to pass on. Give `-lineinfo` or `-G` to nvcc itself.
        - `-Xptxas -suppress-debug-info`: remove it.
        - `-G` at the device link only: give it to each `-dc` compile.
        - icpx with `-gline-tables-only`, which it ignores for the device, or with `-g` at the link only: compile with
          `-g`.
        - IGC 1.0.12504 with several kernels in one zebin: add `-fsycl-device-code-split=per_kernel`.""",
        _request_lost,
    ),
    Rule(
        "host-only-debug",
        Severity.WARNING,
        Topic.LOSS,
        "The host unit has debug info and its device image has none.",
        """For nvcc, `-g` is a host option: add `-G` to debug kernels, or `-lineinfo` for source lines alone.

        For clang and icpx, look for `-Xarch_host -g` or `-Xarch_device -g0`, and use a plain `-g`. The device link can
        also remove what the compiler wrote: `-Xoffload-linker --strip-debug` or `-s`, or ptxas's
        `--suppress-debug-info`. `debugaudit compare OBJECT PROGRAM` tells the two apart. Stripping the host has no
        effect on device code. For GCC, look for `-foffload-options=-g0`.

        The rule is silent when the image cannot be tied to a host unit with certainty. It is a note when a recorded
        command line turns device debug info off on purpose.""",
        _host_only_debug,
        _host_is_unknown,
    ),
)
