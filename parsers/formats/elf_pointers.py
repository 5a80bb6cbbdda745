"""Follows addresses in a linked ELF file. lld leaves pointers zero in the file, for relocations to fill."""

from bisect import bisect_right
from functools import cached_property

from ..binary.cursor import Cursor
from . import elf


class Pointers:
    """A reader of a linked ELF file's data by virtual address."""

    def __init__(self, host: elf.Elf) -> None:
        self._host = host
        stored = (s for s in host.sections if s.flags & elf.SHF_ALLOC and s.type != elf.SHT_NOBITS and s.size)
        self._sections = sorted(stored, key=lambda section: section.address)
        self._starts = [section.address for section in self._sections]

    def section_of(self, address: int) -> elf.ElfSection | None:
        """Return the section that stores the byte at this address, or None."""
        index = bisect_right(self._starts, address) - 1
        if index < 0 or address >= self._starts[index] + self._sections[index].size:
            return None
        return self._sections[index]

    def offset_of(self, address: int) -> int | None:
        """Return the file offset of this address, or None if the file does not store it."""
        section = self.section_of(address)
        return section and section.offset + address - section.address

    def bytes_at(self, address: int, size: int) -> memoryview:
        """Return up to `size` bytes from this address, stopping at the end of its section."""
        section = self.section_of(address)
        start = address - section.address if section else 0
        return self._host.contents(section)[start : start + size]

    def word_at(self, address: int) -> int:
        """Return the pointer-sized integer that the file stores at this address."""
        return int.from_bytes(self.bytes_at(address, self._host.word_size), self._host.order)

    def pointer_at(self, address: int) -> int:
        """Return the pointer at this address, taking it from a dynamic relocation if the file stores zero."""
        return self.word_at(address) or self._relocated.get(address, 0)

    def string_at(self, address: int, longest: int = 1 << 16) -> str:
        """Return the NUL-terminated string at this address, cut to `longest` bytes."""
        return Cursor(bytes(self.bytes_at(address, longest)) + b"\0", "string").string()

    @cached_property
    def _relocated(self) -> dict[int, int]:
        symbols = self._host.dynamic_symbols
        values = {}
        for section in self._host.sections:
            if section.type == elf.SHT_RELA and section.flags & elf.SHF_ALLOC:
                for offset, _, symbol, addend in self._host.relocations(section):
                    values[offset] = (addend or 0) + (symbols[symbol].value if symbol and symbols else 0)
        return values
