"""What the user can do with a build, what they cannot, and what was not checked. It claims no more than was seen."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...parsers.model import Format, Level
from ..model import kernels
from ..model.image import DeviceImage, Groups, variables_in
from ..model.report import SourcesReport
from ..policy.outcome import GradedSymptom
from ..rules.symptom import Capability
from ..wording import counted, listed, percent

_MACHINE_CODE = (Format.CUBIN, Format.AMDGCN, Format.ZEBIN, Format.CPU_ELF)
_NEEDS = {
    Capability.PROFILE: Level.LINE_DIRECTIVES,
    Capability.BREAKPOINTS: Level.LINE_DIRECTIVES,
    Capability.VARIABLES: Level.FULL,
}
_VERBS = {
    Capability.PROFILE: "profile by line",
    Capability.BREAKPOINTS: "set line breakpoints",
    Capability.VARIABLES: "read variables",
}


class Checked(NamedTuple):
    """The checks that run only when asked for."""

    deep: bool = False
    sources: SourcesReport | None = None


def capabilities(code: Sequence[DeviceImage], symptoms: Sequence[GradedSymptom], checked: Checked) -> tuple[str, ...]:
    """`code` holds the user's images whose level is known."""
    noun, copies = kernels.counted_copies(code)
    levels = kernels.by_level(copies)
    if not levels:
        return ()
    described = [image for image, groups in copies if any(group.level is Level.FULL for group in groups)]
    may_lack_variables = not checked.deep and any(image.optimized is not False for image in described)
    possible = [use for use, least in _NEEDS.items() if max(levels) >= least]
    verbs = _VERBS | {Capability.VARIABLES: _reading_variables(described)}
    by_extent: dict[str | None, list[str]] = {}
    for use in possible:
        if use is not Capability.VARIABLES or not may_lack_variables:
            by_extent.setdefault(_extent(use, noun, copies, symptoms), []).append(verbs[use])
    doubtful = by_extent.pop(None, [])
    is_final = any(image.format in _MACHINE_CODE for image in code)
    sentences = [_can(uses, extent, is_final) for extent, uses in by_extent.items()]
    if doubtful:
        sentences.append(f"Do not expect to {listed(doubtful, joint='or')}.")
    if causes := [graded.rule.id for graded in symptoms if any(use in _broken_by(graded) for use in possible)]:
        sentences[-1] = f"{sentences[-1].removesuffix('.')}: see {listed(causes)}."
    if impossible := [verb for use, verb in _VERBS.items() if use not in possible]:
        sentences.append(f"You cannot {listed(impossible, joint='or')}.")
    if not possible and not any(graded.symptom.expected.at_least for graded in symptoms):
        sentences.append("To be told the fix, add --require lines or --require full.")
    if checked.sources and (missing := checked.sources.own.missing):
        sentences.append(f"A debugger will not find {counted(missing, 'source file')}.")
    if may_lack_variables:
        sentences.append("Optimisation may have removed variables: --deep counts those that can be read.")
    if possible and (unchecked := list(_unchecked(checked, bool(described) and not may_lack_variables))):
        sentences.append(f"Not checked: {listed(unchecked)}.")
    return tuple(sentences)


def _can(uses: Sequence[str], extent: str | None, is_final: bool) -> str:
    conditions = (extent, "" if is_final else "if later steps keep the debug info")
    sentence = ", ".join(filter(None, (*conditions, f"you can {listed(uses)}.")))
    return sentence[0].upper() + sentence[1:]


def _extent(
    use: Capability, noun: str, copies: list[tuple[DeviceImage, Groups]], symptoms: Sequence[GradedSymptom]
) -> str | None:
    """Where it can be done: "" for everywhere, or None if findings put all of it in doubt."""
    breaking = [graded.symptom for graded in symptoms if use in _broken_by(graded)]
    broken: dict[str, set[str]] = {}  # by image id
    for symptom in breaking:
        if symptom.image:
            groups = symptom.groups or symptom.image.user_groups
            broken.setdefault(symptom.image.id, set()).update(name for group in groups for name in group.names)
    served, unserved = [], []
    for image, groups in copies:
        names = broken.get(image.id, set())
        for group in groups:
            if not group.level >= _NEEDS[use]:
                unserved.append((image, (group,)))
            elif names.isdisjoint(group.names):
                served.append((image, (group,)))
            else:
                unserved.append((image, (group._replace(names=tuple(names.intersection(group.names))),)))
                served.append((image, (group._replace(names=tuple(set(group.names) - names)),)))
    if not unserved:
        return "with exceptions" if breaking else ""
    somewhere, lacking = kernels.distinct(served), kernels.distinct(unserved)
    if not somewhere:
        return None
    if somewhere & lacking:
        return "in some images only"
    return f"in {len(somewhere):,} of {counted(len(somewhere | lacking), noun)}"


def _broken_by(graded: GradedSymptom) -> Capability:
    return graded.rule.breaks if graded.symptom.breaks is None else graded.symptom.breaks


def _reading_variables(images: Sequence[DeviceImage]) -> str:
    found = variables_in(images)
    total = found.parameters + found.locals if found else 0
    located = found.located_parameters + found.located_locals if found else 0
    return f"read {percent(located / total)} of the variables" if located < total else _VERBS[Capability.VARIABLES]


def _unchecked(checked: Checked, has_variables: bool) -> Iterator[str]:
    if has_variables and not checked.deep:
        yield "the variables' locations (--deep)"
    if not checked.sources:
        yield "the source files (--sources)"
