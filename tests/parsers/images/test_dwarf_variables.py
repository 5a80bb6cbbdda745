"""The counts of parameters and locals that `--deep` gives each function."""

import pytest

from debugaudit.parsers.unpack.kinds import Kind
from support import dwarf_writer as dw
from support.dwarf_writer import Entry, uint, uleb
from support.images import view_of

LOCATION = dw.DW_AT_location, dw.DW_FORM_exprloc, b"\x01\xe9"
PARAMETER, LOCAL = Entry(dw.DW_TAG_formal_parameter, [LOCATION]), Entry(dw.DW_TAG_variable, [LOCATION])
BODY = [PARAMETER, Entry(dw.DW_TAG_formal_parameter), LOCAL]
COUNTS = (2, 1, 1, 1)
START = dw.TEXT + dw.FUNCTION_SIZE  # of `b`
ADDR = bytes(8) + uint(dw.TEXT, 8) + uint(START, 8)
UNIT_ATTRIBUTES = dw.stmt_list(), dw.low_pc(dw.TEXT), (dw.DW_AT_addr_base, dw.DW_FORM_sec_offset, uint(8, 4))


def function(place, children=BODY):
    return Entry(dw.DW_TAG_subprogram, [place], children)


def ranges_at(offset):
    return dw.DW_AT_ranges, dw.DW_FORM_sec_offset, uint(offset, 4)


def counts(*entries, version=5, attributes=(), header=None, folder="/nonexistent", **sections):
    """Those of `b`."""
    root = Entry(dw.DW_TAG_compile_unit, [*UNIT_ATTRIBUTES, *attributes], entries)
    info, abbrev = dw.unit(root, version, **(header or {}))
    line = dw.line_program(dw.sequence(dw.TEXT) + dw.sequence(START))
    data = dw.code_object("ab", info=info, abbrev=abbrev, line=line, addr=ADDR, **sections)
    view = view_of(Kind.AMDGCN, data, folder)
    a, b = map(view.variables, view.functions())
    assert a is None
    return b


@pytest.mark.parametrize(
    "place",
    [
        dw.low_pc(START),
        (dw.DW_AT_low_pc, 0x1B, uleb(1)),
        (dw.DW_AT_low_pc, 0x2001, uleb(0) + uint(dw.FUNCTION_SIZE, 4)),
    ],
    ids=["addr", "addrx", "LLVM_addrx_offset"],
)
def test_a_function_in_one_piece(place):
    assert counts(function(place)) == COUNTS


RANGE_LISTS = {
    "base_addressx": b"\x01\x01" + b"\x04\x00\x10",
    "startx_endx": b"\x02\x01\x01",
    "startx_length": b"\x03\x01\x10",
    "offset_pair": b"\x04" + uleb(dw.FUNCTION_SIZE) + uleb(dw.FUNCTION_SIZE + 16),
    "base_address": b"\x05" + uint(START - 4, 8) + b"\x04\x04\x10",
    "start_end": b"\x06" + uint(START, 8) + uint(START + 16, 8),
    "start_length": b"\x07" + uint(START, 8) + b"\x10",
}


def rnglists(entries):
    """A header, one offset, and the list at offset 16, whose last piece is `a`."""
    cold = b"\x07" + uint(dw.TEXT, 8) + b"\x10"
    return dw.with_length(b"\x05\0\x08\0" + uint(1, 4) + uint(4, 4) + entries + cold + b"\0")


@pytest.mark.parametrize("kind", RANGE_LISTS)
def test_a_function_in_pieces(kind):
    section = rnglists(RANGE_LISTS[kind])
    assert counts(function(ranges_at(16)), rnglists=section) == COUNTS
    base = dw.DW_AT_rnglists_base, dw.DW_FORM_sec_offset, uint(100 + 12, 4)
    by_index = function((dw.DW_AT_ranges, dw.DW_FORM_rnglistx, uleb(0)))
    assert counts(by_index, attributes=[base], rnglists=bytes(100) + section) == COUNTS


@pytest.mark.parametrize("words", [(dw.FUNCTION_SIZE, dw.FUNCTION_SIZE + 16), ((1 << 64) - 1, START, 0, 16)])
def test_a_function_in_pieces_before_version_5(words):
    section = bytes(16) + b"".join(uint(word, 8) for word in (*words, 0, 0))
    assert counts(function(ranges_at(16)), version=4, ranges=section) == COUNTS


def test_an_empty_range_list_is_no_function():
    assert counts(function(ranges_at(0)), rnglists=b"\0") is None
    assert counts(function(ranges_at(0)), version=4, ranges=bytes(16)) is None


def test_a_negative_offset_of_the_pieces():
    DW_FORM_sdata = 0x0D
    root = Entry(dw.DW_TAG_compile_unit, [dw.stmt_list()], [function((dw.DW_AT_ranges, DW_FORM_sdata, dw.sleb(-9)))])
    info, abbrev = dw.unit(root)
    (defect,) = view_of(Kind.AMDGCN, dw.code_object(info=info, abbrev=abbrev, line=dw.line_program(b""))).defects()
    assert defect.seen.endswith("expected an offset into .debug_rnglists, found -9")


def test_pieces_in_a_dwo(tmp_path):
    split = Entry(dw.DW_TAG_compile_unit, (), [function((dw.DW_AT_ranges, dw.DW_FORM_rnglistx, uleb(0)))])
    info, abbrev = dw.unit(split, kind=dw.DW_UT_split_compile)
    section = rnglists(RANGE_LISTS["startx_length"])
    (tmp_path / "a.dwo").write_bytes(dw.dwo_file(info=info, abbrev=abbrev, rnglists=section))
    name = dw.name("a.dwo", dw.DW_AT_dwo_name)
    assert counts(attributes=[name], header={"kind": dw.DW_UT_skeleton}, folder=tmp_path) == COUNTS


def test_pieces_in_a_gnu_dwo(tmp_path):
    dwo_id = dw.DW_AT_GNU_dwo_id, dw.DW_FORM_data8, uint(77, 8)
    info, abbrev = dw.unit(Entry(dw.DW_TAG_compile_unit, [dwo_id], [function(ranges_at(16))]), version=4)
    (tmp_path / "a.dwo").write_bytes(dw.dwo_file(info=info, abbrev=abbrev))
    base = dw.DW_AT_GNU_ranges_base, dw.DW_FORM_sec_offset, uint(32, 4)
    section = bytes(48) + uint(dw.FUNCTION_SIZE, 8) + uint(dw.FUNCTION_SIZE + 16, 8) + bytes(16)
    attributes = [dwo_id, base, dw.name("a.dwo", dw.DW_AT_GNU_dwo_name)]
    assert counts(version=4, attributes=attributes, folder=tmp_path, ranges=section) == COUNTS


@pytest.mark.parametrize("tag", [dw.DW_TAG_namespace, dw.DW_TAG_structure_type, dw.DW_TAG_subroutine_type])
def test_what_belongs_to_a_neighbour_is_not_counted(tag):
    other = Entry(tag, (), [LOCAL, PARAMETER])
    assert counts(function(dw.low_pc(START)), other, LOCAL) == COUNTS
    assert counts(function(dw.low_pc(START), [other, *BODY])) == COUNTS


def test_blocks_and_inlined_calls_count_toward_their_function():
    lexical_block, inlined_subroutine = Entry(0x0B, (), [LOCAL]), Entry(0x1D, [dw.low_pc(START)], [PARAMETER])
    assert counts(function(dw.low_pc(START), [lexical_block, inlined_subroutine])) == (1, 1, 1, 1)


def location_list(*pieces):
    return b"".join(b"\x04" + uleb(dw.FUNCTION_SIZE + a) + uleb(dw.FUNCTION_SIZE + b) + e for a, b, e in pieces) + b"\0"


@pytest.mark.parametrize(
    ("listed", "located"),
    [
        (location_list(), 0),
        (location_list((4, 4, b"\x01\x50")), 0),
        (location_list((4, 8, b"\0")), 0),
        (location_list((4, 4, b"\x01\x50"), (4, 8, b"\x01\x50")), 1),
    ],
    ids=["no piece", "no address", "no expression", "one piece"],
)
def test_an_empty_list_is_no_location(listed, located):
    local = Entry(dw.DW_TAG_variable, [(dw.DW_AT_location, dw.DW_FORM_sec_offset, uint(0, 4))])
    assert counts(function(dw.low_pc(START), [local]), loclists=listed) == (0, 0, 1, located)


def test_an_empty_expression_is_no_location():
    local = Entry(dw.DW_TAG_variable, [(dw.DW_AT_location, dw.DW_FORM_exprloc, b"\0")])
    assert counts(function(dw.low_pc(START), [local])) == (0, 0, 1, 0)
