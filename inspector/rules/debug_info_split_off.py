"""Finds images whose debug info was moved to another file."""

from collections.abc import Iterator

from ...parsers.model import Level
from ...parsers.sentences import FilePath
from ..model.fix import Goal
from ..model.image import user_level
from ..model.report import Severity
from .program import Program
from .rule import Rule
from .symptom import Capability, Claim, Counted, Fault, Symptom


def check(program: Program) -> Iterator[Symptom]:
    """Yield a symptom for each image that has no debug info and refers to a debug file."""
    for image in program.code:
        if (companion := image.content.companion) and user_level(image.content) is Level.NONE:
            yield Symptom(
                image=image,
                fault=Fault.SPLIT_OFF,
                claim=Claim(Counted.IMAGES, "has", "the debug info in another file"),
                seen="it names " + FilePath(companion.name) if companion.name else "it has the id of a debug file",
                groups=image.judged_groups,
                expected=Goal(at_least=Level.FULL),
            )


RULE = Rule(
    id="debug-info-split-off",
    severity=Severity.NOTE,
    summary="An image's debug info was moved to a file of its own.",
    explanation="""The level is that of the shader or code object, which is what ships. A debugger needs the other
    file too.""",
    check=check,
    breaks=Capability.NOTHING,
    about_level=True,
    explains_loss=True,
)
