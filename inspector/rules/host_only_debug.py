"""Finds builds in which the debug option reached the host code and not the device code."""

from collections.abc import Iterator

from ...parsers.model import Level
from ..model.fix import Goal
from ..model.image import user_level
from ..model.report import Severity
from ._requests import host_is_unknown
from .program import Program
from .rule import Rule
from .symptom import Capability, Claim, Counted, Fault, Symptom


def check(program: Program) -> Iterator[Symptom]:
    """Yield a symptom for each image without debug info whose host compile unit has some."""
    for image in program.code:
        if user_level(image.content) is not Level.NONE:
            continue
        level = max((unit.level for unit in image.host_units if unit.level), default=Level.NONE)
        if level > Level.NONE:
            seen = f"host {level}, device none"
        elif image.host and image.host.has_codeview and not (image.host.linked or image.is_prebuilt):
            level, seen = Level.FULL, "host CodeView, device none"
        else:
            continue
        was_meant = image.asked is not None and image.asked.level is Level.NONE and bool(image.asked.flag)
        yield Symptom(
            image=image,
            fault=Fault.HOST_ONLY,
            claim=Claim(Counted.TARGETS, "has", "no debug info, but the host code does"),
            seen=seen,
            groups=image.judged_groups,
            expected=Goal(at_least=level),
            severity=Severity.NOTE if was_meant else None,
        )


RULE = Rule(
    id="host-only-debug",
    severity=Severity.WARNING,
    summary="The host unit has debug info and its device image has none.",
    explanation="""Either the debug option reached the host's compiler only, or the device link removed what the
    compiler wrote. `debugaudit compare OBJECT PROGRAM` tells the two apart. Stripping the host has no effect on device
    code.

    The rule does not fire if the image cannot be matched to a host compile unit with certainty, as in a linked Windows
    file. It is a note when a recorded command line turns device debug info off on purpose.""",
    check=check,
    breaks=Capability.NOTHING,
    undecided_reason=host_is_unknown,
    about_level=True,
    explains_loss=True,
)
