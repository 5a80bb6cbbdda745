from collections.abc import Iterator

from ...parsers.model import Format, HostUnit, Level
from ..model.image import DeviceImage, user_level
from ..model.report import Severity
from . import advice
from .requests import host_is_unknown
from .rule import Hit, Rule, Subject, Topic


def check(subject: Subject) -> Iterator[Hit]:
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
        seen = "; ".join(f"{unit.source}: host {unit.level}, device none" for unit in units[:3])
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


RULE = Rule(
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
    check,
    host_is_unknown,
)
