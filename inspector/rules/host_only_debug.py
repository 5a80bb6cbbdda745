from collections.abc import Iterator

from ...parsers.model import HostUnit, Level
from ...parsers.sentences import FilePath, join, sentence
from ..model.image import DeviceImage, user_level
from ..model.report import Severity
from ..toolchains import toolchain_of
from ._requests import host_is_unknown
from .rule import Hit, Rule, Subject, Topic


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.code:
        if user_level(image.content) is not Level.NONE:
            continue
        if units := _units_with_debug_info(image):
            given = toolchain_of(image).why_host_only(max(unit.level or Level.NONE for unit in units))
            seen = join("; ", map(_levels_of, units[:3]))
        elif image.host and image.host.has_codeview and not (image.host.linked or image.is_prebuilt):
            given = toolchain_of(image).why_host_only(Level.FULL)
            seen = sentence("the object has CodeView, and {} has none", subject.name_of(image))
        else:
            continue
        was_meant = image.asked is not None and image.asked.level is Level.NONE and bool(image.asked.flag)
        message = "the host has debug info and {targets} {has} none"
        yield Hit(image, message, seen, given, image.judged_groups, Severity.NOTE if was_meant else None)


def _levels_of(unit: HostUnit) -> str:
    name = FilePath(unit.source) if unit.source else "a unit without a name"
    return sentence("{}: host {}, device none", name, unit.level)


def _units_with_debug_info(image: DeviceImage) -> list[HostUnit]:
    return [unit for unit in image.host_units if unit.level and unit.level > Level.NONE]


RULE = Rule(
    "host-only-debug",
    Severity.WARNING,
    Topic.LOSS,
    "The host unit has debug info and its device image has none.",
    """Either the debug option reached the host's compiler only, or the device link removed what the compiler wrote.
    `debugaudit compare OBJECT PROGRAM` tells the two apart. Stripping the host has no effect on device code.

    The rule is silent when the image cannot be tied to a host unit with certainty, as in a linked Windows file.
    It is a note when a recorded
    command line turns device debug info off on purpose.""",
    check,
    host_is_unknown,
)
