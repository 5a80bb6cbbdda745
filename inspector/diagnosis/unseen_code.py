"""The causes and fixes of device code that is damaged, opaque, absent or in another file."""

from ...parsers.errors import Problem, ProblemKind
from ...parsers.model import Host, Level
from ...parsers.sentences import FilePath, sentence
from ..model.fix import NO_FIX, ExemptBy, Fix, Goal
from ..model.image import DeviceImage, Role
from ..toolchains import toolchain_of
from ..toolchains.fixes import doing
from ..wording import listed

_DAMAGE = {
    ProblemKind.DAMAGED: (
        "the file is truncated, damaged or still being written",
        "rebuild or fetch it again, then audit the new copy",
    ),
    ProblemKind.LIMIT: ("it is over a limit that guards against hostile input", "if you trust it, raise that limit"),
    ProblemKind.UNREADABLE: ("the system did not let it be read", "remove the obstacle named above, and run again"),
    ProblemKind.INTERNAL: ("a fault in debugaudit", "please report it, with the file if you can share it"),
}


def explain_damage(problem: Problem) -> tuple[str, Fix]:
    """Return why a part could not be read, and what to do about it."""
    cause, step = _DAMAGE[problem.kind]
    if problem.kind is not ProblemKind.DAMAGED:
        return cause, doing(step)
    on_purpose = doing("leave it out of its folder or package with --exclude").when("if it is a test fixture")
    return cause, doing(step, ExemptBy.FILE).or_else(on_purpose)


def explain_opaque(image: DeviceImage, goal: Goal) -> tuple[str, Fix]:
    """Return why the level cannot be told. LTO IR needs no fix where another image answers for it under `goal`."""
    if not (image.proxy or image.linked_as):
        if image.content.problem and (remedy := image.content.problem.remedy):
            return "what is not read may hold device code at any level", doing(remedy, ExemptBy.FORMAT)
        cause = toolchain_of(image).why_opaque()
        return cause.text, cause.remedy or NO_FIX
    text = "LTO IR is only an input of the device link"
    if not image.proxy and goal.at_most and goal.at_most < Level.FULL:
        return text, doing("compile PTX beside it, as -dlto does, or exempt it", ExemptBy.FORMAT)
    if not image.linked_as and image.role is Role.CODE and goal.at_least:
        if image.host and image.host.linked:
            cause = toolchain_of(image).why_opaque()
            return cause.text, cause.remedy or NO_FIX
        return text, doing("audit the program that is linked from it, since only the link decides its level")
    return text, NO_FIX


def explain_missing_image(host: Host) -> tuple[str, Fix]:
    """Return why a host has kernels or target regions, and no device image."""
    if not host.offload_kernels:
        from ..toolchains.openmp_hosts import why_regions_run_on_the_cpu

        return why_regions_run_on_the_cpu(host)
    if host.linked:
        cause = "it was linked without an offload option, so the device code was left behind"
        return cause, doing("link through the compiler driver, with --offload-arch=TARGET")
    cause = "it was compiled for the host only, or a tool such as llvm-strip removed the device sections"
    return cause, doing("compile it again with --offload-arch=TARGET, and do not strip the object")


def explain_code_elsewhere(host: Host) -> tuple[str, Fix]:
    """Return why a host's device code is in another file, and how to audit it."""
    assert host.external_code
    if host.external_code.kpack:
        cause = "no archive there has code for this library; ROCm ships them in a package for each target"
        return cause, doing("install those packages beside it, or name their archives in ROCM_KPACK_PATH")
    places = listed(map(FilePath, host.external_code.places))
    step = sentence("audit the binary itself: {}", places) if places else "audit the binary itself"
    return "this is a debug companion, which holds the host's debug info only", doing(step)
