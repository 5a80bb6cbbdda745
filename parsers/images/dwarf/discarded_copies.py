"""Finds line programs that a device link left pointing at code which they do not describe.

Of several copies of a template nvlink keeps the first, unless a later one needs fewer registers. It then swaps the code
and leaves the rows and DIEs of the earlier copy relocated against it. Releases up to 12.4 leave those of every copy.
Each copy's line sequence, and its FDE in `.debug_frame`, still has the size of that copy, which gives it away.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...binary.cursor import unpack_at
from ...formats import elf
from ...formats.dwarf.lines import LineProgram, read_programs
from ...formats.dwarf.sections import PlainSections
from ...model import Level

# From sm_100 on the link generates the code anew, and bends every sequence to fit it. The tables under this prefix are
# of the intermediate code, and stay as they were.
_INTERMEDIATE = ".nv.merc"
_ADDRESS_RELOCATIONS = (2, 0x10002, 0x1003D)  # These are R_CUDA_64 and its intermediate-code equivalents.
_SET_ADDRESS = b"\x00\x09\x02"
_FDE_HEAD_SIZE = 20  # An FDE's length and CIE pointer come before its address.
# These match the bytes before a code address, to find the addresses in a loaded cubin that has no relocations.
_ADDRESS_FIELDS = {
    "debug_line": re.compile(rb"\x00\x09\x02(?=(.{8}))", re.DOTALL),
    "debug_frame": re.compile(rb"\xff(?=\xff{3}.{16}(.{8}))", re.DOTALL),
}
# A CIE of `ptxas -g` names every register, in about 1,700 bytes. An optimised one has about 40.
_LEAST_DEBUG_CIE = 256
_FIRST_TIDY_RELEASE, _LAST_OLD_ABI = 129, 7


class DiscardedCopies(NamedTuple):
    """The debug data that discarded copies of one function left behind."""

    stale: frozenset[int]  # These are the indexes of the line programs that describe a discarded copy.
    is_undecided: bool = False  # Copies of one size have different levels, and nothing shows which was kept.


class _Frame(NamedTuple):
    size: int
    is_debug_build: bool


def discarded_copies(cubin: elf.Elf, levels: Sequence[Level]) -> list[tuple[elf.ElfSymbol, DiscardedCopies]]:
    """Return the functions of a device link that have rows of a discarded copy. `levels` are the line programs'."""
    tables = _Tables(cubin, _INTERMEDIATE if cubin.section(f"{_INTERMEDIATE}.symtab") else "")
    if cubin.symbols is None or tables.symbols is None or len(tables.programs) != len(levels):
        return []
    keeps_last = cubin.header.abi_version > _LAST_OLD_ABI or cubin.header.version >= _FIRST_TIDY_RELEASE
    frame_fields = tables.address_fields("debug_frame")
    found = {}
    for index, address_fields in tables.address_fields("debug_line").items():
        symbol = tables.symbols[index]
        frames = [tables.frame_at(field_offset) for field_offset in frame_fields.get(index, ())]
        if len(address_fields) == 1 and [frame.size for frame in frames] == [symbol.size]:
            continue  # This is the only copy, as most are, so it needs no decoding.
        if tables.starts_section(symbol):
            copies = _find_discarded(
                symbol.size, list(tables.sequences_at(address_fields, symbol)), frames, levels, keeps_last
            )
            if copies.stale or copies.is_undecided:
                found[tables.symbols.name(symbol)] = copies
    # The two symbol tables share their names alone.
    functions = cubin.symbols.of_types(elf.STT_FUNC) if found else ()
    return [(symbol, found[name]) for symbol in functions if (name := cubin.symbols.name(symbol)) in found]


def _find_discarded(
    size: int, sequences: list[tuple[int, int]], frames: list[_Frame], levels: Sequence[Level], keeps_last: bool
) -> DiscardedCopies:
    """Decide which programs describe discarded copies of a function, given the `size` of the code that was kept.

    `sequences` has the program index and the length of each copy's line sequence, and `frames` has each copy's FDE.
    `keeps_last` says that the linker is a release in which the last FDE of that size belongs to the kept copy.
    """
    fitting = {program for program, length in sequences if length == size}
    stale = frozenset(program for program, _ in sequences) - fitting
    described = {program for program in fitting if levels[program] >= Level.LINE_TABLES}
    same_size = [frame for frame in frames if frame.size == size]
    # Line info alone changes no code, so only a debug build and an optimised one of equal size are in doubt.
    if not described or (described == fitting and len({frame.is_debug_build for frame in same_size}) < 2):
        return DiscardedCopies(stale)
    if not keeps_last or not same_size:
        return DiscardedCopies(stale, is_undecided=True)
    return DiscardedCopies(stale | (fitting - described if same_size[-1].is_debug_build else described))


class _Tables:
    """The symbols, line programs and frames of a cubin, from the sections whose names have the given prefix."""

    def __init__(self, cubin: elf.Elf, prefix: str) -> None:
        self._cubin, self._prefix = cubin, prefix
        table = cubin.section(f"{prefix}.symtab")
        self.symbols = cubin.symbol_table(table) if table else None
        self._lines, self._frames = cubin.named(f"{prefix}.debug_line"), cubin.named(f"{prefix}.debug_frame")
        self.programs: list[LineProgram] = list(read_programs(PlainSections({"line": self._lines})))
        self._program_starts = [program.offset for program in self.programs]

    def address_fields(self, section: str) -> dict[int, list[int]]:
        """Map each symbol's index to the offsets at which the section holds its address, in link order."""
        found: dict[int, list[int]] = {}
        for kind, section_type in (("rel", elf.SHT_REL), ("rela", elf.SHT_RELA)):
            if table := self._cubin.section(f"{self._prefix}.{kind}.{section}"):
                for field_offset, relocation_type, symbol, addend in self._cubin.relocations(
                    table._replace(type=section_type)
                ):
                    if relocation_type in _ADDRESS_RELOCATIONS and not addend:
                        found.setdefault(symbol, []).append(field_offset)
        return {
            symbol: sorted(address_fields) for symbol, address_fields in found.items()
        } or self._applied_address_fields(section)

    def starts_section(self, symbol: elf.ElfSymbol) -> bool:
        """Return whether the symbol is a function at the start of its section."""
        if symbol.type != elf.STT_FUNC or symbol.section <= 0:
            return False
        return not (symbol.value if self._prefix else self._cubin.offset_in_section(symbol))

    def _applied_address_fields(self, section: str) -> dict[int, list[int]]:
        """Return what `address_fields` does, for a loaded cubin whose relocations were applied and then emptied."""
        if self._prefix or self.symbols is None:
            return {}
        functions = {index: self.symbols[index] for index in self.symbols.indexes_of(elf.STT_FUNC)}
        at = {
            symbol.value: index for index, symbol in functions.items() if symbol.value and self.starts_section(symbol)
        }
        found: dict[int, list[int]] = {}
        for field in _ADDRESS_FIELDS[section].finditer(self._cubin.named(f".{section}")) if at else ():
            if (index := at.get(int.from_bytes(field[1], "little"))) is not None:
                found.setdefault(index, []).append(field.start(1))
        return found

    def frame_at(self, field_offset: int) -> _Frame:
        """Read the FDE whose address field is at this offset. Its distance from its CIE gives the CIE's size."""
        cie, _, size = unpack_at("<QQQ", self._frames, field_offset - 8, ".debug_frame")
        return _Frame(size, field_offset - _FDE_HEAD_SIZE - cie >= _LEAST_DEBUG_CIE)

    def sequences_at(self, address_fields: list[int], function: elf.ElfSymbol) -> Iterator[tuple[int, int]]:
        """Yield the program index and the length of each sequence that starts at the function's first byte."""
        starts = [_SET_ADDRESS + address.to_bytes(8, "little") for address in (0, function.value)]
        for field_offset in address_fields:
            opcode = field_offset - len(_SET_ADDRESS)
            program = bisect_right(self._program_starts, field_offset) - 1
            if self._lines[opcode : field_offset + 8] in starts:
                for sequence in self.programs[program].sequences(opcode, one_sequence=True):
                    yield program, sequence.end - sequence.start
                    break
