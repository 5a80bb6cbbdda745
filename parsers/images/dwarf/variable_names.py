"""Lists the variables of one function by name, as gdb's `info scope` does."""

from collections.abc import Iterator
from itertools import chain, takewhile
from typing import NamedTuple

from ...formats.dwarf.die_layouts import DieValues, read_die_values
from ...formats.dwarf.references import DieReferences, DW_AT_abstract_origin
from ...formats.dwarf.units import DW_AT_name, DW_TAG_inlined_subroutine, DW_TAG_subprogram, Unit
from .pc_ranges import DwarfScope, PcRangeReader, is_range_attribute
from .variables import BLOCK_TAGS, DATA_TAGS


class NamedVariable(NamedTuple):
    """A parameter or local variable, and whether it has a location anywhere."""

    name: str
    inlined_from: str | None  # This is None for the function's own variables.
    is_located: bool

    @property
    def full_name(self) -> str:
        """The name as gdb spells it, which is `function::name` for a variable of an inlined function."""
        return f"{self.inlined_from}::{self.name}" if self.inlined_from else self.name


def named_variables(
    unit: Unit, die_offset: int, ranges: PcRangeReader, references: DieReferences
) -> list[NamedVariable]:
    """Return the variables of the function whose DIE is at this offset.

    A name that occurs twice is located if either occurrence is.
    """
    located: dict[tuple[str, str | None], bool] = {}
    for name, inlined_from, is_located in _variables(unit, die_offset, ranges, references):
        located[name, inlined_from] = is_located or located.get((name, inlined_from), False)
    return [NamedVariable(*key, is_located) for key, is_located in located.items()]


def _variables(
    unit: Unit, die_offset: int, ranges: PcRangeReader, references: DieReferences
) -> Iterator[NamedVariable]:
    owners: list[tuple[int, str | None]] = []  # Each has a depth and the inlined function's name.
    origins: set[tuple[Unit, int]] = set()
    for depth, offset, layout, values in _function_dies(unit, die_offset):
        while owners and depth <= owners[-1][0]:
            owners.pop()
        attributes = unit.attributes(layout.abbreviation, offset)
        name = references.text(unit, attributes, DW_AT_name)
        if layout.tag in (DW_TAG_subprogram, DW_TAG_inlined_subroutine):
            owners.append((depth, name if owners else None))
            # A variable that was optimised out entirely has a DIE only in the abstract instance.
            origin = references.target(unit, *attributes.get(DW_AT_abstract_origin, (0, 0)))
            if origin and origin not in origins:
                origins.add(origin)
                yield from (
                    NamedVariable(declared, owners[-1][1], False) for declared in _declared(*origin, references)
                )
        elif layout.tag in DATA_TAGS and name and owners:
            yield NamedVariable(
                name, owners[-1][1], ranges.covered(DwarfScope(ranges, layout, values), layout, values) is not None
            )


def _declared(unit: Unit, die_offset: int, references: DieReferences) -> Iterator[str]:
    for _, offset, layout, _ in _function_dies(unit, die_offset):
        if layout.tag in DATA_TAGS:
            yield from filter(None, [references.text(unit, unit.attributes(layout.abbreviation, offset), DW_AT_name)])


def _function_dies(unit: Unit, die_offset: int) -> Iterator[DieValues]:
    """Yield a function's DIE and those of its blocks, inlined calls and variables, but no members of local types."""
    dies = read_die_values(unit, is_range_attribute, die_offset)
    deepest = 1
    for found in chain([next(dies)], takewhile(lambda found: found[0] > 0, dies)):
        depth, _, layout, _ = found
        if depth <= deepest:
            deepest = depth + (not depth or layout.tag in BLOCK_TAGS)
            yield found
