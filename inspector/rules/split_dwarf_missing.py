from collections.abc import Iterator

from ...parsers.model import Level
from ..model.report import Severity
from ..toolchains import toolchain_of
from ..wording import listed
from .rule import Hit, Rule, Subject, Topic, Use


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.code:
        if not (missing := image.content.missing_dwo):
            continue
        groups = tuple(group for group in image.leading_groups if group.level is Level.LINE_TABLES)
        given = toolchain_of(image).why_split()
        seen = f"{subject.name_of(image)} names {listed(missing)}; no file with its id is there or beside the input"
        yield Hit(image, "{targets} {has} lines, but the file with the variables is missing", seen, given, groups)


RULE = Rule(
    "split-dwarf-missing",
    Severity.WARNING,
    Topic.LOSS,
    "The variables of a device unit are in a `.dwo` file that cannot be found.",
    """With `-gsplit-dwarf` the image keeps its lines and a skeleton unit, and the rest goes to a `.dwo` file. That
    file counts if it is at its recorded path or beside the input, and its id matches. Without it the level is
    `line-tables`.""",
    check,
    hinders=Use.DEBUGGER,
)
