"""Finds each sequence of a line program by its bytes, and decodes it only as far as the caller needs.

A function's level needs the first row of its sequence. One that starts no sequence may still have rows inside
another's, so the sequence before it is then decoded whole.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

import stringzilla

from ...binary.cursor import Cursor
from ...binary.search import occurrences
from ...formats.dwarf.lines import DW_LNS_set_file, LineProgram
from ..dwarf.line_attribution import CodeMap, FileNumbers, FunctionRows, attribute_rows, sequence_limit

# DW_LNE_set_address with an 8-byte operand. The bytes also occur by chance, but not followed by a code address.
_SET_ADDRESS = re.compile(rb"\x09\x02(?<=\x00\x09\x02)(?=(.{8}))", re.DOTALL)
# Before the address of a sequence stand only opcodes that set the line, file, column or flags.
_PROLOGUE = rb"(?:[\x06\x07\x0a\x0b]|[\x03-\x05][\x80-\xff]*+[\x00-\x7f])*+\Z"
_AFTER_END_SEQUENCE = re.compile(rb"\x00\x01\x01(?=%s)" % _PROLOGUE)
_LONGEST_PROLOGUE, _LONGEST_EXTENDED = 24, 16
_SET_FILE = bytes([DW_LNS_set_file])
_BEFORE_OPERAND = b"\x00\x02\x03\x04\x05\x90"  # The byte after one of these is seldom an opcode.
_ROWS_AFTER_SET_FILE = 64  # This many bytes nearly always hold a row with a line.
_OPERAND_COUNTS = bytes([0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1])  # These are for the standard opcodes.


class _Sequence(NamedTuple):
    program: LineProgram
    offset: int
    section: range


def index(programs: Sequence[LineProgram], functions: CodeMap) -> "SequenceIndex | None":
    """Return an index of where the sequences start, or None if only a full decoding can tell."""
    sequences: dict[int, _Sequence] = {}
    program_in: dict[range, LineProgram] = {}
    for program in programs:
        for found in _SET_ADDRESS.finditer(program.data, program.start, program.end):
            address = int.from_bytes(found[1], "little")
            if section := functions.section_of(address):
                offset = _sequence_start(program, found.start() - 1)
                if offset is None or address in sequences:
                    return None
                # Where two programs describe one section, only their ends would show whether they overlap.
                if program_in.setdefault(section, program) is not program:
                    return None
                sequences[address] = _Sequence(program, offset, section)
    return SequenceIndex(sequences, functions) if sequences else None


def is_well_formed(program: LineProgram) -> bool:
    """Return True only if all of the program would decode. A pattern tells that far sooner than the decoder."""
    pattern = _whole_program(program.operand_counts)
    return bool(pattern and pattern.fullmatch(program.data, program.start, program.end))


@lru_cache(maxsize=16)
def _whole_program(operand_counts: bytes) -> re.Pattern[bytes] | None:
    """Return None unless the standard opcodes are those of DWARF 2 or of a later version."""
    if operand_counts not in (_OPERAND_COUNTS[:9], _OPERAND_COUNTS):
        return None
    plain = rb"[\x01\x06-\x08\x0a\x0b\x%02x-\xff]*+" % (len(operand_counts) + 1)
    extended = b"|".join(rb"\x%02x.{%d}" % (size, size) for size in range(1, _LONGEST_EXTENDED))
    with_operands = rb"[\x02-\x05\x0c][\x80-\xff]{0,9}+[\x00-\x7f]|\x00(?:%s)|\x09.." % extended
    return re.compile(rb"%s(?:(?:%s)%s)*+" % (plain, with_operands, plain), re.DOTALL)


class SequenceIndex:
    """A `RowIndex` that decodes a line sequence only when its rows are needed."""

    def __init__(self, sequences: dict[int, _Sequence], functions: CodeMap) -> None:
        self._sequences, self._functions = sequences, functions
        self._starts = sorted(sequences)
        # Functions that share a sequence are asked for in turn.
        self._last: tuple[int | None, dict[int, list[FunctionRows]]] = (None, {})

    def programs(self) -> dict[int, list[LineProgram]]:
        """Map each function that has a line to its line program."""
        found, ends = {}, self._functions.ends
        for address in self._starts:
            program, offset, _ = self._sequences[address]
            if address < ends.get(address, 0) and program.starts_with_line(offset, address):  # Nearly all do.
                found[address] = [program]
            else:
                found |= {part.start: [program] for part in self._decode(address, first_line_only=True)}
        for start in sorted(ends.keys() - found.keys()):
            if covered := self.covered(start):
                found[start] = [covered[0].program]
        return found

    def covered(self, start: int) -> list[FunctionRows]:
        """Decode and return the rows of the function at `start`."""
        return [part for address in self._reaching(start) for part in self._by_function(address).get(start, ())]

    def may_have_files(self, start: int, numbers: FileNumbers) -> bool:
        """Return False if no row can be in these files. After the first row, only DW_LNS_set_file changes the file."""
        for address in self._reaching(start):
            program, offset, _ = self._sequences[address]
            wanted, end = numbers[program], self._ends.get(address, program.end)
            if _may_choose(program, wanted, offset, end):
                chosen = _files_chosen(program, offset, end)
                if chosen is None or not chosen.isdisjoint(wanted):
                    return True
            if 1 in wanted and any(
                row[1] in wanted
                for sequence in program.sequences(offset, first_line_only=True)
                for row in sequence.rows
            ):
                return True
        return False

    def first_rows(self, start: int, numbers: FileNumbers, reach: int) -> list[FunctionRows]:
        """Decode the function's sequences as far as the first row of each file that seems to begin within `reach`."""
        parts: list[FunctionRows] = []
        for address in self._reaching(start):
            program, offset, _ = self._sequences[address]
            end = min(offset + reach, self._ends.get(address, program.end))
            if last := max(_likely_choices(program, numbers[program], offset, end), default=0):
                decoded = self._decode(address, until=last + _ROWS_AFTER_SET_FILE)
                parts += (part for part in decoded if part.start == start)
        return parts

    @cached_property
    def _ends(self) -> dict[int, int]:
        """For each sequence's address, the offset at which the next sequence of the same program begins."""
        pairs = pairwise(self._sequences.items())
        return {
            address: following.offset for (address, own), (_, following) in pairs if own.program is following.program
        }

    def _reaching(self, start: int) -> list[int]:
        if start not in self._functions.ends:
            return []
        first, last = bisect_right(self._starts, start) - 1, bisect_left(self._starts, self._functions.ends[start])
        return [address for address in self._starts[max(0, first) : last] if start < self._limit(address)]

    def _by_function(self, address: int) -> dict[int, list[FunctionRows]]:
        if self._last[0] != address:
            self._last = address, _grouped(self._decode(address))
        return self._last[1]

    def _decode(self, address: int, first_line_only: bool = False, until: int | None = None) -> Iterator[FunctionRows]:
        program, offset, _ = self._sequences[address]
        for sequence in program.sequences(offset, one_sequence=True, first_line_only=first_line_only, until=until):
            if sequence.start == address:  # Otherwise it is a later one, outside the code.
                yield from attribute_rows(program, sequence, self._limit(address), self._functions)

    def _limit(self, address: int) -> int:
        return sequence_limit(address, self._starts, self._sequences[address].section)


def _likely_choices(program: LineProgram, numbers: Iterable[int], start: int, end: int) -> Iterator[int]:
    """Yield, for each file, the first offset in this span at which it is likely to be chosen, if there is one."""
    data = program.data
    for opcode in map(_set_file, numbers):
        at = stringzilla.find(data, opcode, start, end)
        while at > 0 and data[at - 1] in _BEFORE_OPERAND:
            at = stringzilla.find(data, opcode, at + 1, end)
        if at >= 0:
            yield at


@lru_cache(maxsize=1 << 14)
def _set_file(number: int) -> bytes:
    """Return the first bytes of the DW_LNS_set_file that chooses this file."""
    return _SET_FILE + bytes([number] if number < 0x80 else [number & 0x7F | 0x80, number >> 7 & 0xFF])


def _may_choose(program: LineProgram, numbers: Iterable[int], start: int, end: int) -> bool:
    """Return False if no bytes of this span, opcodes or not, read as a DW_LNS_set_file of one of these files."""
    # A LEB128 number sets the high bit of its first byte if it is large, or if it is padded.
    firsts = {number & 0x7F | high_bit for number in numbers for high_bit in (0, 0x80)}
    return any(any(occurrences(program.data, _SET_FILE + bytes([first]), start, end)) for first in firsts)


def _files_chosen(program: LineProgram, start: int, end: int) -> set[int] | None:
    """Return the operands of DW_LNS_set_file in this span, or None if it has a rare opcode."""
    operands = set(_to_next_file(program.opcode_base).findall(program.data, start, end))
    if any(rare for _, rare in operands):
        return None
    return {Cursor(operand, ".debug_line").uleb() for operand, _ in operands if operand}


@cache
def _to_next_file(opcode_base: int) -> re.Pattern[bytes]:
    number = rb"[\x80-\xff]*+[\x00-\x7f]"
    extended = b"|".join(rb"\x%02x.{%d}" % (size, size) for size in range(1, _LONGEST_EXTENDED))
    # Below 10, some of the standard opcodes would be special ones.
    steps = rb"[\x01\x06-\x08\x%02x-\xff]|[\x02\x03\x05]%s|\x00(?:%s)" % (opcode_base, number, extended)
    return re.compile(
        rb"(?:%s)*+(?:\x04(%s)|(.)|\Z)" % (steps, number) if opcode_base >= 10 else rb"()(.).*", re.DOTALL
    )


def _grouped(parts: Iterable[FunctionRows]) -> dict[int, list[FunctionRows]]:
    grouped: dict[int, list[FunctionRows]] = {}
    for part in parts:
        grouped.setdefault(part.start, []).append(part)
    return grouped


def _sequence_start(program: LineProgram, set_address: int) -> int | None:
    floor = max(program.start, set_address - _LONGEST_PROLOGUE)
    if found := _AFTER_END_SEQUENCE.search(program.data, floor, set_address):
        return found.end()
    return floor if floor == program.start and re.match(_PROLOGUE, program.data[floor:set_address]) else None
