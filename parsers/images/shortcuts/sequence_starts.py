"""Attributes line programs by the first row of each sequence, without decoding the rest.

It holds when every function starts a sequence of its own, as template kernels do. A function that starts none may
still have rows inside another's sequence, so the sequence before it is then decoded whole.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence

from ...formats.dwarf.lines import LineProgram
from ..dwarf.attribution import CodeMap, Covered, attribute_runs

# DW_LNE_set_address with an 8-byte operand. The bytes also occur by chance, but not followed by a code address.
_SET_ADDRESS = re.compile(rb"\x09\x02(?<=\x00\x09\x02)(?=(.{8}))", re.DOTALL)
_END_SEQUENCE = b"\x00\x01\x01"
_LONGEST_PROLOGUE = 24  # the opcodes that set the file, column and flags before the address


def first_rows(programs: Sequence[LineProgram], functions: CodeMap) -> list[Covered] | None:
    sequences: dict[int, tuple[LineProgram, int]] = {}
    for program in programs:
        for found in _SET_ADDRESS.finditer(program.data, program.start, program.end):
            address = int.from_bytes(found[1], "little")
            if functions.is_code(address):
                offset = _sequence_start(program, found.start() - 1)
                if offset is None or address in sequences:
                    return None
                sequences[address] = program, offset
    if not sequences:
        return None
    covered = [
        part
        for program, offset in sequences.values()
        for part in attribute_runs(program, program.runs(offset, first_line_only=True), functions)
    ]
    starts = sorted(sequences)
    left = functions.ends.keys() - {part.start for part in covered}
    for index in sorted({bisect_right(starts, start) - 1 for start in left} - {-1}):
        program, offset = sequences[starts[index]]
        covered.extend(attribute_runs(program, program.runs(offset, one_sequence=True), functions))
    return covered


def _sequence_start(program: LineProgram, set_address: int) -> int | None:
    floor = max(program.start, set_address - _LONGEST_PROLOGUE)
    before = bytes(program.data[floor:set_address]).rfind(_END_SEQUENCE)
    if before >= 0:
        return floor + before + len(_END_SEQUENCE)
    return floor if floor == program.start else None
