from collections.abc import Iterator

from ...parsers.model import Level
from ...parsers.sentences import FilePath, sentence
from ..model.report import Severity
from ..toolchains import toolchain_of
from ..wording import listed
from .rule import Hit, Rule, Subject, Topic, Use


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.code:
        if not (missing := image.content.missing_dwo):
            continue
        groups = tuple(group for group in image.judged_groups if group.level is Level.LINE_TABLES)
        given = toolchain_of(image).why_split()._replace(raises_to=Level.FULL, mends_loss=True)
        seen = sentence(
            "{} names {}; no file with its id is there or beside the input",
            subject.name_of(image),
            listed(map(FilePath, missing)),
        )
        message = "the file with the variables of {targets} is missing, so gdb loses the lines as well"
        yield Hit(image, message, seen, given, groups)


RULE = Rule(
    "split-dwarf-missing",
    Severity.WARNING,
    Topic.LOSS,
    "A device unit's `.dwo` file cannot be found, so gdb has neither its variables nor its lines.",
    """With `-gsplit-dwarf` the image keeps its lines and a skeleton unit, and the rest goes to a `.dwo` file. That
    file counts if it is at its recorded path or beside the input, and its id matches. Without it the level is
    `line-tables`, and only tools such as llvm-symbolizer still find the lines: gdb discards the whole unit, so that no
    breakpoint can be set.""",
    check,
    hinders=Use.DEBUGGER,
)
