"""Turns explained symptoms into the records of a report: one diagnosis for each fix, and its findings.

A diagnosis is what people read. A finding is the part of a diagnosis that one rule saw in one file.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from operator import itemgetter
from typing import NamedTuple, Protocol, TypeVar

from ...parsers.model import Level
from ...parsers.sentences import join, sentence
from ..model.fix import Fix
from ..model.report import Diagnosis, Finding, Prominence, Severity, SuggestedExemption
from ..policy.outcome import GradedSymptom
from ..rules.symptom import Fault
from .causes import ExplainedSymptom, explain
from .evidence import evidence, member_path, unfolded_evidence, with_the_rest_counted
from .headlines import diagnosis_headline, headline

_Item = TypeVar("_Item")
_MOST_CAUSES, _FEW_KERNELS = 3, 5
_PROMINENCES = list(Prominence)


class BuildAdvisor(Protocol):
    """What `-p` adds to a diagnosis."""

    def checked_against_commands(self, item: ExplainedSymptom) -> ExplainedSymptom:
        """Return the symptom with another cause and fix, if its compile commands show that those are out of date."""

    def as_build_edit(self, fix: Fix, symptoms: Sequence[GradedSymptom]) -> Fix:
        """Return the fix in the terms of the build system that compiled the code with these symptoms."""

    def compare_flags(self, symptoms: Sequence[GradedSymptom]) -> list[str]:
        """Return lines of evidence that say how the commands of this code differ from the others."""


class Diagnosed(NamedTuple):
    """All that the symptoms of one audit come to."""

    diagnoses: tuple[Diagnosis, ...]
    findings: dict[str, tuple[Finding, ...]]
    """The findings of each file, by its path."""


class Diagnoser:
    """Writes the diagnoses and findings of one report."""

    def __init__(
        self,
        *,
        names_files: bool,
        is_blocked: bool,
        advisor: BuildAdvisor | None,
        verbose: bool = False,
        uses_pyproject: bool = False,
    ) -> None:
        self._names_files = names_files
        self._is_blocked = is_blocked  # The gate failed or is undecided, so an exemption may be wanted.
        self._advisor = advisor
        self._verbose = verbose
        self._uses_pyproject = uses_pyproject

    def diagnose(self, symptoms: Sequence[GradedSymptom]) -> Diagnosed:
        """Return the diagnoses, the most severe first, and the findings that make them up."""
        explained = explain(symptoms)
        if self._advisor:
            explained = map(self._advisor.checked_against_commands, explained)
        groups = _with_one_edit_for_all(_grouped(sorted(explained, key=_rank), _diagnosis_key))
        groups.sort(key=lambda group: _order(group[0].graded, _prominence(group)))
        diagnoses: list[Diagnosis] = []
        findings: dict[str, list[tuple[object, Finding]]] = {}
        for number, group in enumerate(groups, 1):
            diagnoses.append(self._diagnosis(f"D{number}", group))
            fixes = {_diagnosis_key(item): item.fix for item in reversed(group)}
            for alike in _grouped(group, _finding_key):
                first = alike[0].graded
                finding = self._finding(diagnoses[-1].id, fixes[_diagnosis_key(alike[0])], alike)
                findings.setdefault(first.program.path, []).append(((first.exempt is not None, first.rank), finding))
        return Diagnosed(tuple(diagnoses), {path: _in_order(found) for path, found in findings.items()})

    def _diagnosis(self, diagnosis_id: str, group: Sequence[ExplainedSymptom]) -> Diagnosis:
        """Return the diagnosis for symptoms that share a fix. The most important of them comes first."""
        symptoms, lead = [item.graded for item in group], group[0].graded
        leading = [item for item in symptoms if item.rank == lead.rank]
        # Notes that merely go away with an error or a warning add nothing to its evidence or its cause.
        main = [item for item in group if lead.severity is Severity.NOTE or not _is_a_side_effect(item)]
        roots = _without_general_causes([item for item in main if item.is_root] or main)
        fix, seen = self._with_build(_shared_fix(group), [item.graded for item in roots], self._names_files)
        untold = _untold_contents(symptoms, [item.graded for item in roots])
        asked_about = (item for item in untold if item.severity is not Severity.NOTE)
        seen += map(headline, _grouped(asked_about, lambda item: item.rule.id))
        if self._verbose:
            seen = self._all_evidence(symptoms, [item.graded for item in roots])
        message, names_the_kernel = diagnosis_headline(leading, self._names_files)
        rules = tuple(dict.fromkeys(item.rule.id for item in symptoms))
        main_rules = {item.graded.rule.id for item in main}
        prominence = _prominence(group)
        is_inventory = prominence is Prominence.SHARED_LINE
        routine = symptoms if is_inventory else [i for i in untold if i.rule.id not in main_rules and not i.exempt]
        return Diagnosis(
            id=diagnosis_id,
            severity=lead.severity,
            rules=rules,
            message=message,
            seen=tuple(seen),
            cause=join("; elsewhere, ", _causes(roots)[: None if self._verbose else _MOST_CAUSES]),
            fix=fix,
            images=_image_ids(symptoms),
            kernels=_function_names(leading),
            exempt=lead.exempt,
            suggested_exemption=self._exemption(group[0].fix, symptoms),
            side_effects=tuple(rule for rule in rules if rule not in main_rules),
            contents=tuple(dict.fromkeys(item.symptom.claim.rest for item in routine)),
            lists_kernels=not names_the_kernel
            and ((self._verbose and _is_about_functions(lead)) or _are_worth_listing(leading)),
            prominence=prominence,
        )

    def _finding(self, diagnosis_id: str, general_fix: Fix, alike: Sequence[ExplainedSymptom]) -> Finding:
        symptoms, first = [item.graded for item in alike], alike[0].graded
        fix, seen = self._with_build(general_fix, symptoms, names_files=False)
        is_prebuilt = any(item.symptom.image and item.symptom.image.is_prebuilt for item in symptoms)
        adding_is_enough = not (fix.compile.mentioned or is_prebuilt)
        return Finding(
            rule=first.rule.id,
            severity=first.severity,
            message=headline(symptoms),
            seen=with_the_rest_counted(seen),
            cause=alike[0].cause,
            fix=fix.text,
            flags=tuple(word for option in fix.compile.add for word in option.split() if adding_is_enough),
            images=_image_ids(symptoms),
            kernels=_function_names(symptoms),
            diagnosis=diagnosis_id,
            exempt=first.exempt,
            members=tuple(dict.fromkeys(member_path(item.members) for item in symptoms if item.members)),
            suggested_exemption=self._exemption(general_fix, symptoms),
        )

    def _with_build(self, fix: Fix, symptoms: list[GradedSymptom], names_files: bool) -> tuple[Fix, list[str]]:
        """Return the fix and the evidence for these symptoms, in the terms of their build where that is known."""
        is_about_flags = (fix.compile.add or fix.compile.remove) and symptoms[0].rule.prominence is Prominence.FULL
        if not self._advisor or not (is_about_flags or symptoms[0].severity is Severity.ERROR):
            return fix, evidence(symptoms, names_files)
        # The flags of a command say more than the level that they led to, but not more than a loss that was seen.
        flags = self._advisor.compare_flags(symptoms)
        rest = [item for item in symptoms if not (_shows_only_a_level(item) and _has_commands(item))]
        return self._advisor.as_build_edit(fix, symptoms), [*evidence(rest, names_files), *flags]

    def _all_evidence(self, symptoms: Sequence[GradedSymptom], roots: Sequence[GradedSymptom]) -> list[str]:
        """Return all that each rule saw. Where several rules share the diagnosis, each line names its rule."""
        by_rule = _grouped(symptoms, lambda item: item.rule.id)
        lines = [
            sentence("[{}] {}", alike[0].rule.id, line) if len(by_rule) > 1 else line
            for alike in by_rule
            for line in unfolded_evidence(alike, self._names_files)
        ]
        return lines + (self._advisor.compare_flags(roots) if self._advisor else [])

    def _exemption(self, fix: Fix, symptoms: Iterable[GradedSymptom]) -> SuggestedExemption | None:
        if not (self._is_blocked and fix.exempt_by):
            return None
        from .suggested_exemption import suggested_exemption

        entry = suggested_exemption(symptoms, fix.exempt_by)
        return entry._replace(is_for_pyproject=self._uses_pyproject) if entry else None


def _diagnosis_key(item: ExplainedSymptom) -> Hashable:
    """Return what two symptoms must share to be told together: their edit, or without one, their cause."""
    # Other people's code has the same ways out whatever is wrong. Only the last one, a rebuild, tells faults apart.
    fix = item.fix.alternatives[-1] if item.graded.supplier and item.fix.alternatives else item.fix
    edit = (fix.compile.add, fix.compile.mentioned, fix.link.add, fix.link.mentioned, *fix.environment, fix.steps)
    if not any(edit):
        return item.graded.exempt, item.graded.supplier, item.cause
    return item.graded.exempt, item.graded.supplier, edit, fix.paste, fix.command_name, fix.exempt_by


def _with_one_edit_for_all(groups: list[list[ExplainedSymptom]]) -> list[list[ExplainedSymptom]]:
    """Join each group whose fix adds options to an equally severe one whose fix puts them in the place of others."""

    def apart_from_removals(item: ExplainedSymptom) -> Hashable:
        only_adding = item.fix._replace(compile=item.fix.compile._replace(remove=()))
        return item.graded.severity, _diagnosis_key(item._replace(fix=only_adding))

    replacing = {apart_from_removals(group[0]): group for group in groups if group[0].fix.compile.mentioned}
    kept = []
    for group in groups:
        edit, other = group[0].fix.compile, replacing.get(apart_from_removals(group[0]))
        if other and edit.add and not edit.mentioned and set(other[0].fix.compile.mentioned) <= set(edit.remove):
            other[:] = sorted((*other, *group), key=_rank)
        else:
            kept.append(group)
    return kept


def _shared_fix(group: Sequence[ExplainedSymptom]) -> Fix:
    """Return the fix for a whole group, in which some commands may have an option to remove that others lack."""
    fix = next((item.fix for item in group if item.fix.compile.mentioned), group[0].fix)
    if all(item.fix.compile.mentioned == fix.compile.mentioned for item in group):
        return fix
    return fix._replace(compile=fix.compile._replace(is_for_mixed_commands=True))


def _rank(item: ExplainedSymptom) -> tuple[int, int]:
    return item.graded.rank


def _is_a_side_effect(item: ExplainedSymptom) -> bool:
    """Return whether the symptom is a note that does not say how the debug info was lost."""
    return item.graded.severity is Severity.NOTE and not (item.is_root and item.graded.rule.explains_loss)


def _untold_contents(symptoms: Sequence[GradedSymptom], roots: Sequence[GradedSymptom]) -> list[GradedSymptom]:
    """Return the symptoms about what images hold, such as build paths, that the evidence of the roots leaves out."""
    told_rules, told = {item.rule.id for item in roots}, "\n".join({item.symptom.seen for item in roots})
    held = (item for item in symptoms if item.rule.prominence is Prominence.SHARED_LINE)
    return [item for item in held if item.rule.id not in told_rules and item.symptom.claim.rest not in told]


def _finding_key(item: ExplainedSymptom) -> Hashable:
    return item.graded.program.path, item.graded.rank, item.graded.symptom.claim, item.cause


def _order(lead: GradedSymptom, prominence: Prominence) -> tuple[bool, int, int, int]:
    severity, rule = lead.rank
    return lead.exempt is not None, severity, _PROMINENCES.index(prominence), rule


def _in_order(findings: list[tuple[object, Finding]]) -> tuple[Finding, ...]:
    return tuple(finding for _, finding in sorted(findings, key=itemgetter(0)))


def _prominence(group: Sequence[ExplainedSymptom]) -> Prominence:
    """Return how much room a diagnosis gets. A note that asks nothing of the user gets one line at most."""
    lead, fix = group[0].graded, group[0].fix
    if lead.severity is not Severity.NOTE or lead.exempt:
        return Prominence.FULL
    if lead.rule.prominence is not Prominence.FULL:
        return min((item.graded.rule.prominence for item in group), key=_PROMINENCES.index)
    is_settled_by_policy = lead.rule.about_level and any(lead.goal)
    return Prominence.ONE_LINE if is_settled_by_policy or not fix.text else Prominence.FULL


def _without_general_causes(roots: Sequence[ExplainedSymptom]) -> list[ExplainedSymptom]:
    """Leave out a bare violation where another image of the same sources shows why it came about."""

    def code(item: ExplainedSymptom) -> Hashable:
        image = item.graded.symptom.image
        return item.graded.program.path, item.graded.members, image and image.content.sources

    specific = [item for item in roots if item.graded.symptom.fault is not Fault.BELOW_FLOOR]
    explained = set(map(code, specific))
    general = (item for item in roots if item.graded.symptom.fault is Fault.BELOW_FLOOR)
    return [*specific, *(item for item in general if code(item) not in explained)]


def _causes(roots: Sequence[ExplainedSymptom]) -> list[str]:
    """Return the distinct causes. Where an image has functions and records its options, vaguer ones are left out."""

    def is_unexplained(item: GradedSymptom) -> bool:
        image = item.symptom.image
        if item.symptom.fault is not Fault.ABOVE_CEILING or not image or image.is_prebuilt:
            return False
        return not (image.content.groups and image.asked and image.asked.level > Level.NONE)

    explained = {item.graded.program for item in roots if not is_unexplained(item.graded)}
    kept = (item for item in roots if not (is_unexplained(item.graded) and item.graded.program in explained))
    return list(dict.fromkeys(item.cause for item in kept))


def _is_about_functions(lead: GradedSymptom) -> bool:
    return lead.severity is Severity.ERROR or lead.rule.names_functions


def _are_worth_listing(symptoms: Sequence[GradedSymptom]) -> bool:
    """Return whether the names of the functions tell a reader anything. Those of a whole large library do not."""
    lead = symptoms[0]
    if lead.rule.names_functions or not _is_about_functions(lead):
        return lead.rule.names_functions
    names = set(_function_names(symptoms))
    if len(names) <= _FEW_KERNELS and lead.symptom.fault is not Fault.ABOVE_CEILING:
        return True
    images = (image for program in {item.program for item in symptoms} for image in program.code)
    return not all(names.issuperset(group.names) for image in images for group in image.kernel_groups)


def _shows_only_a_level(item: GradedSymptom) -> bool:
    return item.rule.check is None or (item.rule.about_level and not item.rule.explains_loss)


def _has_commands(item: GradedSymptom) -> bool:
    """Return whether a compile command is known for every function that has the symptom."""
    image = item.symptom.image
    known = {name for compiled in image.compiles for name in compiled.functions} if image else set()
    return bool(image and image.compiles) and all(known.issuperset(group.names) for group in item.symptom.groups)


def _image_ids(symptoms: Iterable[GradedSymptom]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(item.symptom.image.id for item in symptoms if item.symptom.image))


def _function_names(symptoms: Iterable[GradedSymptom]) -> tuple[str, ...]:
    return tuple(sorted(set().union(*(group.names for item in symptoms for group in item.symptom.groups))))


def _grouped(items: Iterable[_Item], key: Callable[[_Item], Hashable]) -> list[list[_Item]]:
    groups: dict[Hashable, list[_Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())
