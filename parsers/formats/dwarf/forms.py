"""Reads attribute forms (DWARF 5, section 7.5.6), including the GNU and LLVM extensions."""

from typing import NamedTuple

from ...binary.cursor import Bytes, Cursor
from ...errors import ReadError, Unsupported

DW_FORM_addr, DW_FORM_string, DW_FORM_sdata, DW_FORM_strp, DW_FORM_ref_addr = 0x01, 0x08, 0x0D, 0x0E, 0x10
DW_FORM_indirect, DW_FORM_line_strp, DW_FORM_implicit_const, DW_FORM_LLVM_addrx_offset = 0x16, 0x1F, 0x21, 0x2001
DW_FORM_block1, DW_FORM_exprloc, DW_FORM_strp_sup, DW_FORM_GNU_strp_alt = 0x0A, 0x18, 0x1D, 0x1F21
STRING_INDEX_FORMS = frozenset({0x1A, 0x25, 0x26, 0x27, 0x28, 0x1F02})  # strx, strx1-4, GNU_str_index

# These size classes stand in for the size of a form that has no fixed size.
LEB, STRING, OTHER = -1, -2, -3
_SIZES = {
    **dict.fromkeys((0x19, DW_FORM_implicit_const), 0),  # flag_present
    **dict.fromkeys((0x0B, 0x0C, 0x11, 0x25, 0x29), 1),  # data1, flag, ref1, strx1, addrx1
    **dict.fromkeys((0x05, 0x12, 0x26, 0x2A), 2),  # data2, ref2, strx2, addrx2
    **dict.fromkeys((0x27, 0x2B), 3),  # strx3, addrx3
    **dict.fromkeys((0x06, 0x13, 0x1C, 0x28, 0x2C), 4),  # data4, ref4, ref_sup4, strx4, addrx4
    **dict.fromkeys((0x07, 0x14, 0x20, 0x24), 8),  # data8, ref8, ref_sig8, ref_sup8
    0x1E: 16,  # data16
    # udata, ref_udata, strx, addrx, loclistx, rnglistx, GNU_addr_index, GNU_str_index
    **dict.fromkeys((DW_FORM_sdata, 0x0F, 0x15, 0x1A, 0x1B, 0x22, 0x23, 0x1F01, 0x1F02), LEB),
    DW_FORM_string: STRING,
}
# sec_offset, strp_sup, GNU_ref_alt, GNU_strp_alt
_OFFSET_FORMS = frozenset({DW_FORM_strp, DW_FORM_line_strp, 0x17, 0x1D, 0x1F20, 0x1F21})
_BLOCK_LENGTHS = {0x0A: 1, 0x03: 2, 0x04: 4, 0x09: LEB, 0x18: LEB}  # block1, block2, block4, block, exprloc
BLOCK_FORMS = frozenset(_BLOCK_LENGTHS)
ULEB_FORMS = frozenset(form for form, size in _SIZES.items() if size == LEB and form != DW_FORM_sdata)
UNIT_REFERENCE_FORMS = frozenset(range(0x11, 0x16))  # ref1 to ref_udata

Value = int | str | Bytes


class Encoding(NamedTuple):
    """The parameters of a unit or line program that decide the sizes of its forms."""

    version: int
    address_size: int
    offset_size: int


def read_length(cursor: Cursor) -> tuple[Cursor, int]:
    """Step over a unit or a line program. Return a cursor confined to it, and the size of its offsets."""
    length, offset_size = cursor.uint(4), 4
    if length == 0xFFFFFFFF:
        length, offset_size = cursor.uint(8), 8
    start = cursor.skip(length)
    return Cursor(cursor.data, cursor.what, start, cursor.offset, cursor.order), offset_size


def read_version(cursor: Cursor) -> int:
    """Read a DWARF version number, and raise an error unless it is 2 to 5."""
    version = cursor.uint(2)
    if 5 < version < 16:
        raise Unsupported(f"DWARF version {version} is newer than version 5, the last that can be read")
    if not 2 <= version <= 5:
        raise ReadError(f"expected DWARF version 2 to 5, found {version}", cursor.offset - 2, cursor.what)
    return version


def size_of(form: int, encoding: Encoding) -> int:
    """Return the form's size in bytes, or `LEB`, `STRING` or `OTHER` if the size varies."""
    if form == DW_FORM_addr or (form == DW_FORM_ref_addr and encoding.version == 2):
        return encoding.address_size
    if form in _OFFSET_FORMS or form == DW_FORM_ref_addr:
        return encoding.offset_size
    return _SIZES.get(form, OTHER)


def read_form(cursor: Cursor, form: int, encoding: Encoding) -> tuple[int, Value]:
    """Read one value. Return its form, with DW_FORM_indirect resolved, and the value."""
    while form == DW_FORM_indirect:
        form = cursor.uleb()
    size = size_of(form, encoding)
    if size >= 0:
        return form, cursor.uint(size)
    if size == LEB:
        return form, cursor.sleb() if form == DW_FORM_sdata else cursor.uleb()
    if size == STRING:
        return form, cursor.string()
    if form in _BLOCK_LENGTHS:
        length_size = _BLOCK_LENGTHS[form]
        return form, cursor.take(cursor.uleb() if length_size == LEB else cursor.uint(length_size))
    if form == DW_FORM_LLVM_addrx_offset:
        return form, cursor.uleb() << 32 | cursor.uint(4)
    raise cursor.error(f"expected a DWARF form, found {form:#x}")


def has_more(cursor: Cursor) -> bool:
    """Return whether another unit follows. A section may end in a few bytes of padding."""
    return cursor.end - cursor.offset >= 16 or any(cursor.data[cursor.offset : cursor.end])
