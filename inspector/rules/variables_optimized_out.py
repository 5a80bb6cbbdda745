from collections.abc import Iterator

from ...parsers.model import Level, VariableCounts
from ..model.fix import Goal
from ..model.image import DeviceImage, user_level, variables_in
from ..model.report import Severity
from .program import Program
from .rule import NEEDS_DEEP, Rule
from .symptom import Capability, Claim, Counted, Fault, Symptom


def check(program: Program) -> Iterator[Symptom]:
    for image in program.code_with_lines:
        total, located, _, _ = variables_in([image]) or VariableCounts()
        if 2 * located < total:
            yield Symptom(
                image=image,
                fault=Fault.VARIABLES_OPTIMIZED_OUT,
                claim=Claim(Counted.TARGETS, "has", "full debug info, but most parameters are optimised out"),
                seen=f"{located:,} of {total:,} parameters have a location",
                groups=tuple(group for group in image.kernel_groups if group.level is Level.FULL),
                expected=Goal(at_least=Level.FULL),
            )


def _locations_are_unknown(image: DeviceImage, program: Program) -> str | None:
    if user_level(image.content) is not Level.FULL:
        return None
    if not program.deep:
        return NEEDS_DEEP
    is_counted = any(detail.variables for detail in (image.details.by_function or {}).values())
    return None if is_counted else "its variables get their locations in a later step"


RULE = Rule(
    id="variables-optimized-out",
    severity=Severity.NOTE,
    summary="The level is `full`, but most parameters have no location. Needs `--deep`.",
    explanation="""The debugger will know the variables and print `<optimized out>`. Any optimisation does this, `-Og`
    included. `--deep --functions` shows the counts for each function, and `--deep --kernel NAME` names the variables
    that are gone. An undefined value, an empty expression and an empty list are no location.""",
    check=check,
    breaks=Capability.NOTHING,
    undecided_reason=_locations_are_unknown,
)
