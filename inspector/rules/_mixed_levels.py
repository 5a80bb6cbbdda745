"""What the rules about mixed levels share."""

import re
from collections import Counter
from collections.abc import Iterable

from ...parsers.model import FunctionGroup, Level
from ..model.image import DeviceImage, Groups
from ..toolchains import toolchain_of
from ..toolchains.advice import Advice
from .rule import Subject


def may_have_nothing_to_describe(group: FunctionGroup) -> bool:
    """A unit of kernels without a parameter or variable reads as line-tables, even when built with -g."""
    return group.level is Level.LINE_TABLES and all(re.fullmatch(r"_Z\w+v|main", name) for name in group.names)


def telling_kernels(image: DeviceImage) -> Groups:
    return tuple([group for group in image.kernel_groups if not may_have_nothing_to_describe(group)])


def usual_level(counts: dict[Level, int], sources: Iterable[tuple[Level, object]], subject: Subject) -> Level:
    """The one that the policy allows, else that of most sources, else the commonest.

    In a tie the lower one is odd, as a loss is likelier than a gain.
    """
    by_source = Counter(level for level, _ in set(sources))
    return max(counts, key=lambda level: (subject.allows(level), by_source[level], counts[level], level))


def to_match(image: DeviceImage, level: Level, cause: str, subject: Subject) -> Advice:
    """For sources that must all have `level`. Where the policy forbids that, none may be above line directives."""
    if subject.allows(level) or not subject.allows(Level.LINE_DIRECTIVES):
        given = toolchain_of(image).to_reach(level, cause)
    else:
        given = toolchain_of(image).to_stay_within(Level.LINE_DIRECTIVES, cause)
    return given._replace(fix=f"for every source of the image: {given.fix}")


def to_even(image: DeviceImage, odd: Level, usual: Level, cause: str) -> Advice:
    if odd > usual:
        given = toolchain_of(image).to_stay_within(usual, cause)
        return given if given.exempt else given._replace(fix=f"if the debug info is not meant to ship, {given.fix}")
    given = toolchain_of(image).to_reach(usual, cause)
    return given._replace(fix=f"for every source and target: {given.fix}") if given.flags else given
