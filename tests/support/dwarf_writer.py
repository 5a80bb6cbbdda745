"""Builds DWARF from named parts, following chapters 6.2 and 7 of the DWARF 5 standard."""

import struct
from typing import NamedTuple

from support import elf_writer as elf

DW_TAG_formal_parameter, DW_TAG_compile_unit, DW_TAG_structure_type, DW_TAG_subroutine_type = 0x05, 0x11, 0x13, 0x15
DW_TAG_base_type, DW_TAG_subprogram, DW_TAG_variable, DW_TAG_namespace = 0x24, 0x2E, 0x34, 0x39
DW_TAG_partial_unit, DW_TAG_type_unit, DW_TAG_skeleton_unit = 0x3C, 0x41, 0x4A
DW_AT_location, DW_AT_name, DW_AT_stmt_list, DW_AT_low_pc, DW_AT_producer, DW_AT_ranges = 2, 3, 0x10, 0x11, 0x25, 0x55
DW_AT_str_offsets_base, DW_AT_addr_base, DW_AT_rnglists_base, DW_AT_dwo_name = 0x72, 0x73, 0x74, 0x76
DW_AT_GNU_dwo_name, DW_AT_GNU_dwo_id, DW_AT_GNU_ranges_base = 0x2130, 0x2131, 0x2132
DW_FORM_addr, DW_FORM_data4, DW_FORM_data8, DW_FORM_string, DW_FORM_strp, DW_FORM_udata = 1, 6, 7, 8, 0x0E, 0x0F
DW_FORM_sec_offset, DW_FORM_exprloc, DW_FORM_flag_present, DW_FORM_line_strp = 0x17, 0x18, 0x19, 0x1F
DW_FORM_implicit_const, DW_FORM_rnglistx = 0x21, 0x23
DW_UT_compile, DW_UT_type, DW_UT_partial, DW_UT_skeleton, DW_UT_split_compile, DW_UT_split_type = range(1, 7)

COPY, END_SEQUENCE = b"\x01", b"\x00\x01\x01"
OPERAND_COUNTS = bytes([0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1])
LINE_BASE, LINE_RANGE = -5, 14
TEXT, FUNCTION_SIZE, EF_AMDGPU_MACH_GFX90A = 0x1000, 0x100, 0x3F


class Entry(NamedTuple):
    tag: int
    attributes: tuple = ()  # of (attribute, form, encoded value)
    children: tuple = ()


def uleb(value):
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + uleb(value >> 7)


def sleb(value):
    return bytes([value & 0x7F]) if -0x40 <= value < 0x40 else bytes([value & 0x7F | 0x80]) + sleb(value >> 7)


def uint(value, size, order="little"):
    return value.to_bytes(size, order)


def name(text, attribute=DW_AT_name):
    return attribute, DW_FORM_string, text.encode() + b"\0"


def stmt_list(offset=0):
    return DW_AT_stmt_list, DW_FORM_data4, uint(offset, 4)


def low_pc(address):
    return DW_AT_low_pc, DW_FORM_addr, uint(address, 8)


def with_length(body, offset_size=4, order="little"):
    return (b"\xff" * 4 if offset_size == 8 else b"") + uint(len(body), offset_size, order) + body


def unit(root, version=5, offset_size=4, address_size=8, kind=DW_UT_compile, table=0, dwo_id=0, order="little"):
    """The unit, and its abbreviation table, which belongs at the offset `table`. Each entry has its own code."""
    abbreviations = []

    def encode(entry):
        code = uleb(len(abbreviations) + 1)
        specs = b"".join(
            uleb(attribute) + uleb(form) + (value if form == DW_FORM_implicit_const else b"")
            for attribute, form, value in entry.attributes
        )
        abbreviations.append(code + uleb(entry.tag) + bytes([bool(entry.children)]) + specs + b"\0\0")
        values = b"".join(value for _, form, value in entry.attributes if form != DW_FORM_implicit_const)
        return code + values + b"".join(map(encode, entry.children)) + (b"\0" if entry.children else b"")

    header, offset = uint(version, 2, order), uint(table, offset_size, order)
    header += bytes([kind, address_size]) + offset if version >= 5 else offset + bytes([address_size])
    if kind in (DW_UT_skeleton, DW_UT_split_compile):
        header += uint(dwo_id, 8, order)
    elif kind in (DW_UT_type, DW_UT_split_type):
        header += b"typesign" + bytes(offset_size)
    return with_length(header + encode(root), offset_size, order), b"".join(abbreviations) + b"\0"


def set_address(address, size=8, order="little"):
    return extended(2, uint(address, size, order))


def extended(opcode, operands=b""):
    return b"\0" + uleb(1 + len(operands)) + bytes([opcode]) + operands


def advance_pc(amount):
    return b"\x02" + uleb(amount)


def advance_line(amount):
    return b"\x03" + sleb(amount)


def sequence(address, line=7, size=FUNCTION_SIZE):
    """One row."""
    return set_address(address) + advance_line(line - 1) + COPY + advance_pc(size) + END_SEQUENCE


def line_program(opcodes, version=5, offset_size=4, order="little", quantum=1, counts=OPERAND_COUNTS, tables=None):
    """Unless `tables` says otherwise, file 1 is /src/a.hip."""
    if tables is None and version >= 5:
        tables = bytes([1, 1, DW_FORM_string, 1]) + b"/src\0"
        tables += bytes([2, 1, DW_FORM_string, 2, DW_FORM_udata, 2]) + 2 * b"a.hip\0\0"
    elif tables is None:
        tables = b"/src\0\0" + b"a.hip\0\x01\0\0" + b"\0"
    header = bytes([quantum]) + (b"\x01" if version >= 4 else b"")
    header += struct.pack("BbBB", 1, LINE_BASE, LINE_RANGE, len(counts) + 1) + counts + tables
    start = uint(version, 2, order) + (b"\x08\0" if version >= 5 else b"") + uint(len(header), offset_size, order)
    return with_length(start + header + opcodes, offset_size, order)


def code_object(functions=("kernel",), flags=EF_AMDGPU_MACH_GFX90A, extra=(), order="<", **debug):
    """A linked AMD code object. Its functions follow each other from TEXT on; `info=...` gives `.debug_info`."""
    code = bytes(FUNCTION_SIZE * len(functions))
    sections = [elf.Section(".text", code, flags=elf.SHF_ALLOC | elf.SHF_EXECINSTR, address=TEXT), *extra]
    sections += [elf.Section(f".debug_{section}", data) for section, data in debug.items()]
    symbols = [
        elf.Symbol(function, ".text", TEXT + index * FUNCTION_SIZE, FUNCTION_SIZE, elf.STT_FUNC)
        for index, function in enumerate(functions)
    ]
    return elf.build_elf(
        sections, symbols, machine=elf.EM_AMDGPU, file_type=elf.ET_DYN, order=order, flags=flags, abi_version=3
    )


def dwo_file(**debug):
    sections = [elf.Section(f".debug_{section}.dwo", data) for section, data in debug.items()]
    return elf.build_elf(sections, machine=elf.EM_AMDGPU)
