"""Finds images whose `.dwo` files are missing."""

from collections.abc import Iterator

from ...parsers.model import Level
from ...parsers.sentences import FilePath, sentence
from ..model.fix import Goal
from ..model.report import Severity
from ..wording import listed
from .program import Program
from .rule import Rule
from .symptom import Capability, Claim, Counted, Fault, Symptom

_CLAIM = Claim(Counted.TARGETS, "has", "the variables in a file that is missing, so gdb loses the lines as well")


def check(program: Program) -> Iterator[Symptom]:
    """Yield a symptom for each image with a skeleton unit whose split unit was not found."""
    for image in program.code:
        if missing := listed(map(FilePath, image.content.missing_dwo)):
            yield Symptom(
                image=image,
                fault=Fault.DWO_MISSING,
                claim=_CLAIM,
                seen=sentence("it needs {}, which is missing or from another build", missing),
                groups=tuple(group for group in image.judged_groups if group.level is Level.LINE_TABLES),
                expected=Goal(at_least=Level.FULL),
            )


RULE = Rule(
    id="split-dwarf-missing",
    severity=Severity.WARNING,
    summary="A device unit's `.dwo` file cannot be found, so gdb has neither its variables nor its lines.",
    explanation="""With `-gsplit-dwarf` the image keeps its lines and a skeleton unit, and the rest goes to a `.dwo`
    file. That file counts if it is at its recorded path or beside the input, and its id matches. Without it the level
    is `line-tables`, and only tools such as llvm-symbolizer still find the lines: gdb discards the whole unit, so that
    no breakpoint can be set.""",
    check=check,
    breaks=Capability.DEBUGGER,
    about_level=True,
    explains_loss=True,
)
