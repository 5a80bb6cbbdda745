"""Counts the lines of every function with arrays, five times as fast as row by row on rocSPARSE.

It takes programs whose only extended opcodes start and end each sequence, and in whose rows no defect can be.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from ...formats.dwarf import lines
from ...formats.dwarf.lines import LineProgram
from ...records import NamedTuple
from ..dwarf.attribution import CodeMap
from ..dwarf.row_survey import LineCounts
from .arrays import Data, Flags, Numbers, Unusual, uleb

BYTES_AT_ONCE = 64 << 10
_SET_ADDRESS = re.compile(rb"\x00\x09\x02(.{8})", re.DOTALL)
_SET_ADDRESS_SIZE, _LONGEST_OPCODE = 11, 5
_END_BEFORE_ANOTHER = re.compile(rb"\x00\x01\x01(?=.{0,8}?\x00\x09\x02)", re.DOTALL)
_LINE_BITS = 31


class _Counted(NamedTuple):
    """A sequence."""

    start: int
    program: int  # its offset
    last_row: int
    end: int
    covered_before_last: int
    last_has_line: bool
    distinct_lines: int


def counts(programs: Sequence[LineProgram], code: CodeMap, program_of: Mapping[int, int]) -> dict[int, LineCounts]:
    """By their start, for the functions that have one sequence to themselves."""
    try:
        counted = sorted(own for program in programs for own in _sequences(program) if code.section_of(own.start))
    except (Unusual, IndexError):
        return {}
    if any(own.last_row >= following.start for own, following in pairwise(counted)):
        return {}
    found = {}
    for own, limit in zip(counted, [*(own.start for own in counted[1:]), 1 << 64], strict=False):
        section, end = code.section_of(own.start) or range(0), code.ends.get(own.start, 0)
        if own.last_row < end <= min(limit, section.stop) and program_of.get(own.start) == own.program:
            last = min(end, own.end) - own.last_row if own.last_has_line else 0
            found[own.start] = LineCounts(own.covered_before_last + last, own.distinct_lines)
    return found


def _sequences(program: LineProgram) -> Iterator[_Counted]:
    if program.files.has_source_text or program.opcode_base < lines.DW_LNS_set_prologue_end:
        raise Unusual
    tables, start = _Tables(program), program.start
    while start < program.end:
        cut = _END_BEFORE_ANOTHER.search(program.data, start + BYTES_AT_ONCE, program.end)
        end = cut.end() if cut else program.end
        yield from _counted(_Opcodes(bytes(program.data[start:end]), program), tables, program.offset)
        start = end


class _Tables:
    def __init__(self, program: LineProgram) -> None:
        base, self.quantum = program.opcode_base, program.quantum
        # These four are by opcode.
        steps = np.array(program.special_opcodes)
        steps[:base] = 0
        steps[lines.DW_LNS_const_add_pc, 0] = steps[255, 0]
        self.address_step, self.line_step = steps.T
        self.is_row = np.arange(256) >= base
        self.is_row[lines.DW_LNS_copy] = True
        self.is_unusual = np.zeros(256, bool)
        self.is_unusual[7:base] = list(program.operand_counts[6:])
        self.is_unusual[lines.DW_LNS_fixed_advance_pc] = True
        # By file, a number for its path, or -1.
        paths = program.files.by_number
        numbers = {path: number for number, path in paths.items()}
        self.path = np.array([numbers[paths[file]] if file in paths else -1 for file in range(len(paths) + 1)])


class _Opcodes:
    """Of whole sequences. `sets` and `ends` are the places of each one's two extended opcodes, which read as idle."""

    def __init__(self, raw: bytes, program: LineProgram) -> None:
        found = list(_SET_ADDRESS.finditer(raw))
        self.addresses = [int.from_bytes(match[1], program.order) for match in found]
        set_at = np.array([match.start() for match in found], np.int64)
        data = np.frombuffer(raw, np.uint8).copy()
        data[set_at[:, None] + np.arange(_SET_ADDRESS_SIZE)] = lines.DW_LNS_negate_stmt
        is_opcode = _is_opcode(data)
        end_at = np.flatnonzero(is_opcode & (data == 0))
        rest_of_ends = end_at[:, None] + np.arange(1, 3)
        if not (len(found) == len(end_at) > 0 and is_opcode[set_at].all() and (data[rest_of_ends] == 1).all()):
            raise Unusual
        is_opcode[rest_of_ends] = False
        at = np.flatnonzero(is_opcode)
        self.sets, self.ends = np.searchsorted(at, set_at), np.searchsorted(at, end_at)
        is_in_turn = (self.sets < self.ends).all() and (self.ends[:-1] < self.sets[1:]).all()
        if not is_in_turn or self.ends[-1] != len(at) - 1 or np.diff(at).max() > _LONGEST_OPCODE:
            raise Unusual
        self._data, self._at, self.codes = data, at, data[at]

    def operands(self, opcode: int, is_signed: bool = False) -> tuple[Numbers, Numbers]:
        """The places of that opcode, and its operand in each."""
        places = np.flatnonzero(self.codes == opcode)
        start = self._at[places] + 1
        value, end = uleb(self._data, start)
        bits = 7 * (end - start)
        return places, value - (value >> bits - 1 << bits) if is_signed else value


def _is_opcode(data: Data) -> Flags:
    """Bytes 2 to 5 start an operand outside one, and end it inside. Any other below 0x80 leaves none open."""
    turns = (data >= lines.DW_LNS_advance_pc) & (data <= lines.DW_LNS_set_column)
    so_far = np.cumsum(turns, dtype=np.int32)
    is_open = (so_far - np.maximum.accumulate(so_far * ((data < 0x80) & ~turns))) & 1
    return np.concatenate([[True], is_open[:-1] == 0])


def _counted(opcodes: _Opcodes, tables: _Tables, program: int) -> Iterator[_Counted]:
    codes, sets, ends = opcodes.codes, opcodes.sets, opcodes.ends
    rows = np.flatnonzero(tables.is_row[codes])
    first, after = np.searchsorted(rows, sets), np.searchsorted(rows, ends)
    if tables.is_unusual[codes].any() or (first == after).any() or (after - first).sum() < len(rows):
        raise Unusual
    sequence = np.repeat(np.arange(len(sets)), after - first)
    advanced = _running(tables.address_step[codes], *opcodes.operands(lines.DW_LNS_advance_pc), tables.quantum)
    moved = _running(tables.line_step[codes], *opcodes.operands(lines.DW_LNS_advance_line, is_signed=True))
    line = 1 + moved[rows] - np.concatenate([[0], moved[ends]])[sequence]
    has_line, address = line != 0, advanced[rows]
    covered = np.concatenate([[0], np.cumsum(np.diff(address) * has_line[:-1])])
    path = tables.path[_files(opcodes, rows[has_line])]
    columns = (
        address[after - 1] - advanced[sets],
        advanced[ends] - advanced[sets],
        covered[after - 1] - covered[first],
        has_line[after - 1],
        _distinct(sequence[has_line], len(sets), path, line[has_line]),
    )
    for start, last_row, end, *rest in zip(opcodes.addresses, *(column.tolist() for column in columns), strict=True):
        yield _Counted(start, program, start + last_row, start + end, *rest)


def _running(steps: Numbers, places: Numbers, operands: Numbers, factor: int = 1) -> Numbers:
    steps[places] = operands * factor
    return np.cumsum(steps)


def _files(opcodes: _Opcodes, rows: Numbers) -> Numbers:
    chosen = np.full(len(opcodes.codes), -1)
    chosen[0] = chosen[opcodes.ends] = 1
    places, files = opcodes.operands(lines.DW_LNS_set_file)
    chosen[places] = files
    is_chosen = chosen >= 0
    in_force: Numbers = chosen[is_chosen][np.cumsum(is_chosen)[rows] - 1]
    return in_force


def _distinct(sequence: Numbers, sequences: int, path: Numbers, line: Numbers) -> Numbers:
    """For each sequence, how many pairs of a path and a line it has."""
    paths = int(path.max(initial=0)) + 1
    if (path < 0).any() or (line >> _LINE_BITS).any() or (sequences * paths) >> _LINE_BITS:
        raise Unusual
    keys = np.sort((sequence * paths + path) << _LINE_BITS | line)
    return np.bincount((keys[np.diff(keys, prepend=-1) != 0] >> _LINE_BITS) // paths, minlength=sequences)
