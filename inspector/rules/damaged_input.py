"""Reports the parts of an input that could not be read."""

from collections.abc import Iterator

from ...parsers.sentences import join
from ..model.report import Severity
from .program import Program
from .rule import Rule
from .symptom import Capability, Claim, Counted, Fault, Symptom


def check(program: Program) -> Iterator[Symptom]:
    """Yield a symptom for each damaged part."""
    for image in program.images:
        if problem := image.damage:
            seen = join(": ", filter(None, (image.location_in_member, problem.reason)))
            yield Symptom(image, Fault.DAMAGED, Claim(Counted.PARTS, "could", "not be read"), seen)


RULE = Rule(
    id="damaged-input",
    severity=Severity.ERROR,
    summary="Something in the file cannot be read.",
    explanation="""The finding gives the place, the offset and what was expected there, or the limit that was reached
    and the flag that raises it. The part is listed as an `unknown` image, and the rest of the file is still reported.
    The exit status is 3, with or without a policy.""",
    check=check,
    breaks=Capability.NOTHING,
    about_input=True,
)
