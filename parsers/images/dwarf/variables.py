"""Counts each function's parameters and local variables, how many have a location, and for how much of their scope."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ...formats.dwarf.die_layouts import DieValues, read_die_values
from ...formats.dwarf.units import (
    DW_TAG_formal_parameter,
    DW_TAG_inlined_subroutine,
    DW_TAG_subprogram,
    DW_TAG_variable,
    Unit,
)
from ...model import ParameterCounts, ScopeBytes, VariableCounts
from .dangling_references import is_reference
from .pc_ranges import DwarfScope, PcRangeReader, is_range_attribute

DW_TAG_lexical_block = 0x0B
BLOCK_TAGS = (DW_TAG_lexical_block, DW_TAG_inlined_subroutine)
DATA_TAGS = (DW_TAG_formal_parameter, DW_TAG_variable)
# These tags can hold variables or parameters too, which do not belong to the function before or around them:
# entry_point, class, structure, subroutine and union types, common_block, module, namespace.
_OTHER_OWNERS = (0x03, 0x02, 0x13, 0x15, 0x17, 0x1A, 0x1E, 0x39)
OWNERS = frozenset({DW_TAG_subprogram, *BLOCK_TAGS, *_OTHER_OWNERS})


class FunctionStatistics(NamedTuple):
    """The variable counts and location coverage of one function."""

    start: int  # This is the function's address.
    die_offset: int  # This is the offset of its DIE in .debug_info.
    variables: VariableCounts
    scope_bytes: ScopeBytes
    own_parameters: ParameterCounts
    parent_without_code: int | None = None  # This is the DIE offset of an enclosing function that has no addresses.


def is_counted_attribute(attribute: int, form: int) -> bool:
    """Return whether the statistics or the reference check need this attribute's value."""
    return is_range_attribute(attribute, form) or is_reference(attribute, form)


def count_variables(unit: Unit, skeleton: Unit) -> Iterator[FunctionStatistics]:
    """Yield each function's statistics, for DWARF without final addresses, where any location counts."""
    return function_statistics(
        read_die_values(unit, is_range_attribute), PcRangeReader(unit, skeleton, has_addresses=False)
    )


def function_statistics(dies: Iterable[DieValues], ranges: PcRangeReader) -> Iterator[FunctionStatistics]:
    """Yield the statistics of each function that has code. Inlined calls count toward their caller."""
    # A function has its start, its DIE's offset and eight sums: VariableCounts, ScopeBytes and ParameterCounts.
    functions: list[tuple[int, int, list[int]]] = []
    without_code: dict[int, int] = {}  # This maps a depth to the DIE offset of the function without addresses there.
    parents_without_code: dict[int, int] = {}
    # This is the stack of enclosing DIEs, each with its depth, its scope, its function's sums and its tag.
    owners: list[tuple[int, DwarfScope | None, list[int], int]] = [(-1, None, [], 0)]
    for depth, offset, layout, values in dies:
        while depth <= owners[-1][0] and len(owners) > 1:
            owners.pop()
        _, scope, sums, owner_tag = owners[-1]
        tag = layout.tag
        if tag in DATA_TAGS:
            if scope:
                column = 0 if tag == DW_TAG_formal_parameter else 2
                covered = ranges.covered(scope, layout, values)
                sums[column] += 1
                sums[4] += scope.size
                if covered is not None:
                    sums[column + 1] += 1
                    sums[5] += covered
                if tag == DW_TAG_formal_parameter and owner_tag == DW_TAG_subprogram:
                    sums[6] += 1
                    sums[7] += covered is not None
        elif tag == DW_TAG_subprogram:
            is_orphan = owner_tag == DW_TAG_subprogram and scope is None
            scope, sums = DwarfScope(ranges, layout, values), [0] * 8
            die_offset = offset - layout.abbreviation.code_size
            if (start := scope.start) is None:
                without_code[depth] = die_offset
            else:
                functions.append((start, die_offset, sums))
                if is_orphan:
                    parents_without_code[die_offset] = without_code[owners[-1][0]]
            owners.append((depth, None if start is None else scope, sums, tag))
        elif tag in OWNERS:
            is_code = scope and tag in BLOCK_TAGS
            owners.append((depth, DwarfScope(ranges, layout, values) if is_code else None, sums, tag))
    for start, offset, sums in functions:
        yield statistics_from_sums(start, offset, sums)._replace(parent_without_code=parents_without_code.get(offset))


def statistics_from_sums(start: int, die_offset: int, sums: Sequence[int]) -> FunctionStatistics:
    """Return a function's statistics from the fields of `VariableCounts`, `ScopeBytes` and `ParameterCounts`."""
    return FunctionStatistics(
        start=start,
        die_offset=die_offset,
        variables=VariableCounts(*sums[:4]),
        scope_bytes=ScopeBytes(*sums[4:6]),
        own_parameters=ParameterCounts(*sums[6:]),
    )
