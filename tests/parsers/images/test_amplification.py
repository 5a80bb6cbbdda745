"""Small inputs whose references would multiply into gigabytes or hours, if each were followed."""

import tracemalloc

import pytest

from debugaudit.parsers.unpack.kinds import Kind
from support import dwarf_writer as dw
from support import spirv_writer as sv
from support.dwarf_writer import Entry, uint, uleb
from support.images import kernels, levels, read_bytes, refusal

MANY = 5000
LONG_TEXT = b"x" * 200_000 + b"\0"
MOST_MEMORY = 100 << 20


def read(kind, data):
    tracemalloc.start()
    try:
        image = read_bytes(kind, data)
        assert tracemalloc.get_traced_memory()[1] < MOST_MEMORY
        return image
    finally:
        tracemalloc.stop()


def read_dwarf(functions=("kernel",), **sections):
    return read(Kind.AMDGCN, dw.code_object(functions, **sections))


def test_units_that_share_one_long_name():
    info, abbrev = dw.unit(Entry(dw.DW_TAG_compile_unit, [(dw.DW_AT_name, dw.DW_FORM_strp, uint(0, 4))]))
    assert "beyond reason" in refusal(read_dwarf(info=MANY * info, abbrev=abbrev, str=LONG_TEXT))


def test_units_whose_abbreviation_tables_overlap():
    row = dw.unit(Entry(dw.DW_TAG_compile_unit))[1][:-1]
    info = b"".join(dw.unit(Entry(dw.DW_TAG_compile_unit), table=number * len(row))[0] for number in range(MANY))
    assert "beyond reason" in refusal(read_bytes(Kind.AMDGCN, dw.code_object(info=info, abbrev=MANY * row)))


def test_units_with_attributes_that_take_no_bytes():
    info, abbrev = dw.unit(Entry(dw.DW_TAG_compile_unit, MANY * [(0x3F, dw.DW_FORM_flag_present, b"")]))
    assert "at most 256 attributes" in refusal(read_dwarf(info=MANY * info, abbrev=abbrev))


@pytest.mark.parametrize(
    ("version", "tables"),
    [
        (4, LONG_TEXT + b"\0" + MANY * b"a\0\x01\0\0" + b"\0"),
        (5, bytes([1, 1, dw.DW_FORM_line_strp]) + uleb(MANY) + MANY * uint(0, 4) + b"\0\0"),
    ],
    ids=["folder", "path"],
)
def test_files_that_share_one_long_string(version, tables):
    assert "beyond reason" in refusal(read_dwarf(line=dw.line_program(b"", version, tables=tables), line_str=LONG_TEXT))


def test_sequences_that_each_span_every_function():
    names = [f"f{number}" for number in range(MANY)]
    span = dw.set_address(dw.TEXT) + dw.COPY + dw.advance_pc((MANY - 1) * dw.FUNCTION_SIZE) + dw.COPY + dw.END_SEQUENCE
    found = levels(read_bytes(Kind.AMDGCN, dw.code_object(names, line=dw.line_program(MANY * span))))
    assert {name for name, level in found.items() if level != "none"} == {names[0], names[-1]}


def test_entry_points_that_share_one_long_function():
    body = (sv.op(sv.OpLine, sv.FILE, line, 1) + sv.op(sv.OpStore, 0, 0) for line in range(1, MANY))
    data = sv.module(sv.function(10, *body))
    entry_points = (word for number in range(MANY) for word in sv.op(sv.OpEntryPoint, 6, 10, f"k{number}"))
    image = read(Kind.SPIRV, data + b"".join(uint(word, 4) for word in entry_points))
    assert list(kernels(image).values()) == MANY * ["line-directives"]


def test_ptx_sections_inside_each_other():
    head = '.version 8.0\n.target sm_80, debug\n.file 1 "a.cu"\n.entry k(){.loc 1 3 0\nret;}\n'
    text = head + MANY * ".section .debug_info {\n" + MANY * "}"
    assert read(Kind.PTX, text.encode()).level == "line-directives"
