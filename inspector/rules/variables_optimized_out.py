"""Finds kernels that have full debug info, and whose parameters a debugger still cannot print."""

from collections.abc import Iterator, Sequence

from ...parsers.model import FunctionGroup, Level, ParameterCounts
from ..model.fix import Goal
from ..model.image import DeviceImage, named_in, user_level
from ..model.image_details import FunctionDetail
from ..model.report import Severity
from .program import Program
from .rule import Reading, Rule
from .symptom import Capability, Claim, Counted, Fault, Symptom

_CLAIM = Claim(Counted.FUNCTIONS, "has", "full debug info, but most parameters are optimised out")
_MILD_CLAIM = Claim(Counted.FUNCTIONS, "has", "full debug info, but some parameters are optimised out")


def check(program: Program) -> Iterator[Symptom]:
    """Yield a symptom for each image with kernels that have lost most of their parameters, and one for some."""
    for image in program.code_with_lines:
        if not (statistics := image.details.statistics):
            continue
        described = [group for group in image.judged_groups if group.level is Level.FULL]
        counts = {name: _parameters(statistics[name]) for group in described for name in group.names}
        lost = {name: count for name, count in counts.items() if 2 * count.located < count.total}
        if lost:
            yield _symptom(image, described, lost)
        own = ((name, statistics[name].own_parameters) for name in counts if name not in lost)
        partly_lost = {name: count for name, count in own if count and count.located < count.total}
        if partly_lost and image.optimized is not False:
            symptom = _symptom(image, described, partly_lost)
            yield symptom._replace(claim=_MILD_CLAIM, breaks=Capability.NOTHING, advice_for=Level.FULL)


def _symptom(image: DeviceImage, groups: Sequence[FunctionGroup], lost: dict[str, ParameterCounts]) -> Symptom:
    total, located = map(sum, zip(*lost.values(), strict=True))
    return Symptom(
        image=image,
        fault=Fault.VARIABLES_OPTIMIZED_OUT,
        claim=_CLAIM,
        seen=f"{located:,} of {total:,} parameters can be read",
        groups=named_in(groups, lost),
        expected=Goal(at_least=Level.FULL),
    )


def _parameters(detail: FunctionDetail) -> ParameterCounts:
    """Return the function's own parameters, or if it has none, those of the calls that were inlined into it."""
    if detail.own_parameters and detail.own_parameters.total:
        return detail.own_parameters
    found = detail.variables
    return ParameterCounts(found.parameters, found.located_parameters) if found else ParameterCounts()


def _locations_are_unknown(image: DeviceImage, program: Program) -> str | None:
    if user_level(image.content) is not Level.FULL:
        return None
    is_counted = any(detail.variables for detail in (image.details.statistics or {}).values())
    return None if is_counted else "its variables get their locations in a later step"


RULE = Rule(
    id="variables-optimized-out",
    severity=Severity.NOTE,
    summary="The level is `full`, but most of a kernel's parameters have no location.",
    explanation="""The debugger will know the variables and print `<optimized out>`. Any optimisation does this, `-Og`
    included. A kernel is judged by its own parameters, and by those of its inlined calls only if it has none. An
    undefined value, an empty expression and an empty list do not count as locations.

    Under `--require full`, optimised code gets a note if any of a kernel's own parameters has no location. `--fail-on`
    still fails only if most have none.

    `--deep --functions` shows the counts for each function, and `--deep --kernel NAME` names the variables that are
    gone.""",
    check=check,
    breaks=Capability.VARIABLES,
    needs=Reading.DEEP,
    undecided_reason=_locations_are_unknown,
    names_functions=True,
)
