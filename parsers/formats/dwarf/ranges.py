"""Where a function in several pieces starts. Compilers list the piece with the entry point first."""

from ...binary.cursor import Cursor
from .units import DW_AT_low_pc, Unit

DW_AT_rnglists_base, DW_AT_GNU_ranges_base = 0x74, 0x2132
DW_FORM_rnglistx = 0x23
DW_RLE_end_of_list, DW_RLE_base_addressx, DW_RLE_startx_endx, DW_RLE_startx_length = range(4)
DW_RLE_offset_pair, DW_RLE_base_address, DW_RLE_start_end, DW_RLE_start_length = range(4, 8)
_LONGEST_PREAMBLE = 8  # entries that only set the base address


def first_address(unit: Unit, skeleton: Unit, form: int, value: int) -> int | None:
    """For a DW_AT_ranges of `unit`. `skeleton` holds the addresses; it is `unit` itself unless the DWARF is split."""
    base = (skeleton.address(*skeleton.root[DW_AT_low_pc]) if DW_AT_low_pc in skeleton.root else None) or 0
    if unit.encoding.version < 5:
        split_base = 0 if unit is skeleton else skeleton.number(DW_AT_GNU_ranges_base) or 0
        return _in_ranges(skeleton, split_base + value, base)
    if form == DW_FORM_rnglistx:
        size = unit.encoding.offset_size
        table = unit.number(DW_AT_rnglists_base) or 4 + 2 * size  # in a .dwo, right after the only header
        value = table + unit.cursor_in("rnglists", table + value * size).uint(size)
    return _in_rnglists(unit.cursor_in("rnglists", value), skeleton, base)


def _in_ranges(unit: Unit, offset: int, base: int) -> int | None:
    cursor, size = unit.cursor_in("ranges", offset), unit.encoding.address_size
    for _ in range(_LONGEST_PREAMBLE):
        start, end = cursor.uint(size), cursor.uint(size)
        if start != (1 << 8 * size) - 1:
            return base + start if start or end else None
        base = end
    return None


def _in_rnglists(cursor: Cursor, skeleton: Unit, base: int) -> int | None:
    for _ in range(_LONGEST_PREAMBLE):
        kind = cursor.byte()
        if kind == DW_RLE_end_of_list:
            break
        if kind == DW_RLE_offset_pair:
            return base + cursor.uleb()
        if kind in (DW_RLE_base_addressx, DW_RLE_startx_endx, DW_RLE_startx_length):
            base = skeleton.address_at(cursor.uleb())
        elif kind in (DW_RLE_base_address, DW_RLE_start_end, DW_RLE_start_length):
            base = cursor.uint(skeleton.encoding.address_size)
        else:
            raise cursor.error(f"expected a kind of range entry, found {kind:#x}")
        if kind not in (DW_RLE_base_addressx, DW_RLE_base_address):
            return base
    return None
