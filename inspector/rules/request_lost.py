from collections.abc import Iterator

from ...parsers.model import Level
from ...parsers.provenance import Tool
from ..evidence import asked
from ..model.image import Asked, DeviceImage, Role, user_level
from ..model.report import Severity
from . import advice
from .rule import Advice, Hit, Rule, Subject, Topic


def check(subject: Subject) -> Iterator[Hit]:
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


RULE = Rule(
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
    check,
)
