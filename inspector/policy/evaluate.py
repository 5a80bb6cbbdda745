"""Applies a policy to what the rules found: severities, exemptions, the floor, the ceiling, and what stays open."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ...parsers.model import Level, StaleDebugData
from ...parsers.sentences import sentence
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
    diagnose,
    opaque_image,
    stale_debug_info,
)
from ..rules.rule import Hit, Rule, Ruling, Subject, Topic
from .policy import Policy, Terms
from .verdict import Tally

# The GPU driver brings these, so a build machine need not have them.
_DRIVER_LIBRARIES = ("libcuda.so", "libnvidia-")
_UNPLACED = "a unit glob may or may not cover {}, whose source is not named in full"
_UNDEMANGLED = "a kernel glob may or may not cover {}, with a name that could not be demangled"


class Judge:
    def __init__(self, policy: Policy, wanted: Selector) -> None:
        self._wanted = wanted
        self.policy = policy
        self.used_exemptions: set[int] = set()

    def judge(self, path: str, subject: Subject, selected: Mapping[str, DeviceImage], tally: Tally) -> None:
        """The rules see the whole subject. Only what concerns the `selected` part of each image is kept."""
        hits = [(rule, kept) for rule, hit in diagnose(subject) if (kept := _within(hit, selected))]
        hits = [(rule, hit if hit.image else hit._replace(members=subject.members)) for rule, hit in hits]
        gate_rulings: list[Ruling] = []
        if self.policy.is_gate:
            for image in filter(None, (selected.get(image.id) for image in subject.images)):
                for rule, hit in self._bounds(path, image, subject, tally):
                    gate_rulings += self._exempted(path, Ruling(rule, hit, Severity.ERROR))
                tally.doubts.update(self._doubts(path, image, subject))
            tally.doubts.update(self._unplaced(path, subject, selected))
        levels_are_met = all(ruling.exempt for ruling in gate_rulings)
        tally.is_broken |= not levels_are_met
        tally.rulings += gate_rulings
        # Without a policy nothing is divided or exempt, and a library can have 13,000 hits.
        if not (self.policy.is_gate or self.policy.overrides or self.policy.exemptions):
            tally.rulings += [Ruling(rule, hit, hit.severity or rule.severity) for rule, hit in hits]
            tally.is_unread |= any(rule is damaged_input.RULE for rule, _ in hits)
            return
        for rule, hit in hits:
            for terms, groups in self.policy.terms_by_part(self._paths(path, hit.image), hit.image, hit.groups):
                severity = _severity(rule, hit, terms, levels_are_met)
                for ruling in self._exempted(path, Ruling(rule, hit._replace(groups=groups), severity)):
                    tally.rulings.append(ruling)
                    if not ruling.exempt:
                        _count(ruling, terms, tally)

    def _bounds(self, path: str, image: DeviceImage, subject: Subject, tally: Tally) -> Iterator[tuple[Rule, Hit]]:
        if image.level is Level.UNKNOWN:
            tally.examined += 1  # where that matters, it is a doubt
            tally.is_judged_elsewhere |= image.linked_as is not None
            return
        paths = self._paths(path, image)
        if image.role is Role.CODE and (leading := image.judged_groups):
            for terms, groups in self.policy.terms_by_part(paths, image, leading):
                if terms.require:
                    tally.floored.append((image, groups))
                    tally.doubts.update(self._unknown_copies(path, image, groups, terms.require))
                    if hit := below_required.check(image, groups, terms.require, subject):
                        yield below_required.RULE, hit
        for terms, groups in self.policy.terms_by_part(paths, image, image.content.groups):
            hit = above_maximum.check(image, groups, terms.max, subject) if terms.max else None
            # A bare PTX or SPIR-V file without a function may be the start of a longer one.
            tally.examined += bool(
                (terms.max or terms.fail_on) and (groups or hit or image.host or image.location_in_member)
            )
            if hit:
                yield above_maximum.RULE, hit

    def _unknown_copies(self, path: str, image: DeviceImage, groups: Groups, floor: Level) -> Iterator[str]:
        is_open = floor > Level.NONE and any(group.stale is StaleDebugData.UNDECIDED for group in groups)
        if is_open and not self.is_exempt(path, image, (below_required.RULE.id, stale_debug_info.RULE.id)):
            yield "in {}, nothing shows which copy of a template the device link kept"

    def _doubts(self, path: str, image: DeviceImage, subject: Subject) -> Iterator[str]:
        problem, is_code = image.content.problem, image.role is Role.CODE
        if image.damage:
            return  # damaged-input speaks for it
        for terms, _ in self.policy.terms_by_part(self._paths(path, image), image, ()):
            if problem:
                # The rules see the program that it was linked into, unless a path glob gives that one other terms.
                is_unseen = is_code and not (image.linked_as and not self.policy.path_selectors)
                covering = [rule for rule in terms.fail_on if is_unseen and RULES[rule].topic is not Topic.INPUT]
                at_least = image.linked_as.level if image.linked_as else Level.NONE
                covering += [below_required.RULE.id] if is_code and terms.require and terms.require > at_least else []
                at_most = image.proxy.level if image.proxy else Level.FULL
                covering += [above_maximum.RULE.id] if terms.max and terms.max < at_most else []
                if any(not self.is_exempt(path, image, (rule, opaque_image.RULE.id)) for rule in covering):
                    yield "the level of {} is unknown"
            elif is_code and image.user_groups:
                for rule in terms.fail_on:
                    if (why := RULES[rule].doubt(image, subject)) and not self.is_exempt(path, image, (rule,)):
                        yield sentence("{} cannot be decided for {{}}: {}", rule, why)

    def _unplaced(self, path: str, subject: Subject, selected: Mapping[str, DeviceImage]) -> Iterator[str]:
        overrides = ((selector, terms.under(self.policy.flags)) for selector, terms in self.policy.overrides)
        for selector, terms in ((self._wanted, self.policy.general), *overrides):
            if not selector.picks_functions:
                continue
            from .ambiguous_globs import undemangled, unplaced

            pool = subject.code if selector is self._wanted else (selected.get(image.id) for image in subject.code)
            images = [image for image in pool if image and selector.covers(self._paths(path, image), image)]
            unsure = unplaced(images, selector, terms, is_filter=selector is self._wanted) if selector.unit else ()
            doubted = [(image, _UNPLACED) for image in unsure]
            if selector.kernel:
                doubted += [(image, _UNDEMANGLED) for image in undemangled(images, selector, terms)]
            for image, doubt in doubted:
                if not self.is_exempt(path, image, (below_required.RULE.id, above_maximum.RULE.id)):
                    yield doubt

    def unread_libraries(self, missing: Iterable[str]) -> list[str]:
        """Those of the libraries that were not found which leave the policy undecided."""
        needed = (name for name in missing if not name.startswith(_DRIVER_LIBRARIES))
        return [name for name in needed if not self.is_exempt(name, None, [device_code_elsewhere.RULE.id])]

    def is_exempt(self, path: str, image: DeviceImage | None, rules: Sequence[str]) -> bool:
        for index, (selector, exempt_rules, _) in enumerate(self.policy.exemptions):
            is_for_rule = not exempt_rules or any(rule in exempt_rules for rule in rules)
            is_covered = is_for_rule and selector.covers(self._paths(path, image), image)
            if is_covered and (image is None or selector.picks_whole(image)):
                self.used_exemptions.add(index)
                return True
        return False

    def _exempted(self, path: str, ruling: Ruling) -> Iterator[Ruling]:
        """The ruling, divided into its exempt parts and the rest."""
        rule, hit = ruling.rule, ruling.hit
        for index, (selector, rules, reason) in enumerate(self.policy.exemptions):
            # Passing on what could not be read takes an exemption that says so.
            is_for_rule = rule.id in rules or (not rules and rule is not damaged_input.RULE)
            if not is_for_rule or not selector.covers(self._paths(path, hit.image), hit.image):
                continue
            picked: Groups = hit.groups
            rest: Groups = ()
            if hit.image and selector.picks_functions:
                picked, rest = selector.split(hit.image, hit.groups)
                if not (picked if hit.groups else selector.picks_whole(hit.image)):
                    continue
            self.used_exemptions.add(index)
            yield ruling._replace(hit=hit._replace(groups=picked), exempt=reason)
            if not rest:
                return
            hit = hit._replace(groups=rest)
        yield ruling._replace(hit=hit)

    def _paths(self, path: str, image: DeviceImage | None) -> FileNames:
        if not (self.policy.overrides or self.policy.exemptions):
            return FileNames()
        return self.policy.names_of(path, image.members if image else ())


def _within(hit: Hit, selected: Mapping[str, DeviceImage]) -> Hit | None:
    if hit.image is None or (image := selected.get(hit.image.id)) is hit.image:
        return hit
    if image is None:
        return None
    wanted = {name for group in image.content.groups for name in group.names}
    narrowed = (group._replace(names=tuple(name for name in group.names if name in wanted)) for group in hit.groups)
    groups = tuple(group for group in narrowed if group.names)
    return hit._replace(groups=groups) if groups or not hit.groups else None


def _severity(rule: Rule, hit: Hit, terms: Terms, levels_are_met: bool) -> Severity:
    if rule.id in terms.severities:
        return terms.severities[rule.id]
    is_about_levels = rule.topic in (Topic.LOSS, Topic.LEVEL)
    if is_about_levels and levels_are_met and (terms.require or terms.max):
        return Severity.NOTE  # a stated policy is the user's intent
    return hit.severity or rule.severity


def _count(ruling: Ruling, terms: Terms, tally: Tally) -> None:
    if ruling.rule.id in terms.fail_on:
        tally.is_broken = True
    elif ruling.rule is damaged_input.RULE:
        tally.is_unread = True
    elif ruling.rule is device_code_elsewhere.RULE and terms.is_gate:
        tally.doubts["the device code is in another file"] += 1
