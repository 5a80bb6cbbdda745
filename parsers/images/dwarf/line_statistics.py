"""Reads all rows of each function, to measure its line coverage and to find rows that a debugger would misread."""

from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from ...formats.dwarf.lines import LineProgram, LineSequence
from ...model import Defect, DefectKind
from ..view import LineTableRow
from .line_attribution import FunctionRows, RowIndex, covered_bytes, lines_in


class LineCounts(NamedTuple):
    """The number of a function's bytes that have a line, and the number of different lines."""

    covered_bytes: int
    distinct_lines: int


class LineStatistics:
    """The line counts and line-table defects of an image.

    It keeps no rows, and fetches each function's only once, because an index may decode them anew each time.
    """

    def __init__(self, index: RowIndex, kernel_starts: Container[int]) -> None:
        self._index, self._kernel_starts = index, kernel_starts
        self._counts: dict[int, LineCounts] = {}
        self._last_lines: dict[LineProgram, dict[int, int]] = {}  # The inner key is the file number.
        self._wrong_contexts: list[Defect] = []

    def counts_at(self, start: int) -> LineCounts:
        """Return the counts of the function at `start`."""
        if start not in self._counts:
            parts = self._index.covered(start)
            lines = {line for part in parts for line in self._record_lines(part)}
            self._counts[start] = LineCounts(sum(covered_bytes(part.rows, part.end) for part in parts), len(lines))
        return self._counts[start]

    def defects(self, starts: Iterable[int]) -> Iterator[Defect]:
        """Yield the defects in the rows of these functions, and of any that were counted earlier."""
        for start in starts:
            self.counts_at(start)
        for program, last_lines in self._last_lines.items():
            yield from _invalid_lines(program, last_lines)
        yield from dict.fromkeys(self._wrong_contexts)

    def _record_lines(self, part: FunctionRows) -> list[tuple[str | None, int]]:
        """Record what `defects` needs from these rows, and return their distinct paths and lines."""
        program, lines = part.program, sorted(lines_in(part))
        last_lines = self._last_lines.setdefault(program, {})
        for file, line in dict(lines).items():
            last_lines[file] = max(line, last_lines.get(file, 0))
        if program.files.name_base is not None and part.start <= part.sequence.start:  # Functions can share a sequence.
            self._wrong_contexts += _wrong_contexts(program, part.sequence, part.start in self._kernel_starts)
        paths = program.files.by_number
        return [(paths.get(file), line) for file, line in lines]


def _invalid_lines(program: LineProgram, last_lines: dict[int, int]) -> Iterator[Defect]:
    paths = program.files.by_number
    for file, line in last_lines.items():
        if file not in paths:
            message = f"a row of the line program at {program.offset:#x} names file {file}, which its table lacks"
            yield Defect(DefectKind.DANGLING_REFERENCE, message)
        elif (text := program.source_text(file)).strip():
            from ..source_text import lines_past_the_end

            yield from lines_past_the_end([LineTableRow(0, paths[file], line)], {paths[file]: text})


def _wrong_contexts(program: LineProgram, sequence: LineSequence, is_kernel: bool) -> Iterator[Defect]:
    where = f"a sequence of the line program at {program.offset:#x}"
    if sequence.may_have_lost_calls and not is_kernel:
        yield Defect(DefectKind.LOST_CALLS, f"{where} lacks the rows of the inlined calls with which it begins")
    elif any(call is None for _, _, call in program.inlined_calls(sequence)):
        yield Defect(DefectKind.INLINE_CONTEXT, f"{where} has an inlined call whose context is no earlier row")
