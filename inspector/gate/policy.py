"""What the user demands of a build, and to which images and kernels each demand applies."""

import os
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from ...parsers.model import Level
from ..errors import UsageError, unknown_word
from ..model.image import DeviceImage, Groups
from ..model.report import Severity
from ..model.selection import Selector
from ..rules import RULES, above_maximum, below_required

_LEVELS = [level.value for level in Level if level is not Level.UNKNOWN]


class Terms(NamedTuple):
    require: Level | None = None
    max: Level | None = None
    severities: Mapping[str, Severity] = MappingProxyType({})  # by rule; `fail-on` sets a rule to error

    def under(self, stronger: "Terms") -> "Terms":
        severities = {**self.severities, **stronger.severities}
        return Terms(stronger.require or self.require, stronger.max or self.max, severities)

    @property
    def fail_on(self) -> tuple[str, ...]:
        return tuple(rule for rule, severity in self.severities.items() if severity is Severity.ERROR)

    @property
    def is_gate(self) -> bool:
        return bool(self.require or self.max or self.fail_on)


class Override(NamedTuple):
    selector: Selector
    terms: Terms


class Exemption(NamedTuple):
    selector: Selector
    rules: tuple[str, ...]  # empty for every rule
    reason: str


class Policy(NamedTuple):
    base: Terms = Terms()
    flags: Terms = Terms()  # from the command line, which wins over the file and its overrides
    allow_empty: bool = False
    overrides: tuple[Override, ...] = ()
    exemptions: tuple[Exemption, ...] = ()
    config: str | None = None

    def with_flags(
        self, require: str | None, most: str | None, fail_on: Iterable[str] | None, allow_empty: bool
    ) -> "Policy":
        flags = parse_terms(require, most, fail_on or ())
        base = self.base if fail_on is None else self.base._replace(severities={})
        check_bounds(general := base.under(flags))
        everywhere = [general, *(override.terms for override in self.overrides)]
        for rule, bound in ((below_required.RULE.id, "require"), (above_maximum.RULE.id, "max")):
            if rule in general.fail_on and not any(getattr(terms, bound) for terms in everywhere):
                raise UsageError(f"{rule} cannot fire without a level; give --{bound}")
        return self._replace(base=base, flags=flags, allow_empty=allow_empty or self.allow_empty)

    @property
    def general(self) -> Terms:
        return self.base.under(self.flags)

    @property
    def is_gate(self) -> bool:
        return self.general.is_gate or any(override.terms.is_gate for override in self.overrides)

    def paths_of(self, path: str, members: Sequence[str]) -> list[str]:
        """What a `path` glob is tried on. The folders above the configuration are no part of the project."""
        if self.config and not (relative := os.path.relpath(path, os.path.dirname(self.config) or ".")).startswith(
            ".."
        ):
            path = relative
        return [path, *members, *(["!".join((path, *members))] if members else [])]

    def terms_by_part(
        self, paths: Sequence[str], image: DeviceImage | None, groups: Groups
    ) -> list[tuple[Terms, Groups]]:
        """Divides `groups` by the terms that apply. Without groups, the one part is the image as a whole."""
        parts = [(self.base, groups)]
        for selector, terms in self.overrides:
            if not selector.covers(paths, image):
                continue
            if image is None or not selector.picks_functions or (not groups and selector.picks_whole(image)):
                parts = [(before.under(terms), part) for before, part in parts]
            elif groups:
                halves = [(before, *selector.split(image, part)) for before, part in parts]
                parts = [(before.under(terms), picked) for before, picked, _ in halves if picked]
                parts += [(before, rest) for before, _, rest in halves if rest]
        return [(terms.under(self.flags), part) for terms, part in parts]


def parse_terms(require: str | None, most: str | None, fail_on: Iterable[str]) -> Terms:
    return Terms(
        None if require is None else parse_level(require, lines=Level.LINE_DIRECTIVES),
        None if most is None else parse_level(most, lines=Level.LINE_TABLES),
        dict.fromkeys(parse_rules(fail_on), Severity.ERROR),
    )


def parse_level(text: str, lines: Level) -> Level:
    word = text.strip().lower()
    if word == "lines":
        return lines
    if word not in _LEVELS:
        raise unknown_word("level", text, [*_LEVELS, "lines"])
    return Level(word)


def parse_rules(lists: Iterable[str]) -> tuple[str, ...]:
    rules = tuple(word.strip() for text in lists for word in text.split(",") if word.strip())
    for rule in rules:
        if rule not in RULES:
            raise unknown_word("rule", rule, RULES)
    return rules


def check_bounds(terms: Terms) -> None:
    if terms.require and terms.max and terms.require > terms.max:
        raise UsageError(f"no build can pass: require is {terms.require}, which is above the max of {terms.max}")
