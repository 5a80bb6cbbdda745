"""Finds debug info that was asked of a toolchain which is known to discard it."""

from collections.abc import Iterator

from ...parsers.model import Level
from ...parsers.sentences import sentence
from ..model.fix import Goal
from ..model.image import DeviceImage, user_level
from ..model.report import Severity
from ..toolchains import toolchain_of
from ._requests import host_is_unknown, request_seen
from .program import Program
from .rule import Rule
from .symptom import Capability, Claim, Counted, Fault, Symptom


def check(program: Program) -> Iterator[Symptom]:
    """Yield a symptom for each image of such a toolchain that has no line although lines were asked for."""
    for image in program.code:
        if not (image.asked or image.content.has_debug_unit):
            continue
        if user_level(image.content) is not Level.NONE or not toolchain_of(image).known_drop():
            continue
        if image.asked and image.asked.level > Level.NONE:
            seen = sentence("{}, and the image has no line", request_seen(image.asked))
        elif image.content.has_debug_unit:
            seen = "the image describes a compile unit, and has no line"
        else:
            continue
        yield Symptom(
            image=image,
            fault=Fault.DROPPED_BY_TOOLCHAIN,
            claim=Claim(Counted.TARGETS, "has", "no debug info, because the toolchain discarded it"),
            seen=seen,
            groups=image.judged_groups,
            expected=Goal(at_least=Level.FULL),
        )


def _request_is_unknown(image: DeviceImage, program: Program) -> str | None:
    return host_is_unknown(image, program) if toolchain_of(image).known_drop() and not image.asked else None


RULE = Rule(
    id="toolchain-drops-debug",
    severity=Severity.WARNING,
    summary="Debug info was asked of a producer that is known to discard it.",
    explanation="""A known loss is assumed to go on in newer releases, until one is seen to keep the debug info.""",
    check=check,
    breaks=Capability.NOTHING,
    undecided_reason=_request_is_unknown,
    about_level=True,
    explains_loss=True,
)
