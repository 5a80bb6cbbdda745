"""Assigns the rows of line programs to the functions whose code they describe."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple, Protocol

from ...formats.dwarf.lines import LineProgram, LineRow, LineSequence

FileNumbers = Mapping[LineProgram, Collection[int]]  # Each line program numbers its files by itself.


class FunctionRows(NamedTuple):
    """The rows of one line sequence that lie in one function."""

    start: int  # This is the function's start address.
    program: LineProgram
    sequence: LineSequence
    rows: list[LineRow]
    end: int  # The last row's code ends at this address.


class RowIndex(Protocol):
    """A lookup from a function's start address to its rows."""

    def programs(self) -> Mapping[int, Sequence[LineProgram]]:
        """Map each function that has a line to the line programs that give it one, in their order."""

    def covered(self, start: int) -> Sequence[FunctionRows]:
        """Return the rows of the function at `start`, grouped by line sequence."""

    def may_have_files(self, start: int, numbers: FileNumbers) -> bool:
        """Return False only if it is clear without decoding that the function has no row in these files."""

    def first_rows(self, start: int, numbers: FileNumbers, reach: int) -> Sequence[FunctionRows]:
        """Return some rows of the function that are likely to be in these files, decoding about `reach` bytes."""


class CodeMap:
    """The address ranges of an image's functions and code sections. Functions do not overlap; aliases share a range."""

    def __init__(self, ends: dict[int, int], code: Iterable[range]) -> None:
        self.ends = ends
        self._starts = sorted(ends)
        self._code = sorted(code, key=lambda section: section.start)
        self._code_starts = [section.start for section in self._code]

    def section_of(self, address: int) -> range | None:
        """Return the address range of the code section that contains this address."""
        index = bisect_right(self._code_starts, address) - 1
        return self._code[index] if index >= 0 and address in self._code[index] else None

    def at_or_after(self, address: int) -> int | None:
        """Return the start of the function that contains this address, or else of the next one."""
        index = bisect_right(self._starts, address)
        if index and address < self.ends[self._starts[index - 1]]:
            index -= 1
        return self._starts[index] if index < len(self._starts) else None


class FullRowIndex:
    """A `RowIndex` that decodes every line program up front. `SequenceIndex` is the fast alternative."""

    def __init__(self, programs: Iterable[LineProgram], functions: CodeMap) -> None:
        self._covered: dict[int, list[FunctionRows]] = {}
        for program in programs:
            # A sequence outside every section describes code that the linker dropped.
            sequences = [
                (sequence, section)
                for sequence in program.sequences()
                if (section := functions.section_of(sequence.start))
            ]
            starts = sorted({sequence.start for sequence, _ in sequences})
            for sequence, section in sequences:
                for part in attribute_rows(
                    program, sequence, sequence_limit(sequence.start, starts, section), functions
                ):
                    self._covered.setdefault(part.start, []).append(part)

    def programs(self) -> dict[int, list[LineProgram]]:
        return {start: [part.program for part in parts] for start, parts in self._covered.items()}

    def covered(self, start: int) -> Sequence[FunctionRows]:
        return self._covered.get(start, ())

    def may_have_files(self, start: int, numbers: FileNumbers) -> bool:
        return True

    def first_rows(self, start: int, numbers: FileNumbers, reach: int) -> Sequence[FunctionRows]:
        return ()


class FilteredRowIndex:
    """A `RowIndex` that hides the rows which certain line programs have for certain functions."""

    def __init__(self, index: RowIndex, left_out: Mapping[int, Collection[LineProgram]]) -> None:
        self._index, self._left_out = index, left_out

    def programs(self) -> dict[int, list[LineProgram]]:
        return {
            start: kept
            for start, programs in self._index.programs().items()
            if (kept := [program for program in programs if program not in self._left_out.get(start, ())])
        }

    def covered(self, start: int) -> list[FunctionRows]:
        return [part for part in self._index.covered(start) if part.program not in self._left_out.get(start, ())]

    def may_have_files(self, start: int, numbers: FileNumbers) -> bool:
        return self._index.may_have_files(start, numbers)

    def first_rows(self, start: int, numbers: FileNumbers, reach: int) -> Sequence[FunctionRows]:
        return () if start in self._left_out else self._index.first_rows(start, numbers, reach)


def sequence_limit(start: int, starts: Sequence[int], section: range) -> int:
    """Return the address at which a sequence stops counting: its section's end, or the start of the next sequence."""
    following = bisect_right(starts, start)
    return min(section.stop, starts[following]) if following < len(starts) else section.stop


def attribute_rows(
    program: LineProgram, sequence: LineSequence, limit: int, functions: CodeMap
) -> Iterator[FunctionRows]:
    """Split the rows of a sequence below `limit` among the functions that they lie in.

    A function has lines only if a row starts inside it: the last row of a cubin's kernel runs on over helpers.
    """
    rows = sorted(sequence.rows, key=itemgetter(0))
    del rows[bisect_left(rows, (limit,)) :]
    done = 0
    while done < len(rows) and (start := functions.at_or_after(rows[done][0])) is not None:
        end = functions.ends[start]
        first, done = bisect_left(rows, (start,), done), bisect_left(rows, (end,), done)
        inside = rows[first:done]
        if any(row[2] for row in inside):
            yield FunctionRows(
                start=start, program=program, sequence=sequence, rows=inside, end=min(end, sequence.end, limit)
            )


def covered_bytes(rows: list[LineRow], end: int) -> int:
    """Return how many bytes have a line. A row covers the code up to the next row, and the last up to `end`."""
    gaps = [following[0] - row[0] for row, following in pairwise(rows) if not row[2]]
    last = rows[-1][0]
    return (max(end, last) if rows[-1][2] else last) - rows[0][0] - sum(gaps)


def lines_in(part: FunctionRows) -> list[tuple[int, int]]:
    """Return the distinct pairs of file number and line in the rows, except those with line 0."""
    return [position for position in set(map(itemgetter(1, 2), part.rows)) if position[1]]
