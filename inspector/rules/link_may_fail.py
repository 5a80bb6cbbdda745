from collections.abc import Iterator

from ...parsers.model import Format, Level
from ...parsers.sentences import sentence
from ..model.report import Severity
from ..toolchains import toolchain_of
from .rule import Hit, Rule, Subject, Topic, Use


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.readable:
        is_link_input = image.format is Format.BITCODE and not (image.host and image.host.linked)
        if not is_link_input or image.level is Level.NONE:
            continue
        toolchain = toolchain_of(image)
        if not toolchain.for_nvidia or not (given := toolchain.link_risk()):
            continue
        seen = sentence("{} has {}", subject.name_of(image), image.level)
        message = "linking {targets} can stop with 'Optimized debugging not supported'"
        yield Hit(image, message, seen, given)


RULE = Rule(
    "link-may-fail",
    Severity.NOTE,
    Topic.OTHER,
    "NVPTX bitcode in an object can stop the link with `Optimized debugging not supported`.",
    """The object is sound; whether its link succeeds depends on the link's flags.""",
    check,
    hinders=Use.NOTHING,
)
