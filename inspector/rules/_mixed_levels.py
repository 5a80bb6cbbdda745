"""Decides which kernels can be compared, and which level is the usual one, for the rules about mixed levels."""

import re
from collections import Counter
from collections.abc import Iterable

from ...parsers.model import FunctionGroup, Level
from ..model.fix import Goal
from ..model.image import DeviceImage, Groups


def may_have_nothing_to_describe(group: FunctionGroup) -> bool:
    """Return whether these may be kernels without a parameter or variable, which have line-tables even with -g."""
    return group.level is Level.LINE_TABLES and all(re.fullmatch(r"_Z\w+v|main", name) for name in group.names)


def comparable_kernels(image: DeviceImage) -> Groups:
    """Return the kernels whose level shows which debug option they were compiled with."""
    return tuple([group for group in image.kernel_groups if not may_have_nothing_to_describe(group)])


def usual_level(counts: dict[Level, int], sources: Iterable[tuple[Level, object]], goal: Goal) -> Level:
    """Return the level that was probably meant: the one that `goal` allows, else that of most sources or kernels.

    In a tie the higher level wins, because a loss is likelier than a gain.
    """
    by_source = Counter(level for level, _ in set(sources))
    return max(counts, key=lambda level: (goal.allows(level), by_source[level], counts[level], level))


def goal_to_match(odd: Level, usual: Level) -> Goal:
    """Return the bound that brings code from the `odd` level to the `usual` one."""
    return Goal(at_most=usual) if odd > usual else Goal(at_least=usual)
