"""Counts each function's parameters and local variables, and how many of them have a location."""

from collections.abc import Iterator

from ...formats.dwarf.ranges import first_address
from ...formats.dwarf.units import (
    Abbreviation,
    DW_AT_const_value,
    DW_AT_location,
    DW_AT_low_pc,
    DW_AT_ranges,
    DW_TAG_formal_parameter,
    DW_TAG_subprogram,
    DW_TAG_variable,
    Unit,
)
from ...model import Variables

# What else can hold variables or parameters. The walk must meet these, or it would count theirs toward the function
# before or around them: entry_point, class, structure, subroutine and union types, common_block, module, namespace.
_OTHER_OWNERS = (0x03, 0x02, 0x13, 0x15, 0x17, 0x1A, 0x1E, 0x39)
_TAGS = frozenset({DW_TAG_subprogram, DW_TAG_formal_parameter, DW_TAG_variable, *_OTHER_OWNERS})


def count_variables(unit: Unit, skeleton: Unit) -> Iterator[tuple[int, Variables]]:
    """The start address and the counts of each function with code. Inlined copies count toward their caller.

    `skeleton` holds the addresses; it is `unit` itself unless the DWARF is split.
    """
    open_scopes: list[tuple[int, int | None, list[int]]] = []  # depth, address, counts
    traits: dict[int, bool] = {}
    for depth, abbreviation, offset in unit.entries(_TAGS):
        while open_scopes and depth <= open_scopes[-1][0]:
            yield from _close(*open_scopes.pop()[1:])
        if id(abbreviation) not in traits:
            traits[id(abbreviation)] = _has_place(abbreviation)
        has_place, tag = traits[id(abbreviation)], abbreviation.tag
        if tag in (DW_TAG_formal_parameter, DW_TAG_variable):
            if open_scopes:
                counts, column = open_scopes[-1][2], 0 if tag == DW_TAG_formal_parameter else 2
                counts[column] += 1
                counts[column + 1] += has_place
        else:
            start = _start(unit, skeleton, abbreviation, offset) if has_place and tag == DW_TAG_subprogram else None
            open_scopes.append((depth, start, [0, 0, 0, 0]))
    for _, address, counts in open_scopes:
        yield from _close(address, counts)


def _start(unit: Unit, skeleton: Unit, function: Abbreviation, offset: int) -> int | None:
    values = unit.attributes(function, offset, last=DW_AT_low_pc)
    if DW_AT_low_pc in values:
        return skeleton.address(*values[DW_AT_low_pc])
    form, value = values[DW_AT_ranges]
    return first_address(unit, skeleton, form, value) if isinstance(value, int) else None


def _has_place(abbreviation: Abbreviation) -> bool:
    """A location's presence is enough. Decoding it would fail on vendors' own operations."""
    is_data = abbreviation.tag in (DW_TAG_formal_parameter, DW_TAG_variable)
    wanted = (DW_AT_location, DW_AT_const_value) if is_data else (DW_AT_low_pc, DW_AT_ranges)
    return any(attribute in wanted for attribute, _, _ in abbreviation.specs)


def _close(address: int | None, counts: list[int]) -> Iterator[tuple[int, Variables]]:
    if address is not None:
        yield address, Variables(*counts)
