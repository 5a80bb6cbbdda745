"""Finds source text and PTX text inside device images."""

from collections.abc import Iterator

from ...parsers.model import EmbeddedText
from ..model.report import Prominence, Severity
from ..wording import listed
from .program import Program
from .rule import Rule
from .symptom import Capability, Claim, Counted, Fault, Symptom


def check(program: Program) -> Iterator[Symptom]:
    """Yield a symptom for each image that holds such text."""
    for image in program.readable:
        if texts := listed(text for text in image.content.embedded_text if text is not EmbeddedText.REGISTER_MAPS):
            yield Symptom(image, Fault.EMBEDDED_TEXT, Claim(Counted.IMAGES, "has", texts), texts)


RULE = Rule(
    id="embedded-source",
    severity=Severity.NOTE,
    summary="Source text or PTX text ships inside the image.",
    explanation="""Anybody who has the file can read that text.""",
    check=check,
    breaks=Capability.NOTHING,
    prominence=Prominence.SHARED_LINE,
)
