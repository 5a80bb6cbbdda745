"""Decides what the exemptions of a policy cover, and records how much of each one was needed."""

from collections.abc import Iterator, Sequence

from ...parsers.model import Level
from ..model.globs import FileNames, matches_file
from ..model.image import DeviceImage, Groups
from ..model.selection import Selector, possible_sources
from ..rules import RULES, above_maximum, below_required, damaged_input
from ..rules.rule import Rule
from ..rules.symptom import Capability, Symptom
from .outcome import GradedSymptom
from .policy import Exemption, Policy


def lower_is_worse(rule: Rule, symptom: Symptom | None = None) -> bool:
    """Return whether the rule objects to too little debug info, as opposed to too much of it."""
    if symptom and any(symptom.expected):
        return symptom.expected.at_least is not None
    return rule is below_required.RULE or rule.explains_loss or rule.breaks is not Capability.NOTHING


def worst_level(image: DeviceImage, groups: Groups, is_floor: bool) -> Level:
    """Return the level that an exemption must accept to cover `groups`, or without any, the whole image."""
    if image.level is Level.UNKNOWN:
        return Level.UNKNOWN
    if is_floor:
        return min((group.level for group in groups or image.judged_groups), default=image.level)
    return max(group.level for group in groups) if groups else max(image.level, above_maximum.level_of_traces(image))


class Exemptions:
    """The exemptions of one policy. They remember what they covered."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self.used: set[int] = set()
        # For each exemption by its index, this has the level of code that it selects and does not accept.
        self.refused: dict[int, Level] = {}
        # For each exemption by its index, this has the levels that it accepted, each with whether lower is worse.
        self._accepted: dict[int, set[tuple[Level, bool]]] = {}

    def cover_whole(self, path: str, image: DeviceImage | None, rules: Sequence[str]) -> bool:
        """Return whether the whole image is exempt from one of `rules`, and mark that exemption as used."""
        for index, exemption in enumerate(self._policy.exemptions):
            named = [rule for rule in rules if not exemption.rules or rule in exemption.rules]
            if named and exemption.selector.covers(self._names(path, image), image):
                directions = {lower_is_worse(RULES[rule]) for rule in named}
                if all(_takes_whole(exemption, image, is_floor) for is_floor in directions):
                    for is_floor in directions:
                        self._record(index, image, (), is_floor)
                    return True
        return False

    def divide(self, graded: GradedSymptom, judged: Groups = ()) -> Iterator[GradedSymptom]:
        """Yield the symptom, divided into its exempt parts and the rest.

        For a ceiling, `judged` has all the functions that it applies to, of which the symptom names only the kernels.
        """
        symptom, image = graded.symptom, graded.symptom.image
        is_floor = lower_is_worse(graded.rule, symptom)
        applied = []
        for index, exemption in self._for(graded):
            picked: Groups = symptom.groups
            rest: Groups = ()
            if image and symptom.groups:
                picked, rest = _split(exemption, image, symptom.groups, is_floor)
            if not (picked if symptom.groups else _takes_whole(exemption, image, is_floor)):
                continue
            self._record(index, image if graded.is_blocking else None, picked, is_floor)
            applied.append(exemption)
            yield graded._replace(symptom=symptom._replace(groups=picked), exempt=exemption.reason)
            if not rest:
                if graded.rule is above_maximum.RULE and symptom.groups and all(other.level for other in applied):
                    yield from self._beside_the_kernels(graded, judged)
                return
            symptom = symptom._replace(groups=rest)
        self._record_refusals(graded._replace(symptom=symptom), is_floor)
        yield graded if symptom is graded.symptom else graded._replace(symptom=symptom)

    def level_needed(self, index: int) -> Level | None:
        """Return the level that would be enough for an exemption, if it accepts a worse one."""
        accepted, bound = self._accepted.get(index, set()), self._policy.exemptions[index].level
        directions = {is_floor for _, is_floor in accepted}
        levels = [level for level, _ in accepted]
        if len(directions) != 1 or Level.UNKNOWN in levels:
            return None
        if directions.pop():
            return min(levels) if min(levels) > ((bound and bound.at_least) or Level.NONE) else None
        # A bound of `lines` stands for both levels with lines, so neither makes it loose.
        return max(levels) if max(levels) < ((bound and bound.at_least) or Level.FULL) else None

    def _beside_the_kernels(self, graded: GradedSymptom, judged: Groups) -> Iterator[GradedSymptom]:
        """Yield a symptom if something in the image besides the exempt kernels is above what the exemptions accept.

        A `kernel` glob covers the functions that go with its kernels, and a `unit` glob those that may be the unit's.
        """
        symptom, image, ceiling = graded.symptom, graded.symptom.image, graded.symptom.expected.at_most
        assert image and ceiling

        def is_accepted(level: Level, groups: Groups) -> bool:
            is_attributed = any(not group.runtime and possible_sources(image, group) for group in groups)
            for index, exemption in self._for(graded):
                is_other_unit = (
                    is_attributed and not Selector(unit=exemption.selector.unit).split(image, groups, True)[0]
                )
                if exemption.accepts(level, False) and exemption.selector.picks_any(image) and not is_other_unit:
                    self.used.add(index)
                    self._accepted.setdefault(index, set()).add((level, False))
                    return True
            return False

        others = (group for group in judged if group.level > ceiling and group not in symptom.groups)
        if left := tuple(group for group in others if not is_accepted(group.level, (group,))):
            yield graded._replace(symptom=symptom._replace(groups=left))
        elif (traces := above_maximum.level_of_traces(image)) > ceiling and not is_accepted(traces, ()):
            yield graded._replace(symptom=above_maximum.check_ceiling(image, (), ceiling) or symptom)

    def _for(self, graded: GradedSymptom) -> Iterator[tuple[int, Exemption]]:
        """Yield each exemption for the symptom's rule, file and image, with its index."""
        rule, image = graded.rule, graded.symptom.image
        for index, exemption in enumerate(self._policy.exemptions):
            # A gate passes in spite of damage only if an exemption names that rule.
            is_for_rule = rule.id in exemption.rules or (not exemption.rules and rule is not damaged_input.RULE)
            if is_for_rule and exemption.selector.covers(self._names(graded.program.path, image), image):
                yield index, exemption

    def _record_refusals(self, graded: GradedSymptom, is_floor: bool) -> None:
        """Note the exemptions that would cover a symptom if its code were no worse than their bound, or readable."""
        image, groups = graded.symptom.image, graded.symptom.groups
        if image and image.level is Level.UNKNOWN:
            for index, exemption in enumerate(self._policy.exemptions):
                paths = exemption.selector.path
                if paths and matches_file(self._names(graded.program.path, image), paths):
                    self.refused.setdefault(index, Level.UNKNOWN)
        elif image and graded.is_blocking:
            for index, exemption in self._for(graded):
                unbounded = exemption._replace(level=None)
                picked = _split(unbounded, image, groups, is_floor)[0] if groups else ()
                if picked if groups else _takes_whole(unbounded, image, is_floor):
                    self.refused[index] = worst_level(image, picked, is_floor)

    def _record(self, index: int, image: DeviceImage | None, groups: Groups, is_floor: bool) -> None:
        self.used.add(index)
        if image:
            self._accepted.setdefault(index, set()).add((worst_level(image, groups, is_floor), is_floor))

    def _names(self, path: str, image: DeviceImage | None) -> FileNames:
        return self._policy.names_of(path, image.members if image else ())


def _split(exemption: Exemption, image: DeviceImage, groups: Groups, is_floor: bool) -> tuple[Groups, Groups]:
    """Divide `groups` into the functions that the exemption covers and the rest."""
    picked, rest = exemption.selector.split(image, groups) if exemption.selector.picks_functions else (groups, ())
    if exemption.except_kernel:
        excepted, picked = Selector(kernel=exemption.except_kernel).split(image, picked)
        rest += excepted
    worse = tuple(group for group in picked if not exemption.accepts(group.level, is_floor))
    return tuple(group for group in picked if exemption.accepts(group.level, is_floor)), rest + worse


def _takes_whole(exemption: Exemption, image: DeviceImage | None, is_floor: bool) -> bool:
    if image is None:
        return exemption.accepts(Level.UNKNOWN, is_floor)
    if exemption.except_kernel and Selector(kernel=exemption.except_kernel).split(image, image.judged_groups)[0]:
        return False
    return exemption.selector.picks_whole(image) and exemption.accepts(worst_level(image, (), is_floor), is_floor)
