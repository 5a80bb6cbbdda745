"""Finds source lines that are in an image, and that a debugger does not find."""

from collections.abc import Iterator
from typing import NamedTuple

from ...parsers.model import Level, UnreachableReason
from ..model.fix import Goal
from ..model.report import Severity
from .program import Program
from .rule import Rule
from .symptom import Capability, Claim, Counted, Fault, Symptom


class _Case(NamedTuple):
    """How the rule reports one reason for which a debugger misses lines."""

    fault: Fault
    consequence: str  # This continues the words "has source lines that".
    seen: str
    breaks: Capability


_STILL_READ = "nvdisasm and profilers still read them"
# A missing .dwo has a rule of its own.
_CASES = {
    UnreachableReason.NO_UNIT: _Case(
        Fault.LINES_WITHOUT_UNIT,
        "no debugger or symbolizer finds",
        "no compile unit points to the lines; only a dump of the table shows them, such as llvm-dwarfdump --debug-line",
        Capability.ALL,
    ),
    UnreachableReason.BESIDE_UNITS: _Case(
        Fault.LINES_BESIDE_UNITS,
        "cuda-gdb does not find",
        f"these have lines without a compile unit, and other code has one; {_STILL_READ}",
        Capability.DEBUGGER,
    ),
    UnreachableReason.UNIT_WITHOUT_RANGE: _Case(
        Fault.UNIT_WITHOUT_RANGE,
        "cuda-gdb does not find",
        f"the compile unit has no address range and describes no function; {_STILL_READ}",
        Capability.DEBUGGER,
    ),
    UnreachableReason.OUTSIDE_UNIT_RANGE: _Case(
        Fault.UNIT_WITHOUT_RANGE,
        "a backtrace does not show",
        f"the compile unit has no address range and describes other functions; breakpoints work, and {_STILL_READ}",
        Capability.NOTHING,
    ),
}


def check(program: Program) -> Iterator[Symptom]:
    """Yield a symptom for each reason for which a debugger misses the lines of an image's functions."""
    for image in program.code_with_lines:
        if not (hidden := [group for group in image.user_groups if group.unreachable]):
            continue
        for reason, case in _CASES.items():
            if groups := tuple(group for group in hidden if group.unreachable is reason):
                yield Symptom(
                    image=image,
                    fault=case.fault,
                    claim=Claim(Counted.FUNCTIONS, "has", f"source lines that {case.consequence}"),
                    seen=case.seen,
                    groups=groups,
                    expected=Goal(at_least=Level.LINE_TABLES if reason is UnreachableReason.NO_UNIT else None),
                    breaks=case.breaks,
                )


RULE = Rule(
    id="lines-unreachable",
    severity=Severity.WARNING,
    summary="The source lines are in the image, and a debugger does not find them.",
    explanation="""The level is right, so `--require lines` passes, and the finding stays a warning. Add
    `--fail-on lines-unreachable` where the lines are meant for a debugger. It fires for:

    - An AMD code object or CPU code at `line-directives`. gdb, llvm-symbolizer and addr2line find no line.
    - Functions at `line-directives` in a cubin in which other code has a unit. cuda-gdb knows neither their file nor
      their line; nvdisasm and profilers do.
    - A unit at `line-tables` without an address range. If it describes no function, cuda-gdb sets no breakpoint.
      Otherwise breakpoints work, and a backtrace has no line in the functions that it leaves out.""",
    check=check,
    breaks=Capability.ALL,
    names_functions=True,
)
