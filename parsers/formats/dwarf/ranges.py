"""Reads the addresses that a DIE covers, from a pair of attributes or a range list (DWARF 5, section 2.17)."""

from collections.abc import Iterator
from enum import IntEnum

from ...binary.cursor import Cursor
from . import forms
from .units import Attributes, DW_AT_low_pc, DW_AT_ranges, Unit

DW_AT_high_pc, DW_AT_rnglists_base, DW_AT_GNU_ranges_base = 0x12, 0x74, 0x2132
DW_FORM_rnglistx = 0x23
# These are addr, addrx, addrx1-4 and GNU_addr_index. In any other form DW_AT_high_pc is a length.
_ADDRESS_FORMS = frozenset({forms.DW_FORM_addr, 0x1B, 0x29, 0x2A, 0x2B, 0x2C, 0x1F01, forms.DW_FORM_LLVM_addrx_offset})


class ListEntry(IntEnum):
    """A DW_RLE_* kind of range list entry. Location lists have the same kinds under other numbers."""

    END_OF_LIST = 0
    BASE_ADDRESSX = 1
    STARTX_ENDX = 2
    STARTX_LENGTH = 3
    OFFSET_PAIR = 4
    BASE_ADDRESS = 5
    START_END = 6
    START_LENGTH = 7


def code_ranges(unit: Unit, skeleton: Unit, die: Attributes) -> list[range]:
    """Return the address ranges of a DIE of `unit`.

    Compilers list the one with the entry point first, and a range can be empty.

    `skeleton` holds the addresses; it is `unit` itself unless the DWARF is split.
    """
    form, value = die.get(DW_AT_ranges, (0, None))
    if isinstance(value, int):
        return list(_listed(unit, skeleton, form, value))
    start = skeleton.address(*die[DW_AT_low_pc]) if DW_AT_low_pc in die else None
    if start is None:
        return []
    form, value = die.get(DW_AT_high_pc, (0, 0))
    if not isinstance(value, int):
        return []
    end = skeleton.address(form, value) if form in _ADDRESS_FORMS else start + value
    return [range(start, end or 0)]


def _listed(unit: Unit, skeleton: Unit, form: int, value: int) -> Iterator[range]:
    if unit.encoding.version < 5:
        split_base = 0 if unit is skeleton else skeleton.number(DW_AT_GNU_ranges_base) or 0
        return address_pairs(skeleton.cursor_in("ranges", split_base + value), skeleton)
    if form == DW_FORM_rnglistx:
        value = list_offset(unit, "rnglists", DW_AT_rnglists_base, value)
    cursor = unit.cursor_in("rnglists", value)
    return list_entries(cursor, skeleton, _kinds(cursor))


def _kinds(cursor: Cursor) -> Iterator[ListEntry]:
    while kind := cursor.byte():
        if kind > ListEntry.START_LENGTH:
            raise cursor.error(f"expected a kind of range entry, found {kind:#x}")
        yield ListEntry(kind)


def offset_table(unit: Unit, base_attribute: int) -> int:
    """Return where the offset table of the unit's lists starts. In a .dwo it follows the section's only header."""
    return unit.number(base_attribute) or (12 if unit.encoding.offset_size == 4 else 20)


def list_offset(unit: Unit, section: str, base_attribute: int, index: int) -> int:
    """Return the section offset of the list that a DW_FORM_rnglistx or DW_FORM_loclistx index names."""
    size, table = unit.encoding.offset_size, offset_table(unit, base_attribute)
    return table + unit.cursor_in(section, table + index * size).uint(size)


def address_pairs(cursor: Cursor, skeleton: Unit) -> Iterator[range]:
    """Yield the ranges of a list from before DWARF 5. The caller may read on from `cursor` after each range."""
    size, base = skeleton.encoding.address_size, skeleton.base_address
    while True:
        skeleton.budget.spend(2 * size)
        start, end = cursor.uint(size), cursor.uint(size)
        if not start and not end:
            return
        if start == (1 << 8 * size) - 1:
            base = end
        else:
            yield range(base + start, base + end)


def list_entries(cursor: Cursor, skeleton: Unit, kinds: Iterator[ListEntry]) -> Iterator[range]:
    """Yield the ranges of a DWARF 5 list.

    `kinds` reads the first byte of each entry, and the caller may read on from `cursor` after each range.
    """
    size, base = skeleton.encoding.address_size, skeleton.base_address
    for kind in kinds:
        skeleton.budget.spend(2 * size)
        if kind is ListEntry.OFFSET_PAIR:
            yield range(base + cursor.uleb(), base + cursor.uleb())
        elif kind is ListEntry.BASE_ADDRESSX:
            base = skeleton.address_at(cursor.uleb())
        elif kind is ListEntry.BASE_ADDRESS:
            base = cursor.uint(size)
        elif kind is ListEntry.STARTX_ENDX:
            yield range(skeleton.address_at(cursor.uleb()), skeleton.address_at(cursor.uleb()))
        elif kind is ListEntry.START_END:
            yield range(cursor.uint(size), cursor.uint(size))
        else:
            start = skeleton.address_at(cursor.uleb()) if kind is ListEntry.STARTX_LENGTH else cursor.uint(size)
            yield range(start, start + cursor.uleb())
