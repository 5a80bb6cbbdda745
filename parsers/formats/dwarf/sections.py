"""Loads the DWARF sections of an ELF file, decompressed and relocated into one flat address space."""

import struct
from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import chain
from typing import Protocol

from ...binary.codecs import Codec, decompress
from ...binary.cursor import ByteOrder, Bytes, beyond_end, unpack_at
from ...errors import ReadError, Unsupported
from ...limits import Limits
from .. import elf

SHT_CREL = 0x40000014
_COMPRESSION = {1: Codec.ZLIB, 2: Codec.ZSTD}
# For each machine, this maps the relocation types that store symbol + addend to their width in bytes.
_ABSOLUTE = {
    3: {1: 4},  # x86
    8: {2: 4, 18: 8},  # MIPS
    20: {1: 4},  # PowerPC
    21: {1: 4, 38: 8},  # PowerPC64
    22: {4: 4, 22: 8},  # s390x
    40: {2: 4},  # Arm
    elf.EM_X86_64: {1: 8, 10: 4, 11: 4},
    elf.EM_AARCH64: {257: 8, 258: 4},
    elf.EM_CUDA: {1: 4, 2: 8},
    elf.EM_AMDGPU: {3: 8, 6: 4},
    243: {1: 4, 2: 8},  # RISC-V
    258: {1: 4, 2: 8},  # LoongArch
}


class DwarfSections(Protocol):
    """A source of DWARF sections."""

    order: ByteOrder

    def get(self, name: str, /) -> Bytes:
        """Return the contents of the section `.debug_NAME`. They are empty if there is no such section."""


class PlainSections:
    """Little-endian DWARF sections that are already in memory and need no relocation."""

    def __init__(self, contents: Mapping[str, Bytes]) -> None:
        self.order: ByteOrder = "little"
        self._contents = contents

    def get(self, name: str, /) -> Bytes:
        return self._contents.get(name, b"")


class SectionsWithSupplement:
    """A file's sections, plus the strings of the supplementary file that dwz made, as the section `str_sup`."""

    def __init__(self, own: DwarfSections, supplement: DwarfSections) -> None:
        self.order = own.order
        self._own, self._supplement = own, supplement

    def get(self, name: str, /) -> Bytes:
        return self._supplement.get("str") if name == "str_sup" else self._own.get(name)


class ElfDwarfSections:
    """The DWARF sections of an ELF file, loaded on first use.

    In a cubin or an object every function starts at 0 of its own section, and only relocations tell them apart.

    Each code section gets an address far from 0 instead. Whatever has no relocation, such as the lines of a function
    that the linker dropped, stays near 0 and so belongs to no function.
    """

    def __init__(self, image: elf.Elf, limits: Limits, suffix: str = "") -> None:
        self.order = image.order
        self.file, self._limits, self._suffix = image, limits, suffix
        self._is_placed = image.is_linked and image.header.machine != elf.EM_CUDA
        self._loaded: dict[str, Bytes] = {}
        # This maps a loaded section's name to the values of the symbols that it is relocated against.
        self.targets: dict[str, set[int]] = {}
        # Each key is code whose line sequence lost its relocation and was matched by size. The value says whether the
        # match was unique.
        self.matched_by_size: dict[range, bool] = {}

    def get(self, name: str, /) -> Bytes:
        if name not in self._loaded:
            self._loaded[name] = self._load(self._by_name.get(name + self._suffix, []))
        return self._loaded[name]

    def has(self, name: str) -> bool:
        """Return whether the file has a non-empty section `.debug_NAME`, without loading it."""
        return any(section.size and section.type != elf.SHT_NOBITS for section in self._by_name.get(name, ()))

    @cached_property
    def code(self) -> dict[int, range]:
        """The addresses of each code section, by section number."""
        return self._lay_out_code()

    def _lay_out_code(self) -> dict[int, range]:
        ranges = {}
        free = 1 << (8 * self.file.word_size - 2)
        for section in self.file.sections:
            if section.flags & elf.SHF_EXECINSTR:
                start = section.address if self._is_placed else free
                ranges[section.number] = range(start, start + min(section.size, 1 << 48))
                free += 2 * len(ranges[section.number]) + 4096
        return ranges

    def address_of(self, symbol: elf.ElfSymbol) -> int:
        """Return the symbol's address in the flat address space."""
        if self._is_placed or symbol.section not in self.code:
            return symbol.value
        return self.code[symbol.section].start + symbol.value

    def relocator(self) -> tuple[Mapping[int, int], Callable[[elf.ElfSymbol], int]]:
        """Return the width of each relocation type to apply, and a function that gives a symbol's value."""
        machine = self.file.header.machine
        if machine not in _ABSOLUTE:
            raise Unsupported(f"the DWARF needs relocations of ELF machine {machine}, which are not known")
        return _ABSOLUTE[machine], self.address_of

    @cached_property
    def _by_name(self) -> dict[str, list[elf.ElfSection]]:
        found: dict[str, list[elf.ElfSection]] = {}
        for section in self.file.sections:
            if section.name.startswith((".debug_", ".zdebug_")):
                found.setdefault(section.name.partition("_")[2], []).append(section)
        return found

    @cached_property
    def _relocation_tables(self) -> list[elf.ElfSection]:
        return [] if self._is_placed else list(self.file.sections_of_type(elf.SHT_REL, elf.SHT_RELA, SHT_CREL))

    def _load(self, parts: list[elf.ElfSection]) -> Bytes:
        if self._suffix and len(parts) > 1:
            # GCC gives each type unit of a .dwo a section of its own, and nothing marks the one with the code.
            if sum(part.size for part in parts) > len(self.file.data):
                raise ReadError("the sections of this name overlap", part=parts[0].name)
            return b"".join(map(self._plain, parts))
        # An object keeps each type unit in a .debug_info of its own, in a group; the unit with code is in none.
        section = next((part for part in parts if not part.flags & elf.SHF_GROUP), parts[0] if parts else None)
        return self._relocated(section, self._plain(section)) if section else b""

    def _plain(self, section: elf.ElfSection) -> memoryview:
        data, header = self.file.contents(section), self.file.header
        if section.flags & elf.SHF_COMPRESSED and data:
            layout, header_size = ("I4xQ8x", 24) if header.is_64 else ("II4x", 12)
            method, size = unpack_at(header.prefix + layout, data, 0, section.name)
            if method not in _COMPRESSION:
                raise Unsupported(f"compression type {method} is neither zlib nor zstd", 0, section.name)
            return decompress(_COMPRESSION[method], data[header_size:], size, self._limits)
        if section.name.startswith(".zdebug_") and bytes(data[:4]) == b"ZLIB":
            return decompress(Codec.ZLIB, data[12:], unpack_at(">Q", data, 4, section.name)[0], self._limits)
        return data

    def _relocated(self, section: elf.ElfSection, data: memoryview) -> Bytes:
        tables = [table for table in self._relocation_tables if table.info == section.number]
        symbols = self.file.symbols
        if not tables or symbols is None:
            return data
        if any(table.type == SHT_CREL for table in tables):
            raise Unsupported("has compact relocations (CREL), which cannot be read", part=section.name)
        if sum(table.size for table in tables) > len(self.file.data):
            raise ReadError("its relocation tables overlap", part=section.name)
        widths, value_of = self.relocator()
        fields = {kind: _field(self.file.header.prefix, width) for kind, width in widths.items()}
        patched = bytearray(data)
        values: dict[int, int] = {}
        skipped = 0
        for offset, kind, symbol, addend in chain.from_iterable(map(self.file.relocations, tables)):
            if kind not in fields:
                skipped = kind or skipped
                continue
            if symbol not in values:
                values[symbol] = value_of(symbols[symbol])
            field, mask = fields[kind]
            try:  # Checking the range first would double the time of this loop.
                addend = field.unpack_from(data, offset)[0] if addend is None else addend
                field.pack_into(patched, offset, (values[symbol] + addend) & mask)
            except (struct.error, OverflowError, IndexError):
                raise beyond_end(len(data), offset, field.size, f"a relocation of {section.name}") from None
        # Without relocations, the lines would belong to no code and the level would wrongly be `none`.
        if skipped and not values and section.name.endswith("debug_line"):
            raise Unsupported(f"the relocation type {skipped} is not a known one", part=section.name)
        self.targets[section.name] = set(values.values())
        return patched


def _field(prefix: str, width: int) -> tuple[struct.Struct, int]:
    """Return the layout of a relocated field of this width, and the mask of the bits that fit in it."""
    return struct.Struct(prefix + {4: "I", 8: "Q"}[width]), (1 << 8 * width) - 1
