"""Reads ELF tables of any class and byte order. pyelftools takes 40 to 200 times as long to list a cubin's sections."""

import re
import struct
from collections.abc import Collection, Iterable, Iterator
from functools import cache, cached_property
from itertools import compress, count, repeat
from operator import add
from typing import Any, NamedTuple

from ..binary.cursor import (
    ByteOrder,
    Bytes,
    Cursor,
    StringTable,
    align,
    check_range,
    records,
    text_of,
    unpack_at,
    window,
)
from ..errors import ReadError

MAGIC = b"\x7fELF"
ET_REL, ET_EXEC, ET_DYN, ET_CORE = 1, 2, 3, 4
EM_X86_64, EM_AARCH64, EM_CUDA, EM_INTELGT, EM_AMDGPU = 62, 183, 190, 205, 224
SHT_NULL, SHT_SYMTAB, SHT_STRTAB, SHT_RELA, SHT_NOBITS, SHT_REL, SHT_DYNSYM = 0, 2, 3, 4, 8, 9, 11
SHT_SYMTAB_SHNDX, SHT_LLVM_OFFLOADING = 18, 0x6FFF4C0B
SHF_ALLOC, SHF_EXECINSTR, SHF_GROUP, SHF_COMPRESSED = 0x2, 0x4, 0x200, 0x800
STT_OBJECT, STT_FUNC, STT_FILE = 1, 2, 4
SHN_LORESERVE, SHN_XINDEX = 0xFF00, 0xFFFF
PT_NULL, PT_LOAD, PT_DYNAMIC, PT_INTERP, PT_NOTE = 0, 1, 2, 3, 4
PN_XNUM = 0xFFFF
COMMAND_LINES = ".GCC.command.line"  # -frecord-command-line fills this section.

# These layouts are plain format strings, because every audit loads this module and decodes thousands of rows with it.
# `{word}` is `Q` in a 64-bit file and `I` in a 32-bit one.
_HEADER_AFTER_IDENT = (
    "H"  # e_type
    "H"  # e_machine
    "I"  # e_version
    "{word}"  # e_entry
    "{word}"  # e_phoff
    "{word}"  # e_shoff
    "I"  # e_flags
    "H"  # e_ehsize
    "H"  # e_phentsize
    "H"  # e_phnum
    "H"  # e_shentsize
    "H"  # e_shnum
    "H"  # e_shstrndx
)
_SECTION_HEADER = (
    "I"  # sh_name
    "I"  # sh_type
    "{word}"  # sh_flags
    "{word}"  # sh_addr
    "{word}"  # sh_offset
    "{word}"  # sh_size
    "I"  # sh_link
    "I"  # sh_info
    "{word}"  # sh_addralign
    "{word}"  # sh_entsize
)
_SH_NAME, _SH_TYPE, _SH_FLAGS, _SH_ADDR, _SH_OFFSET, _SH_SIZE, _SH_LINK, _SH_INFO, _SH_ADDRALIGN = range(9)
_PROGRAM_HEADER_64 = (
    "I4x"  # p_type
    "Q"  # p_offset
    "Q8x"  # p_vaddr
    "Q16x"  # p_filesz
)
_PROGRAM_HEADER_32 = (
    "I"  # p_type
    "I"  # p_offset
    "I4x"  # p_vaddr
    "I12x"  # p_filesz
)
_SYMBOL_64 = (
    "I"  # st_name
    "B"  # st_info
    "B"  # st_other
    "H"  # st_shndx
    "Q"  # st_value
    "Q"  # st_size
)
_SYMBOL_32 = (
    "I"  # st_name
    "I"  # st_value
    "I"  # st_size
    "B"  # st_info
    "B"  # st_other
    "H"  # st_shndx
)


class ElfHeader(NamedTuple):
    """The ELF file header. The fields from `type` on are the specification's `e_` fields, in order."""

    is_64: bool
    prefix: str  # This is the byte order as a `struct` prefix.
    os_abi: int
    abi_version: int
    type: int
    machine: int
    version: int
    entry: int
    phoff: int
    shoff: int
    flags: int
    ehsize: int
    phentsize: int
    phnum: int
    shentsize: int
    shnum: int
    shstrndx: int


class ElfSection(NamedTuple):
    """A section header, with the section's index and name."""

    number: int
    name: str
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int


class Segment(NamedTuple):
    """The fields of a program header that locate a segment."""

    type: int
    offset: int
    address: int
    size: int  # This is the size in the file, not in memory.


class ElfSymbol(NamedTuple):
    """An entry of a symbol table."""

    name_offset: int
    info: int
    other: int
    section: int  # This is 0 if the symbol is undefined, and -1 if it is absolute or common.
    value: int
    size: int

    @property
    def type(self) -> int:
        """The symbol's `STT_` type."""
        return self.info & 0xF

    @property
    def is_local(self) -> bool:
        """Whether the symbol's binding is `STB_LOCAL`."""
        return self.info < 0x10


# A relocation is an offset, a type, a symbol and an addend. The addend is None for REL, which stores it in place.
Relocation = tuple[int, int, int, int | None]


class Note(NamedTuple):
    """An entry of a note section or segment."""

    owner: str
    type: int
    data: memoryview


def read_header(data: memoryview) -> ElfHeader:
    """Read the ELF file header at the start of `data`."""
    elf_class, encoding, _, os_abi, abi_version = unpack_at("5B", data, 4, "ELF header")
    if elf_class not in (1, 2) or encoding not in (1, 2):
        raise ReadError(f"expected class and byte order 1 or 2, found {elf_class} and {encoding}", 4, "ELF header")
    prefix = "<" if encoding == 1 else ">"
    layout = _for_class(_HEADER_AFTER_IDENT, is_64=elf_class == 2)
    fields = unpack_at(prefix + layout, data, 16, "ELF header")
    return ElfHeader(elf_class == 2, prefix, os_abi, abi_version, *fields)


@cache
def _for_class(layout: str, is_64: bool) -> str:
    return layout.format(word="Q" if is_64 else "I")


def read_notes(data: memoryview, prefix: str = "<") -> Iterator[Note]:
    """Yield the notes in the contents of a note section or segment."""
    cursor = Cursor(data, "ELF note")
    while cursor.end - cursor.offset >= 12:
        name_size, data_size, note_type = cursor.fields(prefix + "III")
        owner = text_of(cursor.take(align(name_size, 4))).rstrip("\0")
        start = cursor.skip(data_size)
        cursor.offset = align(cursor.offset, 4)
        yield Note(owner, note_type, data[start : start + data_size])


@cache
def _type_filter(types: tuple[int, ...]) -> bytes:
    return bytes(info & 0xF in types for info in range(256))


def _check_not_zeroed(names: memoryview, offsets: Iterable[int], start: int) -> None:
    """Raise a `ReadError` if part of the section name table has been zeroed.

    A section without a name points at the table's first byte or at the end of another name, never into zeros.
    """
    for number, offset in enumerate(offsets):
        if offset and b"\0\0" in bytes(names[offset - 1 : offset + 2]) and not any(names[offset : offset + 1]):
            raise ReadError(f"expected the name of section {number}, found only zeros", start + offset, "section names")


class SymbolTable:
    """A symbol table that is decoded on demand.

    A host library has hundreds of thousands of symbols, and few of them matter.
    """

    def __init__(self, header: ElfHeader, rows: memoryview, names: Bytes, wide_indexes: Bytes = b"") -> None:
        self._rows, self._wide_indexes = rows, wide_indexes
        self._is_64 = header.is_64
        self._layout = header.prefix + (_SYMBOL_64 if self._is_64 else _SYMBOL_32)
        self._row_size = 24 if self._is_64 else 16
        self._index_layout = header.prefix + "I"
        self.names = StringTable(names, "symbol names")

    def __getitem__(self, index: int) -> ElfSymbol:
        return self._symbol(index, unpack_at(self._layout, self._rows, index * self._row_size, "symbol table"))

    def of_types(self, *types: int) -> list[ElfSymbol]:
        """Return the symbols that have one of these `STT_` types."""
        if not self._is_64:
            return list(map(self.__getitem__, self.indexes_of(*types)))
        # A 64-bit row has the field order of `ElfSymbol`, and building the tuples in C is four times as fast.
        offsets = list(compress(count(0, self._row_size), self._having(types)))
        symbols = map(ElfSymbol._make, map(struct.Struct(self._layout).unpack_from, repeat(self._rows), offsets))
        return [
            symbol if symbol.section < SHN_LORESERVE else self._symbol(offset // self._row_size, symbol)
            for offset, symbol in zip(offsets, symbols, strict=True)
        ]

    def function_flags(self) -> tuple[list[str], list[int]]:
        """Return the names and `st_other` values of the defined functions, without using extended section indexes."""
        layout = struct.Struct(self._layout[0] + ("IxBH" if self._is_64 else "I9xBH"))
        offsets = compress(count(0, self._row_size), self._having((STT_FUNC,)))
        rows = map(layout.unpack_from, repeat(self._rows), offsets)
        found = [(name, other) for name, other, section in rows if 0 < section < SHN_LORESERVE or section == SHN_XINDEX]
        return self.names.many([name for name, _ in found]), [other for _, other in found]

    def names_of(self, symbols: Iterable[ElfSymbol]) -> list[str]:
        """Return the names of these symbols."""
        return self.names.many([symbol.name_offset for symbol in symbols])

    def indexes_of(self, *types: int) -> Iterator[int]:
        """Yield the indexes of the symbols that have one of these `STT_` types."""
        return compress(count(), self._having(types))

    def _having(self, types: tuple[int, ...]) -> bytes:
        """Return one byte for each symbol, which is 1 if the symbol has one of these types."""
        return self._column(4 if self._is_64 else 12).translate(_type_filter(types))

    def _column(self, place: int) -> bytes:
        """Return the byte at offset `place` of each row, so that symbols can be filtered without a Python loop."""
        return bytes(self._rows[place :: self._row_size][: len(self._rows) // self._row_size])

    def indexes_in(self, sections: Collection[int]) -> Iterator[int]:
        """Yield the indexes of the symbols that are defined in one of these sections."""
        if max(sections, default=0) >= SHN_LORESERVE:
            sections = {SHN_XINDEX, *sections}
        low_bytes = {number & 0xFF for number in sections}
        place = (6 if self._is_64 else 14) + self._layout.startswith(">")
        candidates = compress(count(), self._column(place).translate(bytes(byte in low_bytes for byte in range(256))))
        return (index for index in candidates if self[index].section in sections)

    def name(self, symbol: ElfSymbol) -> str:
        """Return the symbol's name."""
        return self.names[symbol.name_offset]

    def _symbol(self, index: int, row: tuple[Any, ...]) -> ElfSymbol:
        if self._is_64:
            name, info, other, section, value, size = row
        else:
            name, value, size, info, other, section = row
        if section == SHN_XINDEX:
            (section,) = unpack_at(self._index_layout, self._wide_indexes, 4 * index, "extended section indexes")
        elif section >= SHN_LORESERVE:
            section = -1
        return ElfSymbol(name, info, other, section, value, size)  # Keywords would slow down this hot path.


class Elf:
    """An ELF file whose tables are read on first use."""

    def __init__(self, data: memoryview) -> None:
        self.data = data
        self.header = read_header(data)
        self.order: ByteOrder = "little" if self.header.prefix == "<" else "big"
        self.word_size = 8 if self.header.is_64 else 4

    @cached_property
    def sections(self) -> list[ElfSection]:
        """The sections, in the order of the section header table."""
        rows = self._section_rows
        if not rows:
            return []
        # A lost page leaves zeroed headers, and the sections that they described would be missed.
        if (zeroed := (0,) * len(rows[0])) in rows[1:]:
            number = rows.index(zeroed, 1)
            at = self.header.shoff + number * self.header.shentsize
            raise ReadError(f"expected the header of section {number}, found only zeros", at, "section table")
        if (table := self._name_table()) is None:
            return [ElfSection(number, "", *row[_SH_TYPE:_SH_ADDRALIGN]) for number, row in enumerate(rows)]
        start, names = table
        name_offsets, *fields = self._section_columns[_SH_NAME:_SH_ADDRALIGN]
        texts = StringTable(names, "section names").many(name_offsets)
        if "" in texts[1:]:
            _check_not_zeroed(names, name_offsets, start)
        return list(map(ElfSection._make, zip(count(), texts, *fields, strict=False)))

    def sections_except(self, pattern: re.Pattern[bytes]) -> list[ElfSection]:
        """Return the sections whose names do not start with a match of `pattern`, and decode no other name."""
        table = self.section_names()
        if bytes(table[-1:]) != b"\0":
            raise ReadError("expected a NUL-terminated string", len(table), "section names")
        names = StringTable(table, "section names")
        return [
            ElfSection(number, names[row[_SH_NAME]], *row[_SH_TYPE:_SH_ADDRALIGN])
            for number, row in enumerate(self._section_rows)
            if not pattern.match(table, row[_SH_NAME])
        ]

    def section_names(self) -> memoryview:
        """Return the string table that names the sections. It is empty if they have no names."""
        _, names = self._name_table() or (0, self.data[:0])
        return names

    def _name_table(self) -> tuple[int, memoryview] | None:
        """Return the offset and the bytes of the sections' names, or None if the sections have no names."""
        rows, index = self._section_rows, self.header.shstrndx
        if rows and index == SHN_XINDEX:
            index = rows[0][_SH_LINK]
        if not index:
            return None
        if index >= len(rows):
            raise ReadError(f"expected a name table among {len(rows)} sections, found index {index}", 0, "ELF header")
        start = rows[index][_SH_OFFSET]
        return start, window(self.data, start, rows[index][_SH_SIZE], "section names")

    @cached_property
    def _section_columns(self) -> list[tuple[int, ...]]:
        """The section header table by column, which lets loops over it run in C.

        A cubin has several sections for each kernel.
        """
        return list(zip(*self._section_rows, strict=True)) or [()] * 10

    @cached_property
    def _section_rows(self) -> list[tuple[Any, ...]]:
        header = self.header
        if not header.shoff:
            return []
        layout, size = _for_class(_SECTION_HEADER, header.is_64), 64 if header.is_64 else 40
        if header.shentsize != size:
            raise ReadError(f"expected section headers of {size} bytes, found {header.shentsize}", 0, "ELF header")
        rows = header.shnum or unpack_at(header.prefix + layout, self.data, header.shoff, "section table")[_SH_SIZE]
        return list(records(header.prefix + layout, window(self.data, header.shoff, rows * size, "section table")))

    @cached_property
    def _by_name(self) -> dict[str, ElfSection]:
        return {section.name: section for section in reversed(self.sections)}

    @cached_property
    def segments(self) -> list[Segment]:
        """The segments, in the order of the program header table."""
        header = self.header
        count = self._section_rows[0][_SH_INFO] if header.phnum == PN_XNUM and self._section_rows else header.phnum
        if not header.phoff or not count:
            return []
        layout, size = (_PROGRAM_HEADER_64, 56) if header.is_64 else (_PROGRAM_HEADER_32, 32)
        table = window(self.data, header.phoff, count * size, "program header table")
        return list(map(Segment._make, records(header.prefix + layout, table)))

    @cached_property
    def symbols(self) -> SymbolTable | None:
        """The static symbol table, or None if there is none."""
        # The table is found by type, because CUDA 12.0 writes a wrong sh_link into relocation sections.
        section = self.section_of_type(SHT_SYMTAB)
        return self.symbol_table(section) if section else None

    @cached_property
    def dynamic_symbols(self) -> SymbolTable | None:
        """The dynamic symbol table, or None if there is none."""
        section = self.section_of_type(SHT_DYNSYM)
        return self.symbol_table(section) if section else None

    def symbol_table(self, section: ElfSection) -> SymbolTable:
        """Return the symbol table that this section holds."""
        wide = next((s for s in self.sections_of_type(SHT_SYMTAB_SHNDX) if s.link == section.number), None)
        names = self.contents(self.section_at(section.link))
        return SymbolTable(self.header, self.contents(section), names, self.contents(wide))

    @property
    def is_linked(self) -> bool:
        """Whether the file is an executable or a shared object."""
        return self.header.type in (ET_EXEC, ET_DYN)

    @property
    def tables_end(self) -> int:
        """The end of the later of the two header tables, computed from the file header alone.

        In nearly every file, one of these tables comes last.
        """
        header = self.header
        return max(header.shoff + header.shnum * header.shentsize, header.phoff + header.phnum * header.phentsize)

    def section(self, name: str) -> ElfSection | None:
        """Return the first section with this name, or None."""
        return self._by_name.get(name)

    def section_of_type(self, section_type: int) -> ElfSection | None:
        """Return the first section of this type, or None."""
        return next(self.sections_of_type(section_type), None)

    def sections_of_type(self, *types: int) -> Iterator[ElfSection]:
        """Yield the sections that have one of these types."""
        return compress(self.sections, map(types.__contains__, self._section_columns[_SH_TYPE]))

    def section_at(self, index: int) -> ElfSection:
        """Return the section with this index, or raise a `ReadError` if there is none."""
        if not 0 <= index < len(self.sections):
            raise ReadError(f"expected one of {len(self.sections)} sections, found {index}", self.header.shoff)
        return self.sections[index]

    def offset_in_section(self, symbol: ElfSymbol) -> int:
        """Return where a defined symbol lies in its section, whether its value is an address or an offset."""
        address = self.section_at(symbol.section).address
        return symbol.value - address if symbol.value >= address else symbol.value

    def contents(self, section: ElfSection | None) -> memoryview:
        """Return the bytes that a section has in the file. They are empty for None."""
        if section is None or section.type == SHT_NOBITS:
            return self.data[:0]
        return window(self.data, section.offset, section.size, f"section {section.number}")

    def named(self, name: str) -> memoryview:
        """Return the contents of the section with this name. They are empty if there is no such section."""
        return self.contents(self.section(name))

    def strings_in(self, name: str) -> tuple[str, ...]:
        """Return the distinct NUL-separated strings in the section with this name."""
        return tuple(dict.fromkeys(filter(None, text_of(self.named(name)).split("\0"))))

    def compilers(self) -> tuple[str, ...]:
        """Return the compilers that `.comment` names."""
        return tuple(text for text in self.strings_in(".comment") if not text.startswith("Linker: "))

    def notes(self, name: str) -> Iterator[Note]:
        """Yield the notes in the section with this name."""
        return read_notes(self.named(name), self.header.prefix)

    def relocations(self, section: ElfSection) -> Iterator[Relocation]:
        """Yield the entries of a REL or RELA section."""
        # In this layout the type and the symbol are separate 32-bit words, so no Python loop is needed.
        if self.header.is_64 and self.order == "little":
            if section.type == SHT_RELA:
                return records("<QIIq", self.contents(section))
            return map(add, records("<QII", self.contents(section)), repeat((None,)))
        word, bits = ("Q", 32) if self.header.is_64 else ("I", 8)
        mask = (1 << bits) - 1
        layout, table = self.header.prefix + 2 * word, self.contents(section)
        if section.type == SHT_RELA:
            return (
                (at, info & mask, info >> bits, addend) for at, info, addend in records(layout + word.lower(), table)
            )
        return ((at, info & mask, info >> bits, None) for at, info in records(layout, table))

    def extent(self) -> int:
        """Return the file's size. Raise a `ReadError` if a table, section or segment lies beyond the data."""
        header, parts = self.header, []
        # Otherwise the section header table ends after every section.
        if max([row[_SH_OFFSET] + row[_SH_SIZE] for row in self._section_rows], default=0) > header.shoff:
            # NOBITS and, in cubins, processor-specific sections for shared memory have a size and no bytes.
            stored = [row for row in self._section_rows[1:] if row[_SH_TYPE] != SHT_NOBITS and row[_SH_TYPE] >> 28 != 7]
            parts = [(row[_SH_OFFSET], row[_SH_SIZE], "a section") for row in stored]
        used = (segment for segment in self.segments if segment.size and segment.type != PT_NULL)
        parts += [(segment.offset, segment.size, "a segment") for segment in used]
        parts.append((header.shoff, len(self._section_rows) * header.shentsize, "section table"))
        parts.append((header.phoff, len(self.segments) * header.phentsize, "program header table"))
        offset, size, what = max(parts, key=lambda part: part[0] + part[1])
        check_range(self.data, offset, size, what)
        return int(max(offset + size, header.ehsize))
