"""Units, forms and split DWARF, against chapter 7 of the DWARF 5 standard."""

import pytest

from debugaudit.parsers.formats.dwarf.sections import PlainSections
from debugaudit.parsers.formats.dwarf.units import read_units
from debugaudit.parsers.unpack.kinds import Kind
from support import dwarf_writer as dw
from support.dwarf_writer import Entry, uint, uleb
from support.images import levels, read_bytes, refusal

DW_AT_lo_user = 0x2000
VARIABLE = Entry(dw.DW_TAG_variable)
ADDRESS, OFFSET = "address", "offset"
# Table 7.6, then GNU's and LLVM's: the code, and a size or a whole value. 0x7f is no abbreviation, so a slip shows.
FORMS = {
    "addr": (0x01, ADDRESS),
    "block2": (0x03, b"\x01\x01" + b"\x7f" * 0x101),
    "block4": (0x04, b"\x02\0\0\0\x7f\x7f"),
    "data2": (0x05, 2),
    "data4": (0x06, 4),
    "data8": (0x07, 8),
    "string": (0x08, b"\x7f\x7f\0"),
    "block": (0x09, b"\x81\x01" + b"\x7f" * 0x81),
    "block1": (0x0A, b"\x81" + b"\x7f" * 0x81),
    "data1": (0x0B, 1),
    "flag": (0x0C, 1),
    "sdata": (0x0D, b"\xff\xff\x7e"),
    "strp": (0x0E, OFFSET),
    "udata": (0x0F, b"\xff" * 9 + b"\x01"),
    "ref_addr": (0x10, OFFSET),
    "ref1": (0x11, 1),
    "ref2": (0x12, 2),
    "ref4": (0x13, 4),
    "ref8": (0x14, 8),
    "ref_udata": (0x15, b"\xff\x7f"),
    "indirect": (0x16, b"\x16\x05\x7f\x7f"),
    "sec_offset": (0x17, OFFSET),
    "exprloc": (0x18, b"\x02\x7f\x7f"),
    "flag_present": (0x19, 0),
    "strx": (0x1A, b"\xff\x7f"),
    "addrx": (0x1B, b"\xff\x7f"),
    "ref_sup4": (0x1C, 4),
    "strp_sup": (0x1D, OFFSET),
    "data16": (0x1E, 16),
    "line_strp": (0x1F, OFFSET),
    "ref_sig8": (0x20, 8),
    "implicit_const": (0x21, b"\xff\x7e"),
    "implicit_const of 0": (0x21, b"\0"),
    "loclistx": (0x22, b"\xff\x7f"),
    "rnglistx": (0x23, b"\xff\x7f"),
    "ref_sup8": (0x24, 8),
    **{f"strx{size}": (0x24 + size, size) for size in (1, 2, 3, 4)},
    **{f"addrx{size}": (0x28 + size, size) for size in (1, 2, 3, 4)},
    "GNU_addr_index": (0x1F01, b"\xff\x7f"),
    "GNU_str_index": (0x1F02, b"\xff\x7f"),
    "GNU_ref_alt": (0x1F20, OFFSET),
    "GNU_strp_alt": (0x1F21, OFFSET),
    "LLVM_addrx_offset": (0x2001, b"\xff\x7f" + b"\x7f" * 4),
}


def root(*attributes, children=(VARIABLE,), tag=dw.DW_TAG_compile_unit):
    return Entry(tag, (*attributes, dw.stmt_list()), children)


def read(info, abbrev, folder="/nonexistent", **sections):
    sections.setdefault("line", dw.line_program(dw.sequence(dw.TEXT)))
    return read_bytes(Kind.AMDGCN, dw.code_object(info=info, abbrev=abbrev, **sections), folder)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_is_stepped_over(form):
    code, size = FORMS[form]
    for version, address_size, offset_size in [(5, 8, 4), (5, 4, 8), (4, 8, 8), (3, 8, 4), (2, 8, 4)]:
        is_address = size == ADDRESS or (form, version) == ("ref_addr", 2)
        width = address_size if is_address else offset_size if size == OFFSET else size
        value = DW_AT_lo_user, code, width if isinstance(width, bytes) else b"\x7f" * width
        entry = root(value, dw.name("after"), children=[Entry(dw.DW_TAG_subprogram, [value]), VARIABLE])
        info, abbrev = dw.unit(entry, version, offset_size, address_size)
        (unit,) = read_units(PlainSections({"info": info, "abbrev": abbrev}))
        assert unit.text(dw.DW_AT_name) == "after"
        assert [(depth, found.tag) for depth, found, _ in unit.dies(range(0x50))] == [
            (0, 0x11),
            (1, 0x2E),
            (1, 0x34),
        ]


@pytest.mark.parametrize("offset_size", [4, 8])
@pytest.mark.parametrize("form", ["strp", "line_strp", "strx", "strx1", "strx2", "strx3", "strx4", "indirect"])
def test_every_string_form(form, offset_size):
    code, size = FORMS[form]
    value = {"strx": uleb(1), "indirect": b"\x08a.hip\0"}.get(form) or (
        uint(6, offset_size) if size == OFFSET else uint(1, size)
    )
    base = dw.DW_AT_str_offsets_base, dw.DW_FORM_sec_offset, uint(40, offset_size)
    strings = {"line_str" if form == "line_strp" else "str": b"other\0a.hip\0"}
    offsets = bytes(40 + offset_size) + uint(6, offset_size)
    entry = root((dw.DW_AT_name, code, value), base)
    assert read(*dw.unit(entry, offset_size=offset_size), str_offsets=offsets, **strings).sources == ("a.hip",)


@pytest.mark.parametrize("order", ["little", "big"])
@pytest.mark.parametrize(("version", "offset_size"), [(2, 4), (3, 4), (3, 8), (4, 4), (4, 8), (5, 4), (5, 8)])
def test_versions_formats_and_byte_orders(version, offset_size, order):
    rows = dw.set_address(dw.TEXT, order=order) + dw.COPY + dw.advance_pc(4) + dw.END_SEQUENCE
    line = dw.line_program(rows, version, offset_size, order)
    for children, level in [([VARIABLE], "full"), ([Entry(dw.DW_TAG_subprogram)], "line-tables")]:
        info, abbrev = dw.unit(root(children=children), version, offset_size, order=order)
        image = read(info, abbrev, line=line, order="<" if order == "little" else ">")
        assert levels(image) == {"kernel": level}
        assert image.sources == ("/src/a.hip",)


# Table 7.3: every tag that ends in _type, DW_TAG_typedef, DW_TAG_formal_parameter and DW_TAG_variable.
DATA_TAGS = {1, 2, 4, 5, 15, 16, 18, 19, 21, 22, 23, 31, 32, 33, 36, 38, 41, 45, 49, 52, 53, 55, 56, 59, 64, 66, 68, 70}
DATA_TAGS |= {71, 75}


def test_which_tags_make_a_unit_full():
    found = {tag: read(*dw.unit(root(children=[Entry(tag)]))).level for tag in range(1, 0x4C)}
    assert found == {tag: "full" if tag in DATA_TAGS else "line-tables" for tag in found}


def test_an_abbreviation_that_the_unit_does_not_use():
    _, abbrev = dw.unit(root(children=[Entry(dw.DW_TAG_subprogram), VARIABLE]))
    info, _ = dw.unit(root(children=[Entry(dw.DW_TAG_subprogram)]))
    assert read(info, abbrev).level == "line-tables"


def test_abbreviation_codes_of_two_bytes():
    assert read(*dw.unit(root(children=[*200 * [Entry(dw.DW_TAG_subprogram)], VARIABLE]))).level == "full"


@pytest.mark.parametrize("offset_size", [4, 8])
@pytest.mark.parametrize(
    ("kind", "tag", "level"),
    [
        (dw.DW_UT_compile, dw.DW_TAG_compile_unit, "full"),
        (dw.DW_UT_partial, dw.DW_TAG_partial_unit, "full"),
        (dw.DW_UT_skeleton, dw.DW_TAG_skeleton_unit, "full"),
        (dw.DW_UT_split_compile, dw.DW_TAG_compile_unit, "full"),
        # A type unit names a line program only for its file names.
        (dw.DW_UT_type, dw.DW_TAG_type_unit, "line-directives"),
        (dw.DW_UT_split_type, dw.DW_TAG_type_unit, "line-directives"),
    ],
)
def test_every_unit_type(kind, tag, level, offset_size):
    assert read(*dw.unit(root(tag=tag), offset_size=offset_size, kind=kind)).level == level


@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.parametrize(("dwo_id", "level"), [(77, "full"), (78, "line-tables")])
def test_a_dwo_counts_only_with_the_right_id(tmp_path, version, dwo_id, level):
    def half(kind, unit_id, *attributes, children=()):
        if version == 5:
            return dw.unit(root(*attributes, children=children), kind=kind, dwo_id=unit_id)
        gnu_id = dw.DW_AT_GNU_dwo_id, dw.DW_FORM_data8, uint(unit_id, 8)
        return dw.unit(root(*attributes, gnu_id, children=children), version)

    info, abbrev = half(dw.DW_UT_split_compile, dwo_id, children=[VARIABLE])
    (tmp_path / "a.dwo").write_bytes(dw.dwo_file(info=info, abbrev=abbrev))
    name = dw.name("build/a.dwo", dw.DW_AT_dwo_name if version == 5 else dw.DW_AT_GNU_dwo_name)
    image = read(*half(dw.DW_UT_skeleton, 77, name), tmp_path)
    assert (image.level, image.missing_dwo) == (level, () if level == "full" else ("build/a.dwo",))


@pytest.mark.parametrize(
    ("built", "reason"),
    [
        (dw.unit(root(), version=6), "opaque: DWARF version 6 is newer than version 5"),
        (dw.unit(root(), kind=0x80), "opaque: .debug_info at offset 0x0: the unit type 0x80 is a vendor's own"),
        (dw.unit(root(), version=1), "damaged: .debug_info at offset 0x4: expected DWARF version 2 to 5, found 1"),
        (dw.unit(root(), kind=7), "expected a unit type, found 0x7"),
        (dw.unit(root(), address_size=0), "expected an address size"),
        (dw.unit(root((DW_AT_lo_user, 0x2D, b""))), "expected a DWARF form, found 0x2d"),
        (dw.unit(root(tag=dw.DW_TAG_variable)), "expected a unit entry"),
        (dw.unit(root(), table=1 << 20), "damaged: .debug_abbrev at offset 0x100000"),
        (dw.unit(Entry(dw.DW_TAG_compile_unit, [dw.stmt_list(5)])), "expected a line program at 0x5"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_unknown(built, reason):
    image = read(*built)
    assert reason in refusal(image)
    assert (levels(image), image.arch) == ({"kernel": "unknown"}, "gfx90a")
