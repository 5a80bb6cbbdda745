"""Says what the user can do with a build and what to do next. It claims no more than was seen."""

from collections.abc import Iterator, Sequence

from ...parsers.model import Format, Level
from ...parsers.sentences import join
from ..model import kernels
from ..model.image import DeviceImage, Groups
from ..model.report import Severity, SourcesReport
from ..policy.outcome import GradedSymptom
from ..rules.symptom import Capability
from ..wording import counted, listed, percent
from . import next_steps

_Copies = Sequence[tuple[DeviceImage, Groups]]
_MACHINE_CODE = (Format.CUBIN, Format.AMDGCN, Format.ZEBIN, Format.CPU_ELF)
_NEEDS = {
    Capability.PROFILE: Level.LINE_DIRECTIVES,
    Capability.BREAKPOINTS: Level.LINE_DIRECTIVES,
    Capability.VARIABLES: Level.FULL,
}
_VERBS = {
    Capability.PROFILE: "profile by line",
    Capability.BREAKPOINTS: "set breakpoints",
    Capability.VARIABLES: "read variables",
}


def capabilities(
    code: Sequence[DeviceImage], symptoms: Sequence[GradedSymptom], sources: SourcesReport | None, is_gate: bool
) -> tuple[str, ...]:
    """Return the closing paragraph of a report, if any. `code` holds the user's images whose level is known."""
    noun, copies = kernels.counted_copies(code)
    if not copies:
        return ()
    best = max(group.level for _, groups in copies for group in groups)
    verbs = {use: _VERBS[use] for use, least in _NEEDS.items() if best >= least}
    share = _readable_share(copies) if best is Level.FULL else 1.0
    if share is None:
        del verbs[Capability.VARIABLES]
    elif share < 1:
        verbs[Capability.VARIABLES] = f"read {percent(share)} of the variables"
    sentences = list(_uses(verbs, noun, copies, symptoms))
    if share is None:
        sentences.append("To count the variables that can be read, add --deep.")
    if sources and sources.own.missing:
        sentences.append(f"A debugger will not find {counted(sources.own.missing, 'source file')}.")
    if best is Level.FULL:
        sentences += next_steps.outside_the_device_code(code, is_gate)
    elif not is_gate and not any(map(_comes_first, symptoms)):
        sentences += next_steps.to_higher_levels(code, best)
    return (join(" ", sentences),) if sentences else ()


def _uses(verbs: dict[Capability, str], noun: str, copies: _Copies, symptoms: Sequence[GradedSymptom]) -> Iterator[str]:
    """Yield the sentences that say in which kernels each capability works, and which findings limit it."""
    by_extent: dict[str | None, list[Capability]] = {}
    for use in verbs:
        by_extent.setdefault(_extent(use, noun, copies, symptoms), []).append(use)
    is_final = any(image.format in _MACHINE_CODE for image, _ in copies)
    for extent, uses in sorted(by_extent.items(), key=lambda item: item[0] is None):
        if extent is None:
            words = f"do not expect to {listed((_VERBS[use] for use in uses), joint='or')}"
        else:
            conditions = (extent, "" if is_final else "if later steps keep the debug info")
            words = join(", ", filter(None, (*conditions, f"you can {listed(verbs[use] for use in uses)}")))
        causes = listed(graded.rule.id for graded in symptoms if any(use in _broken_by(graded) for use in uses))
        yield words[0].upper() + words[1:] + (f": see {causes}." if causes else ".")


def _extent(use: Capability, noun: str, copies: _Copies, symptoms: Sequence[GradedSymptom]) -> str | None:
    """Return a phrase for the kernels in which `use` works. It is empty for all of them, and None for none."""
    breaking = [graded.symptom for graded in symptoms if use in _broken_by(graded)]
    broken_by_image: dict[str, set[str]] = {}
    for symptom in breaking:
        if symptom.image:
            groups = symptom.groups or symptom.image.user_groups
            broken_by_image.setdefault(symptom.image.id, set()).update(name for g in groups for name in g.names)
    working, failing = [], []
    for image, groups in copies:
        names = broken_by_image.get(image.id, set())
        for group in groups:
            if not group.level >= _NEEDS[use]:
                failing.append((image, (group,)))
            elif names.isdisjoint(group.names):
                working.append((image, (group,)))
            else:
                failing.append((image, (group._replace(names=tuple(names.intersection(group.names))),)))
                working.append((image, (group._replace(names=tuple(set(group.names) - names)),)))
    if not failing:
        return "with exceptions" if breaking else ""
    somewhere, lacking = kernels.distinct(working), kernels.distinct(failing)
    if not somewhere:
        return None
    if somewhere & lacking:
        return "in only some of the copies"
    return f"in {len(somewhere):,} of {counted(len(somewhere | lacking), noun)}"


def _comes_first(graded: GradedSymptom) -> bool:
    """Return whether the symptom has a fix that the user should make before asking for a higher level."""
    return bool(graded.symptom.expected.at_least or (graded.severity is not Severity.NOTE and _broken_by(graded)))


def _broken_by(graded: GradedSymptom) -> Capability:
    return graded.rule.breaks if graded.symptom.breaks is None else graded.symptom.breaks


def _readable_share(copies: _Copies) -> float | None:
    """Return the share of the variables that have a location, or None if those of some image were not counted."""
    total = located = 0
    for image, _ in copies:
        names = [name for group in image.user_groups if group.level is Level.FULL for name in group.names]
        statistics = image.details.statistics
        if names and statistics is None:
            return None
        for counts in filter(None, (statistics[name].variables for name in names) if statistics else ()):
            total += counts.parameters + counts.locals
            located += counts.located_parameters + counts.located_locals
    return located / total if total else 1.0
