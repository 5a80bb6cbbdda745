from collections.abc import Iterator

from ...parsers.model import Format, Level
from ...parsers.sentences import sentence
from ..model.image import DeviceImage, user_level
from ..model.report import Severity
from ..toolchains import toolchain_of
from ._requests import host_is_unknown, request_seen
from .rule import Hit, Rule, Subject, Topic


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.code:
        if not (image.asked or image.content.has_debug_unit):
            continue
        if user_level(image.content) is not Level.NONE or not (loss := toolchain_of(image).known_drop()):
            continue
        module = "the SPIR-V module" if image.format is Format.SPIRV else subject.name_of(image)
        if image.asked and image.asked.level > Level.NONE:
            seen = sentence("{}; {} has no line", request_seen(image, image.asked), module)
        elif image.content.has_debug_unit:
            seen = sentence("{} describes a compile unit, and has no line", module)
        else:
            continue
        given = toolchain_of(image).to_mend(loss, Level.FULL)
        yield Hit(image, "the toolchain discarded the debug info for {targets}", seen, given, image.judged_groups)


def _request_is_unknown(image: DeviceImage, subject: Subject) -> str | None:
    return host_is_unknown(image, subject) if toolchain_of(image).known_drop() and not image.asked else None


RULE = Rule(
    "toolchain-drops-debug",
    Severity.WARNING,
    Topic.LOSS,
    "Debug info was asked of a producer that is known to discard it.",
    """Only the releases named below are blamed, since later ones have not been seen to do this.""",
    check,
    _request_is_unknown,
)
