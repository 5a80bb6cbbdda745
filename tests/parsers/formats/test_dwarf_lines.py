"""Line programs, against section 6.2 of the DWARF 5 standard, and how their rows find functions."""

import pytest

from debugaudit.parsers.formats.dwarf.lines import read_programs
from debugaudit.parsers.formats.dwarf.sections import PlainSections
from debugaudit.parsers.unpack.kinds import Kind
from support import dwarf_writer as dw
from support import elf_writer as elf
from support.dwarf_writer import COPY, END_SEQUENCE, uint, uleb
from support.images import levels, read_bytes, refusal

R_AMDGPU_ABS64, SHT_CREL = 3, 0x40000014


def program(opcodes=b"", sections=None, **header):
    (found,) = read_programs(PlainSections({"line": dw.line_program(opcodes, **header), **(sections or {})}))
    return found


def special(address, line, opcode_base=13):
    return bytes([line - dw.LINE_BASE + dw.LINE_RANGE * address + opcode_base])


OPCODES = {
    "copy": (COPY, (0, 1, 1)),
    "special": (special(3, 8), (3, 1, 9)),
    "special, back": (dw.advance_line(9) + special(0, -5), (0, 1, 5)),
    "advance_pc": (dw.advance_pc(0x12345) + COPY, (0x12345, 1, 1)),
    "advance_line": (dw.advance_line(100_000) + dw.advance_line(-8193) + COPY, (0, 1, 91_808)),
    "set_file": (b"\x04" + uleb(300) + COPY, (0, 300, 1)),
    "set_column": (b"\x05\x20\x05" + uleb(5000) + COPY, (0, 1, 1)),
    "flags": (b"\x06\x07\x0a\x0b" + COPY, (0, 1, 1)),
    "const_add_pc": (b"\x08" + COPY, ((255 - 13) // dw.LINE_RANGE, 1, 1)),
    "fixed_advance_pc": (b"\x09\x80\x81" + COPY, (0x8180, 1, 1)),
    "set_isa": (b"\x0c" + uleb(200) + COPY, (0, 1, 1)),
    "set_discriminator": (dw.extended(4, uleb(200)) + COPY, (0, 1, 1)),
    "a vendor's extended opcode": (dw.extended(0x90, 200 * COPY) + COPY, (0, 1, 1)),
    "end_sequence resets": (b"\x04\x02" + dw.advance_line(5) + dw.advance_pc(5) + END_SEQUENCE + COPY, (0, 1, 1)),
    "set_address keeps the line": (dw.advance_line(5) + dw.set_address(64) + COPY, (64, 1, 6)),
}


def rows(opcodes, **header):
    return [row[:3] for run in program(opcodes + END_SEQUENCE, **header).sequences() for row in run.rows]


@pytest.mark.parametrize("version", [2, 3, 4, 5])
@pytest.mark.parametrize("name", OPCODES)
def test_every_opcode(name, version):
    opcodes, row = OPCODES[name]
    assert rows(opcodes, version=version) == [row]


def test_the_instruction_length_scales_all_but_fixed_advances():
    assert rows(special(1, 0) + dw.advance_pc(2) + b"\x09\x01\0" + b"\x08" + COPY, quantum=4) == [(4, 1, 1), (81, 1, 1)]


def test_the_header_says_which_opcodes_are_standard():
    assert rows(b"\x0d\x81\x01\x01" + special(1, 1, 14), counts=dw.OPERAND_COUNTS + b"\x02") == [(1, 1, 2)]
    assert rows(b"\x0a", version=2, counts=dw.OPERAND_COUNTS[:9]) == [(0, 1, 1 + dw.LINE_BASE)]


def test_version_5_file_tables():
    folders = bytes([1, 1, dw.DW_FORM_line_strp, 2]) + uint(0, 4) + uint(7, 4)
    # Path, folder as data2, time, size, MD5 and embedded source.
    columns = bytes([6, 1, 0x08, 2, 0x05, 3, 0x09, 4, 0x0F, 5, 0x1E]) + uleb(0x2001) + b"\x08"
    files = [(b"a.hip", 0, b"int x;"), (b"b.h", 1, b""), (b"/usr/c.h", 1, b"")]
    entries = b"".join(b"%s\0%c\0\x01T\x80\x01%s%s\0" % (path, at, 16 * b"M", text) for path, at, text in files)
    found = program(tables=folders + columns + b"\x03" + entries, sections={"line_str": b"/build\0inc\0"}).files
    assert found.by_number == {0: "/build/a.hip", 1: "/build/inc/b.h", 2: "/usr/c.h"}
    assert found.has_source_text


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (dw.line_program(dw.sequence(dw.TEXT), version=6), "opaque: DWARF version 6 is newer"),
        (dw.line_program(b"\x02\x80"), "the last opcode runs past the end"),
        (dw.line_program(b"\x02" + 20 * b"\x80"), "expected the end of a LEB128 number"),
        (dw.line_program(b"\0\0"), "found a length of 0"),
        (dw.line_program(b"", tables=b"\0" + uleb(1 << 40)), "a plausible number of files"),
        (dw.line_program(dw.sequence(dw.TEXT))[:-1], "damaged: .debug_line at offset 0x4"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_unknown(line, reason):
    assert reason in refusal(read_bytes(Kind.AMDGCN, dw.code_object(line=line)))


@pytest.mark.parametrize("tombstone", [0, 1, (1 << 64) - 1])
def test_lines_of_dropped_code_belong_to_no_function(tombstone):
    reach = dw.advance_pc(dw.TEXT + 8) + COPY
    line = dw.line_program(dw.set_address(tombstone) + COPY + reach + END_SEQUENCE)
    assert levels(read_bytes(Kind.AMDGCN, dw.code_object(line=line))) == {"kernel": "none"}


def relocatable(relocation_type=R_AMDGPU_ABS64, addend=0, crel=False):
    """Two functions at address 0 of their own sections. The lines are those of `b`."""
    line = dw.line_program(dw.sequence(0))
    relocation = elf.Relocation(line.index(dw.set_address(0)) + 3, relocation_type, "b", addend)
    sections = [elf.Section(f".text.{name}", bytes(16), flags=elf.SHF_EXECINSTR) for name in "ab"]
    sections.append(elf.Section(".debug_line", line, relocations=() if crel else (relocation,)))
    if crel:
        sections.append(elf.Section(".crel.debug_line", b"\x0c", SHT_CREL, info=3))
    symbols = [elf.Symbol(name, f".text.{name}", 0, 16, elf.STT_FUNC) for name in "ab"]
    return read_bytes(Kind.AMDGCN, elf.build_elf(sections, symbols, machine=elf.EM_AMDGPU))


@pytest.mark.parametrize("addend", [0, None], ids=["RELA", "REL"])
def test_relocations_tell_functions_apart(addend):
    assert levels(relocatable(addend=addend)) == {"a": "none", "b": "line-directives"}


def test_relocations_that_cannot_be_applied_are_unknown():
    assert refusal(relocatable(200)) == "opaque: .debug_line: the relocation type 200 is not a known one"
    assert refusal(relocatable(crel=True)).startswith("opaque: .debug_line: has compact relocations")


@pytest.mark.parametrize(("form", "section"), [(dw.DW_FORM_line_strp, "line_str"), (dw.DW_FORM_strp, "str")])
def test_equal_tables_of_files_with_other_strings(form, section):
    tables = bytes([0, 0, 1, 1, form, 1]) + uint(0, 4)
    for name in ("a.hip", "b.hip"):
        assert program(tables=tables, sections={section: name.encode() + b"\0"}).files.by_number == {0: name}
