"""Finds images whose kernels have different levels."""

from collections.abc import Iterator

from ..model.image import count_by_level
from ..model.report import Severity
from ..model.selection import possible_sources
from ..wording import counted
from ._mixed_levels import comparable_kernels, goal_to_match, usual_level
from .program import Program
from .rule import Rule
from .symptom import Capability, Claim, Counted, Fault, Symptom


def check(program: Program) -> Iterator[Symptom]:
    """Yield a symptom for each level that differs from the usual one of its image."""
    for image in program.code_with_lines:
        kernels = comparable_kernels(image)
        if len(kernels) < 2 or len(counts := count_by_level(kernels)) < 2:
            continue
        sources = [(group.level, source) for group in kernels for source in possible_sources(image, group)]
        are_all_known = counts.keys() == {level for level, _ in sources}
        usual = usual_level(counts, sources if are_all_known else (), program.goal)
        for level in counts:
            if level is not usual:
                yield Symptom(
                    image=image,
                    fault=Fault.ODD_KERNELS,
                    claim=Claim(Counted.FUNCTIONS, "is", f"at {level}, beside others at {usual} in the same image"),
                    seen=f"{level}, beside {counted(counts[usual], 'kernel')} at {usual}",
                    groups=tuple(group for group in kernels if group.level is level),
                    expected=goal_to_match(level, usual),
                )


RULE = Rule(
    id="mixed-kernels",
    severity=Severity.WARNING,
    summary="The kernels of one image have different levels.",
    explanation="""A device link (`-rdc`, `-fgpu-rdc`, OpenMP, `spirv-link`) joins several units into one image, and
    each keeps the level that it was compiled with. A debug option at the link is neither needed nor enough. When two
    units instantiate one template, the link keeps one copy, which may be the one without debug info.

    The finding names the kernels that break the policy. Without a policy, it names those whose sources are in the
    minority. Give every unit the same option.""",
    check=check,
    breaks=Capability.NOTHING,
    about_level=True,
    names_functions=True,
)
