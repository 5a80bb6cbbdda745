from collections.abc import Iterator
from typing import NamedTuple

from ...parsers.model import Level, UnreachableReason
from ...parsers.sentences import sentence
from ..model.image import DeviceImage
from ..model.report import Severity
from ..toolchains import toolchain_of
from ..toolchains.advice import Advice
from ._mixed_levels import to_match
from .rule import Hit, Rule, Subject, Topic, Use


class _Case(NamedTuple):
    lacks: str  # reads on from "has source lines that"
    seen: str
    cause: str
    hinders: Use


_STILL_READ = "nvdisasm and profilers still read them"
# A missing .dwo has a rule of its own.
_CASES = {
    UnreachableReason.NO_UNIT: _Case(
        "no debugger or symbolizer finds",
        "no unit points to the lines; only a dump of the table shows them, such as llvm-dwarfdump --debug-line",
        "line directives make a line table without a unit, and gdb comes to lines only through one",
        Use.ALL,
    ),
    UnreachableReason.BESIDE_UNITS: _Case(
        "cuda-gdb does not find",
        f"these have lines without a unit, and other code has one; {_STILL_READ}",
        "once one source of a device link has full debug info, cuda-gdb ignores those that have lines alone",
        Use.DEBUGGER,
    ),
    UnreachableReason.UNIT_WITHOUT_RANGE: _Case(
        "cuda-gdb does not find",
        f"the unit has no address range and describes no function; {_STILL_READ}",
        "the compiler left the range out of the unit, and a debugger looks for lines through it",
        Use.DEBUGGER,
    ),
    UnreachableReason.OUTSIDE_UNIT_RANGE: _Case(
        "a backtrace does not show",
        f"the unit has no address range and describes only other functions; breakpoints work, and {_STILL_READ}",
        "the compiler left the range out of the unit, and a debugger goes from an address to a line through it",
        Use.NOTHING,
    ),
}


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.lined_code:
        if not (hidden := [group for group in image.user_groups if group.unreachable]):
            continue
        for reason, case in _CASES.items():
            if groups := tuple(group for group in hidden if group.unreachable is reason):
                message = f"{{functions}} {{has}} source lines that {case.lacks}"
                seen = sentence("in {}, {}", subject.name_of(image, groups), case.seen)
                yield Hit(
                    image,
                    message,
                    seen,
                    _advice(image, reason, subject),
                    groups,
                    hinders=case.hinders,
                )


def _advice(image: DeviceImage, reason: UnreachableReason, subject: Subject) -> Advice:
    cause = _CASES[reason].cause
    if reason is UnreachableReason.NO_UNIT:
        return toolchain_of(image).to_give_lines_a_unit().because(cause)._replace(raises_to=Level.LINE_TABLES)
    return to_match(image, Level.FULL, cause, subject)


RULE = Rule(
    "lines-unreachable",
    Severity.WARNING,
    Topic.OTHER,
    "The source lines are in the image, and a debugger does not find them.",
    """The level is right, so `--require lines` passes, and the finding stays a warning. Add
    `--fail-on lines-unreachable` where the lines are meant for a debugger. It fires for:

    - An AMD code object or CPU code at `line-directives`. gdb, llvm-symbolizer and addr2line find no line.
    - Functions at `line-directives` in a cubin in which other code has a unit. cuda-gdb knows neither their file nor
      their line; nvdisasm and profilers do.
    - A unit at `line-tables` without an address range. If it describes no function, cuda-gdb sets no breakpoint.
      Otherwise breakpoints work, and a backtrace has no line in the functions that it leaves out.""",
    check,
    names_functions=True,
)
