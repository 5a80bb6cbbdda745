"""Reads the DWARF of a cubin as the driver loaded it, which may be the only copy in a core dump.

Its code sections and symbols have addresses, except those of functions that lazy loading left at 0. What the driver
does with the debug relocations is not published, so they may be applied or not, and kept or emptied.
"""

import struct
from collections.abc import Sequence
from functools import cached_property

from ..binary.cursor import Bytes, unpack_at
from ..binary.search import occurrences
from ..formats import elf
from ..formats.dwarf.lines import read_programs
from ..formats.dwarf.sections import ElfDwarfSections, PlainSections
from ..limits import Limits
from ..model import Level
from .elf_view import FunctionSymbol
from .runtime_symbols import runtime_predicate

_R_CUDA_64 = 2
_ADDRESS = struct.Struct("<Q")
_SET_ADDRESS = b"\x00\x09\x02"


class LoadedSections(ElfDwarfSections):
    """The DWARF sections of a loaded cubin.

    Loaded code keeps its addresses, and the rest is assigned some, as in a cubin that was never loaded.
    """

    def __init__(self, cubin: elf.Elf, limits: Limits, functions: Sequence[FunctionSymbol]) -> None:
        super().__init__(cubin, limits)
        self._functions = functions

    @cached_property
    def code(self) -> dict[int, range]:
        loaded = (s for s in self.file.sections if s.flags & elf.SHF_EXECINSTR and s.address)
        return self._lay_out_code() | {s.number: range(s.address, s.address + min(s.size, 1 << 48)) for s in loaded}

    def address_of(self, symbol: elf.ElfSymbol) -> int:
        if symbol.section not in self.code:
            return symbol.value
        return self.code[symbol.section].start + self.file.offset_in_section(symbol)

    def _relocated(self, section: elf.ElfSection, data: memoryview) -> Bytes:
        tables = [table for table in self._relocation_tables if table.info == section.number and table.size]
        if not tables:
            return self._match_by_size(data) if section.name == ".debug_line" else data
        # RELA gives the same result when it is applied again. REL would add the symbol a second time.
        return super()._relocated(section, self._with_addends(data, [t for t in tables if t.type == elf.SHT_REL]))

    def _with_addends(self, data: memoryview, tables: Sequence[elf.ElfSection]) -> memoryview:
        """Take the symbol out of each field that already holds an address in the symbol's section."""
        symbols = self.file.symbols
        if not tables or symbols is None:
            return data
        restored = bytearray(data)
        for table in tables:
            for offset, kind, index, _ in self.file.relocations(table):
                if kind == _R_CUDA_64 and (code := self.code.get((symbol := symbols[index]).section)):
                    (stored,) = unpack_at("<Q", data, offset, "a relocation")
                    if code.start <= stored <= code.stop:
                        _ADDRESS.pack_into(restored, offset, (stored - self.address_of(symbol)) % 2**64)
        return memoryview(restored)

    def _match_by_size(self, lines: memoryview) -> Bytes:
        """Point each sequence at address 0 to an unloaded function of its length, the only clue without relocations."""
        sections = self._unloaded_by_size()
        if not sections:
            return lines
        patched = bytearray(lines)
        for size, fields in _sequences_at_zero(lines).items():
            candidates = sections.get(size, [])
            for field, code in zip(fields, candidates, strict=False):
                _ADDRESS.pack_into(patched, field, code.start)
                self.matched_by_size[code] = len(fields) == len(candidates) == 1
        return patched

    def _unloaded_by_size(self) -> dict[int, list[range]]:
        """Group the unloaded code sections by size, in the order in which they are given sequences.

        The toolchain's functions seldom have lines, and come last. Kernels come next to last, so that a shortage of
        sequences fails a required minimum level instead of passing it.
        """

        def rank(function: FunctionSymbol) -> tuple[bool, bool]:
            return runtime_predicate(function.kernel, Level.NONE)(function.name), function.kernel

        found: dict[int, list[range]] = {}
        outermost = (f for f in self._functions if not f.symbol.value and f.symbol.section in self.code)
        for number in dict.fromkeys(function.symbol.section for function in sorted(outermost, key=rank)):
            if not self.file.sections[number].address:
                found.setdefault(len(self.code[number]), []).append(self.code[number])
        return found


def _sequences_at_zero(lines: memoryview) -> dict[int, list[int]]:
    """Map each length of code to the offsets of the address fields of such sequences that start at 0."""
    found: dict[int, list[int]] = {}
    for program in read_programs(PlainSections({"line": lines})):
        for opcode in occurrences(lines, _SET_ADDRESS + bytes(_ADDRESS.size), program.start, program.end):
            if sequence := next(program.sequences(opcode, one_sequence=True), None):
                found.setdefault(sequence.end, []).append(opcode + len(_SET_ADDRESS))
    return found
