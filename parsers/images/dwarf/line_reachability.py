"""Tells whether a debugger can find a line program's rows. gdb and cuda-gdb reach rows only through a compile unit."""

from typing import NamedTuple

from ...formats.dwarf.units import DW_TAG_subprogram
from ...model import Format, Level, UnreachableReason
from .compile_units import UnitInfo


class LineReachability(NamedTuple):
    """The reason, if any, why a debugger misses a line program's rows, and the functions that it does not affect."""

    reason: UnreachableReason | None = None
    exempt: frozenset[int] = frozenset()  # The functions at these addresses are found all the same.


def reachability_of(unit: UnitInfo | None, image_format: Format, image_has_units: bool) -> LineReachability:
    """Return whether a debugger finds the line program that `unit` names. Pass None if no unit names it."""
    if image_format is Format.ZEBIN:
        return LineReachability()  # Intel's debugger has not been tried.
    if unit is None:
        if image_format is not Format.CUBIN:
            return LineReachability(UnreachableReason.NO_UNIT)
        # cuda-gdb reads bare line programs by itself, but only in an image without any unit.
        return LineReachability(UnreachableReason.BESIDE_UNITS if image_has_units else None)
    if unit.missing_dwo:
        return LineReachability(UnreachableReason.SPLIT_UNIT_MISSING)
    from ...formats.dwarf.ranges import code_ranges

    skeleton = unit.skeleton
    # At `full` every function has a DIE, which serves where the unit has no range.
    if unit.level is Level.FULL or any(code_ranges(skeleton, skeleton, skeleton.root)):
        return LineReachability()
    starts = function_starts(unit)
    return LineReachability(
        UnreachableReason.OUTSIDE_UNIT_RANGE if starts else UnreachableReason.UNIT_WITHOUT_RANGE, starts
    )


def function_starts(unit: UnitInfo) -> frozenset[int]:
    """Return the start of every address range of the unit's DW_TAG_subprogram DIEs."""
    from ...formats.dwarf.ranges import code_ranges

    die_unit = unit.die_unit
    functions = (
        die_unit.attributes(abbreviation, offset) for _, abbreviation, offset in die_unit.dies({DW_TAG_subprogram})
    )
    return frozenset(piece.start for function in functions for piece in code_ranges(die_unit, unit.skeleton, function))
