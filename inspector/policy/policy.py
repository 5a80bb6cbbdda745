"""Defines what the user demands of a build, and to which images and kernels each demand applies."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from ...parsers.model import Level
from ..errors import UsageError, unknown_word
from ..model.fix import Goal
from ..model.globs import FileNames, Globs, matches_file, names_of
from ..model.image import DeviceImage, Groups
from ..model.report import Severity
from ..model.selection import Selector
from ..rules import RULES, above_maximum, below_required
from ..rules.rule import Reading

_LEVELS = [level.value for level in Level if level is not Level.UNKNOWN]


class Thresholds(NamedTuple):
    """The levels and the severities of rules that apply to some code."""

    require: Level | None = None
    max: Level | None = None
    severities: Mapping[str, Severity] = MappingProxyType({})  # `fail-on` sets a rule's entry to error.

    def under(self, stronger: "Thresholds") -> "Thresholds":
        """Return these thresholds, with whatever `stronger` sets taking precedence."""
        severities = {**self.severities, **stronger.severities}
        return Thresholds(stronger.require or self.require, stronger.max or self.max, severities)

    @property
    def goal(self) -> Goal:
        """The floor and the ceiling."""
        return Goal(self.require, self.max)

    @property
    def fail_on(self) -> tuple[str, ...]:
        """The ids of the rules that fail the gate."""
        return tuple(rule for rule, severity in self.severities.items() if severity is Severity.ERROR)

    @property
    def is_gate(self) -> bool:
        """Whether these thresholds can fail a build."""
        return bool(self.require or self.max or self.fail_on)


class Override(NamedTuple):
    """Thresholds that replace the general ones for the selected code."""

    selector: Selector
    thresholds: Thresholds


class Exemption(NamedTuple):
    """A permission for the selected code to break some rules, with its reason."""

    selector: Selector
    rules: tuple[str, ...]  # An empty tuple means every rule.
    reason: str
    level: Goal | None = None  # These are the worst levels that it accepts, under a floor and under a ceiling.
    except_kernel: Globs = ()

    def accepts(self, level: Level, is_floor: bool) -> bool:
        """Return whether code at `level` is no worse than the exemption allows. Under a floor, lower is worse."""
        if self.level is None:
            return True
        bound = self.level.at_least if is_floor else self.level.at_most
        return bound is not None and (level is bound or (level > bound if is_floor else level < bound))

    @property
    def level_in_words(self) -> str | None:
        """The level as a configuration states it."""
        if self.level is None:
            return None
        return self.level.at_least if self.level.at_least is self.level.at_most else "lines"


class Policy(NamedTuple):
    """The configuration file and the gate's flags together."""

    base: Thresholds = Thresholds()
    flags: Thresholds = Thresholds()  # These are from the command line, and win over the file and its overrides.
    allow_empty: bool = False
    overrides: tuple[Override, ...] = ()
    exemptions: tuple[Exemption, ...] = ()
    config: str | None = None
    config_is_idle: bool = False  # If true, the file sets no policy and adds nothing to that of the flags.
    exclude: Globs = ()  # These are the file's globs, and start from its folder.

    def with_flags(
        self, require: str | None, most: str | None, fail_on: Iterable[str] | None, allow_empty: bool
    ) -> "Policy":
        """Return the policy with the command line's flags. Raise `UsageError` if they are invalid or contradict it."""
        flags = parse_thresholds(require, most, fail_on or ())
        base = self.base if fail_on is None else self.base._replace(severities={})
        check_bounds(general := base.under(flags))
        everywhere = [general, *(override.thresholds for override in self.overrides)]
        for rule, bound in ((below_required.RULE.id, "require"), (above_maximum.RULE.id, "max")):
            if rule in general.fail_on and not any(getattr(thresholds, bound) for thresholds in everywhere):
                raise UsageError(f"{rule} cannot fire without a level; give --{bound}")
        refines_flags = flags.is_gate and (self.overrides or self.exemptions or self.allow_empty or self.exclude)
        is_idle = self.config is not None and not (self.is_gate or refines_flags)
        return self._replace(
            base=base, flags=flags, allow_empty=allow_empty or self.allow_empty, config_is_idle=is_idle
        )

    @property
    def general(self) -> Thresholds:
        """The thresholds for code that no override selects."""
        return self.base.under(self.flags)

    @property
    def is_gate(self) -> bool:
        """Whether the policy or any of its overrides can fail a build."""
        return self.general.is_gate or any(override.thresholds.is_gate for override in self.overrides)

    @property
    def needed_reading(self) -> set[Reading]:
        """The optional reading without which a rule that can fail the gate would not run in full."""
        everywhere = [self.general, *(override.thresholds for override in self.overrides)]
        return {needs for thresholds in everywhere for rule in thresholds.fail_on if (needs := RULES[rule].needs)}

    @property
    def path_selectors(self) -> list[Selector]:
        """The selectors of the overrides and exemptions that have a `path` glob."""
        selectors = (*(entry.selector for entry in self.overrides), *(entry.selector for entry in self.exemptions))
        return [selector for selector in selectors if selector.path]

    def names_of(self, path: str, members: Sequence[str]) -> FileNames:
        """Return the spellings of a file or member on which the `path` globs are tried."""
        return names_of(path, tuple(members), os.path.dirname(self.config or ""), os.getcwd())

    def selector_key(self, path: str, members: Sequence[str]) -> tuple[bool, ...]:
        """Return which path globs match. Two names of a file that have the same key are judged alike."""
        return tuple(matches_file(self.names_of(path, members), selector.path) for selector in self.path_selectors)

    def flags_that_beat(self, override: Override) -> Iterator[str]:
        """Yield each flag that replaces a value of the override with another."""
        own, flags = override.thresholds, self.flags
        if own.require and flags.require and own.require is not flags.require:
            yield f"--require {flags.require}"
        if own.max and flags.max and own.max is not flags.max:
            yield f"--max {flags.max}"
        for rule in flags.fail_on:
            if own.severities.get(rule, Severity.ERROR) is not Severity.ERROR:
                yield f"--fail-on {rule}"

    def overrides_met(self, path: str, images: Sequence[DeviceImage], unmet: Iterable[int]) -> Iterator[int]:
        """Yield those of the `unmet` indexes whose override selects something in this file."""
        for index in unmet:
            selector = self.overrides[index].selector
            covered = (image for image in images if selector.covers(self.names_of(path, image.members), image))
            if selector.covers(self.names_of(path, ()), None) or any(map(selector.picks_any, covered)):
                yield index

    def thresholds_by_part(
        self, names: FileNames, image: DeviceImage | None, groups: Groups
    ) -> list[tuple[Thresholds, Groups]]:
        """Divide `groups` by the thresholds that apply. Without groups, the one part is the image as a whole."""
        parts = [(self.base, groups)]
        for selector, thresholds in self.overrides:
            if not selector.covers(names, image):
                continue
            if image is None or not selector.picks_functions or (not groups and selector.picks_whole(image)):
                parts = [(before.under(thresholds), part) for before, part in parts]
            elif groups:
                halves = [(before, *selector.split(image, part)) for before, part in parts]
                parts = [(before.under(thresholds), picked) for before, picked, _ in halves if picked]
                parts += [(before, rest) for before, _, rest in halves if rest]
        return [(thresholds.under(self.flags), part) for thresholds, part in parts]


def parse_thresholds(require: str | None, most: str | None, fail_on: Iterable[str]) -> Thresholds:
    """Return the thresholds for the values of `require`, `max` and `fail-on`."""
    return Thresholds(
        None if require is None else parse_level(require, lines=Level.LINE_DIRECTIVES),
        None if most is None else parse_level(most, lines=Level.LINE_TABLES),
        dict.fromkeys(parse_rules(fail_on), Severity.ERROR),
    )


def parse_level(text: str, lines: Level) -> Level:
    """Return the level that `text` names. The word `lines` means the level `lines`."""
    word = text.strip().lower()
    if word == "lines":
        return lines
    if word not in _LEVELS:
        raise unknown_word("level", text, [*_LEVELS, "lines"])
    return Level(word)


def parse_bound(text: str) -> Goal:
    """Return the worst levels that an exemption's `level` accepts under a floor and under a ceiling."""
    if text.strip().lower() == Level.UNKNOWN:
        return Goal(Level.UNKNOWN, Level.UNKNOWN)
    return Goal(parse_level(text, lines=Level.LINE_DIRECTIVES), parse_level(text, lines=Level.LINE_TABLES))


def parse_rules(lists: Iterable[str]) -> tuple[str, ...]:
    """Return the rule ids in some comma-separated lists. Raise `UsageError` for an unknown one."""
    rules = tuple(word.strip() for text in lists for word in text.split(",") if word.strip())
    for rule in rules:
        if rule not in RULES:
            raise unknown_word("rule", rule, RULES)
    return rules


def check_bounds(thresholds: Thresholds) -> None:
    """Raise `UsageError` if the floor is above the ceiling."""
    if thresholds.require and thresholds.max and thresholds.require > thresholds.max:
        raise UsageError(
            f"no build can pass: require is {thresholds.require}, which is above the max of {thresholds.max}"
        )
