"""Finds images with less debug info than their recorded options ask for."""

from collections.abc import Iterator

from ...parsers.sentences import sentence
from ..model.fix import Goal
from ..model.image import user_level
from ..model.report import Severity
from ._requests import lost_requests, request_seen
from .program import Program
from .rule import Rule
from .symptom import Capability, Claim, Counted, Fault, Symptom


def check(program: Program) -> Iterator[Symptom]:
    """Yield a symptom for each image that falls short of a recorded request."""
    for image in program.code:
        if image.content.recorded and (lost := lost_requests(image)):
            yield Symptom(
                image=image,
                fault=Fault.REQUEST_LOST,
                claim=Claim(Counted.TARGETS, "has", "less debug info than the recorded options ask for"),
                seen=sentence("{}, and the image has {}", request_seen(lost[0]), user_level(image.content)),
                groups=image.judged_groups,
                expected=Goal(at_least=max(request.level for request in lost)),
            )


RULE = Rule(
    id="request-lost",
    severity=Severity.WARNING,
    summary="Options recorded with the image ask for more than it holds.",
    explanation="""Fatbin entries, cubin toolkit notes, SYCL and zebin images, bitcode and some SPIR-V modules record
    the options that built them. These are the known ways in which a recorded debug option has no effect.""",
    check=check,
    breaks=Capability.NOTHING,
    about_level=True,
    explains_loss=True,
)
