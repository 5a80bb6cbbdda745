"""Small images with one fault each in their DWARF."""

from support import dwarf_writer as dw
from support.dwarf_writer import Entry, uint, uleb
from support.samples import sample

DW_AT_high_pc, DW_AT_type, DW_FORM_ref_addr, DW_FORM_ref4 = 0x12, 0x49, 0x10, 0x13
DW_LNS_set_file, DW_LNCT_LLVM_source = b"\x04", 0x2001
_RANGE = dw.low_pc(dw.TEXT), (DW_AT_high_pc, dw.DW_FORM_data4, uint(dw.FUNCTION_SIZE, 4))
_TYPE_OFFSET = 12 + 1 + 4 + 8 + 4  # the unit's header, and its own entry


def sound(*attributes, rows=b"", line=3):
    """A kernel with one variable, and three lines of source. `attributes` replace those of the variable."""
    usual = dw.name("v"), (DW_AT_type, DW_FORM_ref4, uint(_TYPE_OFFSET, 4))
    variable = Entry(dw.DW_TAG_variable, list({item[0]: item for item in (*usual, *attributes)}.values()))
    children = (
        Entry(dw.DW_TAG_base_type, [dw.name("int")]),
        Entry(dw.DW_TAG_subprogram, [dw.name("kernel"), *_RANGE], [variable]),
    )
    info, abbrev = dw.unit(
        Entry(dw.DW_TAG_compile_unit, [(dw.DW_AT_stmt_list, dw.DW_FORM_sec_offset, uint(0, 4)), *_RANGE], children)
    )
    columns = bytes([2, 1, dw.DW_FORM_string]) + uleb(DW_LNCT_LLVM_source) + bytes([dw.DW_FORM_string])
    tables = bytes([1, 1, dw.DW_FORM_string, 1]) + b"/src\0" + columns + b"\x02" + 2 * b"a.hip\0one\ntwo\nthree\n\0"
    program = dw.line_program(rows + dw.sequence(dw.TEXT, line), tables=tables)
    return dw.code_object(info=info, abbrev=abbrev, line=program, str=b"v\0", loclists=bytes(16))


def _with_a_far_context():
    data = bytearray(sample("chain_sm100.cubin").read_bytes())
    data[data.index(b"\x00\x03\x90") + 3] = 0x7F
    return bytes(data)


# The kind of defect, words of its description, and the image.
FAULTY = {
    "inside an entry": (
        "dangling-reference",
        "no DIE starts",
        sound((DW_AT_type, DW_FORM_ref4, uint(_TYPE_OFFSET + 1, 4))),
    ),
    "past the unit": ("dangling-reference", "refers past its end", sound((DW_AT_type, DW_FORM_ref4, uint(0x999, 4)))),
    "past the section": ("dangling-reference", "offset 0x999", sound((DW_AT_type, DW_FORM_ref_addr, uint(0x999, 4)))),
    "string": ("dangling-reference", "a string outside", sound((dw.DW_AT_name, dw.DW_FORM_strp, uint(0x999, 4)))),
    "location list": (
        "dangling-reference",
        ".debug_loclists",
        sound((dw.DW_AT_location, dw.DW_FORM_sec_offset, uint(0x999, 4))),
    ),
    "file": ("dangling-reference", "names file 9", sound(rows=DW_LNS_set_file + uleb(9))),
    "line": ("line-past-source", "line 5 of /src/a.hip", sound(line=5)),
    "context": ("inline-context", "no earlier row", _with_a_far_context()),
}
