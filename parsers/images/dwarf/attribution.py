"""Which line program, and so which level, each function has."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import NamedTuple

from ...formats.dwarf.lines import LineProgram, Row, Run


class Covered(NamedTuple):
    """The part of one function that one run of a line program describes."""

    start: int  # of the function
    program: LineProgram
    rows: list[Row]
    end: int


class CodeMap:
    """Functions by start address. They do not overlap; aliases share an entry."""

    def __init__(self, ends: dict[int, int], code: Iterable[range]) -> None:
        self.ends = ends
        self._starts = sorted(ends)
        self._code = sorted(code, key=lambda section: section.start)
        self._code_starts = [section.start for section in self._code]

    def is_code(self, address: int) -> bool:
        index = bisect_right(self._code_starts, address) - 1
        return index >= 0 and address in self._code[index]

    def at_or_after(self, address: int) -> int | None:
        """The start of the function that holds this address, or else of the next one."""
        index = bisect_right(self._starts, address)
        if index and address < self.ends[self._starts[index - 1]]:
            index -= 1
        return self._starts[index] if index < len(self._starts) else None


def attribute_runs(program: LineProgram, runs: Iterable[Run], functions: CodeMap) -> Iterator[Covered]:
    """A function has lines only if a row starts inside it: the last row of a cubin's kernel runs on over helpers."""
    for run in runs:
        if not functions.is_code(run.start):
            continue  # code that the linker dropped
        rows = sorted(run.rows, key=itemgetter(0))
        done = 0
        while done < len(rows) and (start := functions.at_or_after(rows[done][0])) is not None:
            end = functions.ends[start]
            first, done = bisect_left(rows, (start,), done), bisect_left(rows, (end,), done)
            inside = rows[first:done]
            if any(line for _, _, line in inside):
                yield Covered(start, program, inside, min(end, run.end))


def covered_bytes(rows: list[Row], end: int) -> int:
    """The bytes from each row that has a line to the next row, or to `end`."""
    ends = [row[0] for row in rows[1:]]
    ends.append(max(end, rows[-1][0]))
    return sum([stop - address for (address, _, line), stop in zip(rows, ends, strict=True) if line])
