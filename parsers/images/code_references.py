"""Finds the functions and variables that machine code refers to, where its compared bytes do not tell.

A relocation leaves a blank in the code, and AMD's distances are masked. Equal bytes can thus call different functions.
"""

from bisect import bisect_right
from collections.abc import Iterable

from ..formats import elf
from .elf_view import symbol_table
from .machine_code import CodeReference, PcRelative
from .view import CodeExtent

_LITERAL_AFTER_PC = 4  # An AMD relocation counts from its literal, which lies this far behind the program counter.


def of_relocations(file: elf.Elf, relocations: Iterable[elf.Relocation]) -> list[CodeReference]:
    """Return the references that the relocations of a cubin's code section make."""
    table = symbol_table(file)
    return [CodeReference(at, (table.name(table[index]),), addend or 0) for at, _, index, addend in relocations]


class AmdTargets:
    """The functions, variables and entries of the global offset table in one AMD code object, by position."""

    def __init__(self, file: elf.Elf) -> None:
        self._file, self._table = file, symbol_table(file)
        self._names: dict[tuple[int, int], list[str]] = {}
        self._sizes: dict[tuple[int, int], int] = {}
        for symbol in self._table.of_types(elf.STT_FUNC, elf.STT_OBJECT):
            if symbol.section > 0:
                self._add(self._position(symbol.section, symbol.value), symbol.size, self._table.name(symbol))
        if file.is_linked and (dynamic := file.dynamic_symbols) and (table := file.section(".rela.dyn")):
            for address, _, index, _ in file.relocations(table):
                if index and (0, address) not in self._names:
                    self._add((0, address), file.word_size, dynamic.name(dynamic[index]))
        self._starts = sorted(self._names)

    def reference(self, code: CodeExtent, sequence: PcRelative, relocation: elf.Relocation | None) -> CodeReference:
        """Return what a sequence in `code` refers to. `relocation` is that of its first literal, before the link."""
        section, value = code.section, code.start + sequence.target
        if relocation:
            _, _, index, addend = relocation
            symbol, distance = self._table[index], (addend or 0) - _LITERAL_AFTER_PC
            if symbol.section <= 0:
                return CodeReference(sequence.offset, (self._table.name(symbol),), distance)
            section, value = symbol.section, symbol.value + distance
        position = self._position(section, value)
        if before := bisect_right(self._starts, position):
            start = self._starts[before - 1]
            if start[0] == position[0] and value - start[1] < max(self._sizes[start], 1):
                return CodeReference(sequence.offset, tuple(self._names[start]), value - start[1])
        return CodeReference(sequence.offset, (), value - code.start, self._is_code(section, value))

    def _add(self, position: tuple[int, int], size: int, name: str) -> None:
        self._names.setdefault(position, []).append(name)
        self._sizes[position] = max(size, self._sizes.get(position, 0))

    def _position(self, section: int, value: int) -> tuple[int, int]:
        """Return a key by which symbols sort. After the link, all sections share one address space."""
        return 0 if self._file.is_linked else section, value

    def _is_code(self, section: int, value: int) -> bool:
        if not self._file.is_linked:
            return bool(self._file.section_at(section).flags & elf.SHF_EXECINSTR)
        return any(s.flags & elf.SHF_EXECINSTR and 0 <= value - s.address < s.size for s in self._file.sections)
