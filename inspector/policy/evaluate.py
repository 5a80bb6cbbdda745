"""Applies a policy to what the rules found. It sets severities, checks levels, and notes what cannot be decided."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ...parsers.model import Level, StaleDebugData
from ...parsers.sentences import sentence
from ..model.fix import Goal
from ..model.globs import FileNames
from ..model.image import DeviceImage, Groups, Role
from ..model.report import Severity
from ..model.selection import Selector
from ..rules import (
    RULES,
    above_maximum,
    below_required,
    damaged_input,
    device_code_elsewhere,
    mixed_images,
    observe,
    opaque_image,
    stale_debug_info,
)
from ..rules.program import Program
from ..rules.rule import Rule
from ..rules.symptom import Symptom
from .exemptions import Exemptions
from .outcome import FileOutcome, GradedSymptom
from .policy import Policy, Thresholds

# The GPU driver brings these, so a build machine need not have them.
_DRIVER_LIBRARIES = ("libcuda.so", "libnvidia-")
# Why some images cannot be judged is kept as the words before their count and the words after it.
_Reason = tuple[str, str]
_AMBIGUOUS_UNIT = ("a unit glob may or may not cover ", ", whose source is not named in full")
_AMBIGUOUS_KERNEL = ("a kernel glob may or may not cover ", ", with a name that could not be demangled")


class Evaluator:
    """Applies one policy to every program of an audit, and remembers which exemptions were used."""

    def __init__(self, policy: Policy, wanted: Selector) -> None:
        self._wanted = wanted
        self.policy = policy
        self.exemptions = Exemptions(policy)

    def evaluate(
        self,
        program: Program,
        selected: Mapping[str, DeviceImage],
        outcome: FileOutcome,
        among_files: Sequence[Symptom],
    ) -> None:
        """Run the rules on the whole program, and add to `outcome` what concerns the `selected` part of each image.

        `among_files` holds the symptoms that show only when the program is compared with the files around it.
        """
        path, violations = program.path, list[GradedSymptom]()
        if self.policy.is_gate:
            for image in filter(None, (selected.get(image.id) for image in program.images)):
                violations += self._violations(program, image, outcome)
                outcome.undecided.update(self._undecided_reasons(program, image, outcome))
            outcome.undecided.update(self._ambiguous_globs(path, program, selected))
        levels_are_met = all(violation.exempt for violation in violations)
        outcome.is_broken |= not levels_are_met
        outcome.symptoms += violations
        for rule, whole in (*observe(program), *((mixed_images.RULE, symptom) for symptom in among_files)):
            if not (symptom := _within(whole, selected)):
                continue
            names = self._paths(path, symptom.image)
            for thresholds, groups in self.policy.thresholds_by_part(names, symptom.image, symptom.groups):
                if symptom.advice_for and thresholds.require is not symptom.advice_for:
                    continue
                part = symptom if groups is symptom.groups else symptom._replace(groups=groups)
                severity = _severity(rule, part, thresholds, levels_are_met)
                graded = GradedSymptom(
                    program=program, rule=rule, symptom=part, severity=severity, goal=thresholds.goal
                )
                for item in self.exemptions.divide(graded):
                    outcome.symptoms.append(item)
                    if not (item.exempt or symptom.advice_for):
                        _count(rule, thresholds, outcome)

    def _violations(self, program: Program, image: DeviceImage, outcome: FileOutcome) -> Iterator[GradedSymptom]:
        """Yield where the image is below its floor or above its ceiling, with the exempt parts marked."""
        if image.level is Level.UNKNOWN:
            outcome.examined += 1  # If its level matters, `_undecided_reasons` says so.
            outcome.is_judged_elsewhere |= image.linked_as is not None
            return

        def violation(rule: Rule, symptom: Symptom, goal: Goal) -> GradedSymptom:
            return GradedSymptom(program=program, rule=rule, symptom=symptom, severity=Severity.ERROR, goal=goal)

        names = self._paths(program.path, image)
        if image.role is Role.CODE and (judged := image.judged_groups):
            for thresholds, groups in self.policy.thresholds_by_part(names, image, judged):
                if floor := thresholds.require:
                    outcome.checked_against_minimum.append((image, groups))
                    outcome.undecided.update(self._unknown_copies(program, image, groups, floor, outcome))
                    for symptom in below_required.check_floor(image, groups, floor):
                        yield from self.exemptions.divide(violation(below_required.RULE, symptom, thresholds.goal))
        for thresholds, groups in self.policy.thresholds_by_part(names, image, image.content.groups):
            excess = above_maximum.check_ceiling(image, groups, thresholds.max) if thresholds.max else None
            # A bare PTX or SPIR-V file without a function may be the start of a longer one.
            is_whole = groups or excess or image.host or image.location_in_member
            outcome.examined += bool((thresholds.max or thresholds.fail_on) and is_whole)
            if excess:
                yield from self.exemptions.divide(violation(above_maximum.RULE, excess, thresholds.goal), groups)

    def _unknown_copies(
        self, program: Program, image: DeviceImage, groups: Groups, floor: Level, outcome: FileOutcome
    ) -> Iterator[_Reason]:
        """Yield a reason if the level of some of `groups` depends on which copy the device link kept."""
        is_open = floor > Level.NONE and any(group.stale is StaleDebugData.UNDECIDED for group in groups)
        if is_open and self._stays_open(program, image, (stale_debug_info.RULE.id, below_required.RULE.id), outcome):
            yield "in ", ", nothing shows which copy of a template the device link kept"

    def _undecided_reasons(self, program: Program, image: DeviceImage, outcome: FileOutcome) -> Iterator[_Reason]:
        """Yield each reason for which the policy cannot be decided for this image."""
        problem, is_code = image.content.problem, image.role is Role.CODE
        if image.damage:
            return  # The rule damaged-input reports it.
        for thresholds, _ in self.policy.thresholds_by_part(self._paths(program.path, image), image, ()):
            if problem:
                # The rules see the program that it was linked into, unless a path glob gives that one other thresholds.
                is_unseen = is_code and not (image.linked_as and not self.policy.path_selectors)
                covering = [rule for rule in thresholds.fail_on if is_unseen and not RULES[rule].about_input]
                at_least = image.linked_as.level if image.linked_as else Level.NONE
                covering += (
                    [below_required.RULE.id] if is_code and thresholds.require and thresholds.require > at_least else []
                )
                at_most = image.proxy.level if image.proxy else Level.FULL
                covering += [above_maximum.RULE.id] if thresholds.max and thresholds.max < at_most else []
                if any(self._stays_open(program, image, (opaque_image.RULE.id, rule), outcome) for rule in covering):
                    yield "the level of ", " is unknown"
            elif is_code and image.user_groups:
                for rule in thresholds.fail_on:
                    reason_of = RULES[rule].undecided_reason
                    why = reason_of and reason_of(image, program)
                    if why and self._stays_open(program, image, (rule,), outcome):
                        yield f"{rule} cannot be decided for ", sentence(": {}", why)

    def _ambiguous_globs(self, path: str, program: Program, selected: Mapping[str, DeviceImage]) -> Iterator[_Reason]:
        """Yield a reason for each image with failing code that a unit or kernel glob may or may not mean."""
        overrides = ((selector, thresholds.under(self.policy.flags)) for selector, thresholds in self.policy.overrides)
        for selector, thresholds in ((self._wanted, self.policy.general), *overrides):
            if not selector.picks_functions:
                continue
            from .ambiguous_globs import ambiguous_by_kernel, ambiguous_by_unit

            pool = program.code if selector is self._wanted else (selected.get(image.id) for image in program.code)
            images = [image for image in pool if image and selector.covers(self._paths(path, image), image)]
            is_filter = selector is self._wanted
            unsure = ambiguous_by_unit(images, selector, thresholds, is_filter) if selector.unit else ()
            ambiguous = [(image, _AMBIGUOUS_UNIT) for image in unsure]
            if selector.kernel:
                ambiguous += [(image, _AMBIGUOUS_KERNEL) for image in ambiguous_by_kernel(images, selector, thresholds)]
            for image, reason in ambiguous:
                if not self.exemptions.cover_whole(path, image, (below_required.RULE.id, above_maximum.RULE.id)):
                    yield reason

    def unread_libraries(self, missing: Iterable[str]) -> list[str]:
        """Return those of the `missing` libraries that leave the policy undecided."""
        needed = (name for name in missing if not name.startswith(_DRIVER_LIBRARIES))
        return [name for name in needed if not self.exemptions.cover_whole(name, None, [device_code_elsewhere.RULE.id])]

    def _stays_open(self, program: Program, image: DeviceImage, rules: Sequence[str], outcome: FileOutcome) -> bool:
        """Return whether an undecided image is exempt from none of `rules`, and if so note that it lacks the first."""
        if self.exemptions.cover_whole(program.path, image, rules):
            return False
        outcome.open_questions.append((program, image, rules[0]))
        return True

    def _paths(self, path: str, image: DeviceImage | None) -> FileNames:
        if not (self.policy.overrides or self.policy.exemptions):
            return FileNames()
        return self.policy.names_of(path, image.members if image else ())


def _within(symptom: Symptom, selected: Mapping[str, DeviceImage]) -> Symptom | None:
    """Return the part of the symptom that the filters select, if any."""
    if symptom.image is None or (image := selected.get(symptom.image.id)) is symptom.image:
        return symptom
    if image is None:
        return None
    wanted = {name for group in image.content.groups for name in group.names}
    narrowed = (group._replace(names=tuple(name for name in group.names if name in wanted)) for group in symptom.groups)
    groups = tuple(group for group in narrowed if group.names)
    return symptom._replace(groups=groups) if groups or not symptom.groups else None


def _severity(rule: Rule, symptom: Symptom, thresholds: Thresholds, levels_are_met: bool) -> Severity:
    """Return the configured severity, or else the rule's own. A level that the policy wants is only worth a note."""
    if symptom.advice_for:
        return Severity.NOTE
    if rule.id in thresholds.severities:
        return thresholds.severities[rule.id]
    goal = thresholds.goal
    if any(goal) and ((rule.about_level and levels_are_met) or _is_wanted(symptom, goal)):
        return Severity.NOTE
    return symptom.severity or rule.severity


def _is_wanted(symptom: Symptom, goal: Goal) -> bool:
    """Return whether `goal` forbids the level at which the symptom would go away."""
    at_least, at_most = symptom.expected
    if at_most and goal.at_least:
        return at_most < goal.at_least
    is_below_floor = any(goal.at_least and group.level < goal.at_least for group in symptom.groups)
    return bool(at_least and goal.at_most and at_least > goal.at_most and not is_below_floor)


def _count(rule: Rule, thresholds: Thresholds, outcome: FileOutcome) -> None:
    """Record what a symptom of this rule, which is not exempt, means for the verdict."""
    if rule.id in thresholds.fail_on:
        outcome.is_broken = True
    elif rule is damaged_input.RULE:
        outcome.is_unread = True
    elif rule is device_code_elsewhere.RULE and thresholds.is_gate:
        outcome.has_code_elsewhere = True
