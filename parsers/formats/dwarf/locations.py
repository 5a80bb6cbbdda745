"""Reads location lists (DWARF 5, section 2.6.2), which say where in the code a variable has a value.

Expressions are not decoded, as that would fail on vendors' own operations. An empty one says that there is no value.
"""

from collections.abc import Iterator

from ...binary.cursor import Cursor
from .ranges import ListEntry, address_pairs, list_entries, list_offset
from .units import Unit

DW_AT_loclists_base = 0x8C
DW_FORM_loclistx = 0x22
DW_LLE_default_location, DW_LLE_start_length, DW_LLE_GNU_view_pair = 5, 8, 9
EVERYWHERE = range(1 << 64)


def located_ranges(unit: Unit, skeleton: Unit, form: int, value: int) -> list[range]:
    """Return the address ranges in which a location list of `unit` gives a value.

    `skeleton` is `unit` itself unless the DWARF is split.
    """
    defaults: list[range] = []
    if unit.encoding.version == 5:
        if form == DW_FORM_loclistx:
            value = list_offset(unit, "loclists", DW_AT_loclists_base, value)
        cursor = unit.cursor_in("loclists", value)
        pieces = list_entries(cursor, skeleton, _kinds(cursor, defaults))
        return [piece for piece in pieces if cursor.take(cursor.uleb()) and piece] + defaults
    cursor = unit.cursor_in("loc", value)
    pieces = address_pairs(cursor, skeleton) if unit is skeleton else _split_pairs(cursor, skeleton)
    return [piece for piece in pieces if cursor.take(cursor.uint(2)) and piece]


def _kinds(cursor: Cursor, defaults: list[range]) -> Iterator[ListEntry]:
    """Yield the range list kind of each entry, and consume the kinds of entry that only location lists have."""
    while kind := cursor.byte():
        if kind < DW_LLE_default_location:
            yield ListEntry(kind)
        elif kind == DW_LLE_default_location:
            if cursor.take(cursor.uleb()):
                defaults.append(EVERYWHERE)
        elif kind <= DW_LLE_start_length:
            yield ListEntry(kind - 1)
        elif kind == DW_LLE_GNU_view_pair:
            cursor.uleb(), cursor.uleb()
        else:
            raise cursor.error(f"expected a kind of location entry, found {kind:#x}")


def _split_pairs(cursor: Cursor, skeleton: Unit) -> Iterator[range]:
    """Yield the ranges of a location list in a DWARF 4 .dwo, for which compilers write only a start and a length."""
    while kind := cursor.byte():
        if kind != ListEntry.STARTX_LENGTH:
            raise cursor.error(f"expected a kind of location entry, found {kind:#x}")
        skeleton.budget.spend(2 * skeleton.encoding.address_size)
        start = skeleton.address_at(cursor.uleb())
        yield range(start, start + cursor.uint(4))
