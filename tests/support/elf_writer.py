"""Builds ELF files of any class and byte order from named parts, following the System V gABI."""

import struct
from typing import NamedTuple

ET_REL, ET_EXEC, ET_DYN = 1, 2, 3
EM_386, EM_PPC, EM_PPC64, EM_X86_64, EM_AARCH64, EM_CUDA, EM_INTELGT, EM_AMDGPU = 3, 20, 21, 62, 183, 190, 205, 224
SHT_PROGBITS, SHT_SYMTAB, SHT_STRTAB, SHT_RELA, SHT_DYNAMIC, SHT_NOTE, SHT_NOBITS, SHT_REL = 1, 2, 3, 4, 6, 7, 8, 9
SHT_SYMTAB_SHNDX = 18
SHF_WRITE, SHF_ALLOC, SHF_EXECINSTR, SHF_COMPRESSED = 0x1, 0x2, 0x4, 0x800
STT_NOTYPE, STT_OBJECT, STT_FUNC, STT_SECTION, STT_FILE = range(5)
STB_LOCAL, STB_GLOBAL, STB_WEAK = range(3)
PT_LOAD, PT_DYNAMIC, PT_INTERP = 1, 2, 3
SHN_LORESERVE, SHN_ABS, SHN_XINDEX = 0xFF00, 0xFFF1, 0xFFFF


class Relocation(NamedTuple):
    offset: int
    type: int
    symbol: str | None = None
    addend: int | None = 0  # None in every relocation of a section makes its table REL


class Section(NamedTuple):
    name: str
    data: bytes = b""  # for SHT_NOBITS only its length counts
    type: int = SHT_PROGBITS
    flags: int = 0
    address: int = 0
    link: int = 0
    info: int = 0
    entry_size: int = 0
    relocations: tuple[Relocation, ...] = ()


class Symbol(NamedTuple):
    name: str
    section: str | None = None  # None is undefined, or absolute for a file symbol
    value: int = 0
    size: int = 0
    type: int = STT_NOTYPE
    binding: int = STB_LOCAL
    other: int = 0


class Segment(NamedTuple):
    """Covers one section."""

    type: int
    section: str


def note(owner, note_type, data, order="<"):
    name = owner.encode() + b"\0"
    return struct.pack(order + "III", len(name), len(data), note_type) + _padded(name, 4) + _padded(data, 4)


def build_elf(
    sections=(),
    symbols=(),
    segments=(),
    *,
    machine=EM_X86_64,
    file_type=ET_REL,
    bits=64,
    order="<",
    flags=0,
    os_abi=0,
    abi_version=0,
    section_table=True,
):
    """The file's bytes. Sections are numbered from 1 in the order given, and symbols should list locals first."""
    writer = _Writer(bits, order)
    sections = [Section("", type=0), *sections]
    if symbols:
        sections += writer.symbol_sections(sections, symbols)
    names, name_offsets = _string_table([*(section.name for section in sections), ".shstrtab"])
    sections.append(Section(".shstrtab", names, SHT_STRTAB))

    header_size, segment_size, section_size = (64, 56, 64) if bits == 64 else (52, 32, 40)
    body = bytearray(header_size + segment_size * len(segments))
    offsets = [0]
    for section in sections[1:]:
        body += bytes(-len(body) % 8)
        offsets.append(len(body))
        body += b"" if section.type == SHT_NOBITS else section.data
    body += bytes(-len(body) % 8)

    table_offset, count, names_index = len(body), len(sections), len(sections) - 1
    rows = [
        [name_offsets[s.name], s.type, s.flags, s.address, offset, len(s.data), s.link, s.info, 1, s.entry_size]
        for s, offset in zip(sections, offsets, strict=True)
    ]
    if count >= SHN_LORESERVE:  # extended numbering keeps both numbers in section 0
        rows[0][5], rows[0][6], count, names_index = count, names_index, 0, SHN_XINDEX
    if section_table:
        body += b"".join(writer.pack("IIWWWWIIWW", *row) for row in rows)
    else:
        table_offset = count = names_index = 0

    head = b"\x7fELF" + bytes([bits // 32, "<>".index(order) + 1, 1, os_abi, abi_version]) + bytes(7)
    head += writer.pack("HHIWWWI", file_type, machine, 1, 0, header_size if segments else 0, table_offset, flags)
    head += writer.pack("6H", header_size, segment_size, len(segments), section_size, count, names_index)
    for segment in segments:
        number = _numbers(sections)[segment.section]
        head += writer.segment(segment.type, offsets[number], sections[number])
    return head + bytes(body[len(head) :])


class _Writer:
    def __init__(self, bits, order):
        self.bits, self.order = bits, order

    def pack(self, layout, *values):
        """`W` and `w` stand for an unsigned and a signed word of the file's class."""
        word = "Q" if self.bits == 64 else "I"
        return struct.pack(self.order + layout.replace("W", word).replace("w", word.lower()), *values)

    def segment(self, segment_type, offset, section):
        place = (offset, section.address, section.address, len(section.data), len(section.data))
        if self.bits == 64:
            return self.pack("II6Q", segment_type, 4, *place, 1)
        return self.pack("8I", segment_type, *place, 4, 1)

    def symbol_sections(self, sections, symbols):
        numbers, table = _numbers(sections), len(sections)
        names, name_offsets = _string_table(symbol.name for symbol in symbols)
        rows, wide = [self._symbol(Symbol(""), 0, 0)], [0]
        for symbol in symbols:
            number = numbers[symbol.section] if symbol.section else 0
            wide.append(number if number >= SHN_LORESERVE else 0)
            index = SHN_XINDEX if wide[-1] else SHN_ABS if symbol.type == STT_FILE else number
            rows.append(self._symbol(symbol, name_offsets[symbol.name], index))
        first_global = 1 + sum(symbol.binding == STB_LOCAL for symbol in symbols)
        added = [
            Section(".symtab", b"".join(rows), SHT_SYMTAB, link=table + 1, info=first_global, entry_size=len(rows[0])),
            Section(".strtab", names, SHT_STRTAB),
        ]
        if any(wide):
            indexes = self.pack(f"{len(wide)}I", *wide)
            added.append(Section(".symtab_shndx", indexes, SHT_SYMTAB_SHNDX, link=table, entry_size=4))
        indexes = {None: 0} | {symbol.name: index for index, symbol in enumerate(symbols, 1)}
        for number, section in enumerate(sections):
            if section.relocations:
                added.append(self._relocations(section, indexes)._replace(link=table, info=number))
        return added

    def _symbol(self, symbol, name_offset, section_index):
        kind = (symbol.binding << 4 | symbol.type, symbol.other, section_index)
        if self.bits == 64:
            return self.pack("IBBHQQ", name_offset, *kind, symbol.value, symbol.size)
        return self.pack("IIIBBH", name_offset, symbol.value, symbol.size, *kind)

    def _relocations(self, section, symbol_indexes):
        shift = 32 if self.bits == 64 else 8
        rows = [
            self.pack("WW", offset, symbol_indexes[symbol] << shift | kind)
            + (b"" if addend is None else self.pack("w", addend))
            for offset, kind, symbol, addend in section.relocations
        ]
        prefix, section_type = (".rel", SHT_REL) if section.relocations[0].addend is None else (".rela", SHT_RELA)
        return Section(prefix + section.name, b"".join(rows), section_type, entry_size=len(rows[0]))


def _numbers(sections):
    return {section.name: number for number, section in enumerate(sections)}


def _string_table(names):
    table, offsets = bytearray(1), {"": 0}
    for name in names:
        if name not in offsets:
            offsets[name] = len(table)
            table += name.encode() + b"\0"
    return bytes(table), offsets


def _padded(data, multiple):
    return data + bytes(-len(data) % multiple)
