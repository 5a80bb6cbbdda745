"""Keeps a report's advice to one direction: the policy's, or without one, that of the report's first finding."""

from collections.abc import Iterable
from typing import NamedTuple

from ...parsers.model import Level
from ...parsers.sentences import sentence
from ..model.report import Severity
from ..policy.policy import Terms
from ..rules.rule import Hit, Ruling, Topic
from ..toolchains import toolchain_of
from ..toolchains.advice import Advice, Exempt
from .findings import importance


def aimed(ruling: Ruling, terms: Terms) -> Advice:
    """Code that breaks a bound gets one fix in every finding about its level: the least that meets the terms."""
    rule, hit, _, _ = ruling
    given = _allowed(hit, terms)
    is_about_levels = hit.bound is not None or rule.topic in (Topic.LOSS, Topic.LEVEL)
    if not (hit.image and hit.groups and is_about_levels) or given.mends_loss or rule.id in terms.fail_on:
        return given
    levels = [group.level for group in hit.groups]
    if given.raises_to and terms.require and min(levels) < terms.require:
        least = toolchain_of(hit.image).to_reach_within(terms.require, terms.max or Level.FULL, given.cause)
    elif given.lowers_to and terms.max and max(levels) > terms.max and hit.bound is None:
        least = toolchain_of(hit.image).to_stay_within(terms.max, given.cause)
    else:
        return given
    return given if least.fix in given.fix else least


def _allowed(hit: Hit, terms: Terms) -> Advice:
    """The hit's advice, leading to a level that the terms allow."""
    given, floor, ceiling = hit.advice, terms.require or Level.NONE, terms.max or Level.FULL
    if hit.image is None:
        return given
    if given.raises_to and not floor <= given.raises_to <= ceiling:
        lowest = min((group.level for group in hit.groups), default=Level.NONE)
        if given.raises_to > ceiling and lowest >= floor:
            return _withdrawn(given, f"the policy's maximum is {ceiling}")
        again = toolchain_of(hit.image).to_reach(floor, given.cause)
        if not given.mends_loss:
            return again
        return _followed_by(given, again) if given.raises_to < floor and again.fix != given.fix else given
    if given.lowers_to and given.lowers_to > ceiling:
        return toolchain_of(hit.image).to_stay_within(ceiling, given.cause)
    if given.lowers_to and given.lowers_to < floor:
        return _withdrawn(given, f"it comes with the level that the policy requires, {floor}")
    return given


class Direction(NamedTuple):
    """No advice may lead below `least`, or above `most`."""

    least: Level = Level.NONE
    most: Level = Level.FULL

    def kept(self, ruling: Ruling) -> Ruling:
        given = ruling.hit.advice
        if ruling.severity is Severity.ERROR:
            return ruling
        if given.lowers_to and given.lowers_to < self.least:
            given = _withdrawn(given, "follow the other advice here, which leads to more debug info")
        elif given.raises_to and given.raises_to > self.most:
            given = _withdrawn(given, "follow the other advice here, which leads to less debug info")
        return ruling.with_advice(given)


def direction_of(rulings: Iterable[Ruling], terms: Terms) -> Direction:
    """Errors always stand, as overrides can demand both directions of one report."""
    aims = {
        (importance(rule.id, severity), hit.advice.raises_to, hit.advice.lowers_to)
        for rule, hit, severity, exempt in rulings
        if (hit.advice.raises_to or hit.advice.lowers_to) and not exempt
    }
    if not aims:
        return Direction()
    first = min(rank for rank, _, _ in aims)
    is_up = any(raises_to for rank, raises_to, _ in aims if rank == first)
    if first[0] and bool(terms.require) != bool(terms.max):
        is_up = bool(terms.require)
    if is_up:
        return Direction(least=max((level for _, level, _ in aims if level), default=Level.NONE))
    return Direction(most=min((level for _, _, level in aims if level), default=Level.FULL))


def _withdrawn(given: Advice, reason: str) -> Advice:
    return Advice(given.cause, f"leave it: {reason}", exempt=Exempt.FORMAT, is_withdrawn=True)


def _followed_by(first: Advice, then: Advice) -> Advice:
    return then._replace(
        fix=sentence("{}; then {}", first.fix, then.fix), flags=first.flags + then.flags, drop=first.drop + then.drop
    )
