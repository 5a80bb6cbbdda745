"""Predicts where `break FILE:LINE` stops in gdb and cuda-gdb. `make test-debuggers` compares this with both."""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from ....parsers.images.view import DebugView, DefinedFunction, Frame, LineTableRow
from ....parsers.model import Level, UnreachableReason
from ....parsers.paths import has_suffix
from ...symbols.matching import callee_of

_Position = tuple[str, int]  # These are a recorded path and a line in it.


class Breakpoint(NamedTuple):
    """A function that has code for a source line, and where a breakpoint on that line stops in it."""

    function: str
    file: str
    offset: int
    """The offset of the function's first code for the line."""
    lands_in: str | None
    """The file in which the debugger stops, or None if it does not stop for this function."""
    lands_on: int | None
    """The line on which the debugger stops, or None likewise."""
    unreachable: UnreachableReason | None


class FunctionLines:
    """The line table of one function, and where a debugger stops in it."""

    def __init__(self, view: DebugView, function: DefinedFunction) -> None:
        self._view, self.function = view, function
        self._rows = view.rows(function)
        self.first_rows = _first_rows(self._rows)

    @cached_property
    def first_statements(self) -> dict[_Position, LineTableRow]:
        """The first statement of each source line, for the lines that a debugger finds here."""
        return _first_rows(self._statements)

    @cached_property
    def frames_at(self) -> dict[int, tuple[Frame, ...]]:
        """The chain of inlined calls at the offset of each row."""
        return {span.offset: span.frames for span in reversed(self._view.scopes(self.function))}

    def stop(self, path: str, line: int) -> LineTableRow | None:
        """Return the row at which a breakpoint on the line stops in this function, or None if it does not stop."""
        function, first = self.function, self.first_statements.get((path, line))
        if first is None or callee_of(function.name) != function.name:  # cuda-gdb treats this as part of its kernel
            return first
        if function.unreachable is UnreachableReason.OUTSIDE_UNIT_RANGE:  # Without a DIE, no prologue is skipped.
            return first
        body = self._body
        if body is None or first.offset >= body.offset:
            return first
        # Where the body starts with inlined code that has a DIE, the stop is at its call.
        frames = self.frames_at.get(body.offset) if function.level >= Level.LINE_TABLES else None
        call = frames[-1] if frames else None
        return LineTableRow(body.offset, call.file, call.line) if call and call.file and call.line else body

    @cached_property
    def _statements(self) -> list[LineTableRow]:
        return _statements(self._rows) if is_reachable(self.function) else []

    @cached_property
    def _body(self) -> LineTableRow | None:
        return _after_prologue(self._statements)


class SourceLines:
    """The code that one image has for some of its source files. It is decoded once, for any number of lines."""

    def __init__(self, view: DebugView, paths: Collection[str]) -> None:
        self.functions: dict[str, list[FunctionLines]] = {path: [] for path in paths}
        self._by_position: dict[_Position, list[FunctionLines]] = {}
        self._statement_lines: dict[str, list[int]] = {}
        for function in view.functions() if paths else ():
            lines = FunctionLines(view, function)
            positions = [(path, line) for path, line in lines.first_rows if path in paths]
            for position in positions:
                self._by_position.setdefault(position, []).append(lines)
            for path in {path for path, _ in positions}:
                self.functions[path].append(lines)

    def breakpoints(self, path: str, line: int) -> list[tuple[FunctionLines, Breakpoint]]:
        """Return each function that has code for this line of the recorded `path`, with its Breakpoint.

        A debugger uses the line itself if any function has a statement there, and otherwise the next line that has one.
        """
        with_code = self._by_position.get((path, line), [])
        stops = [lines.stop(path, line) for lines in with_code]
        if with_code and not any(stops):
            later = self.later_stop(path, line)
            stops = [later if is_reachable(lines.function) else None for lines in with_code]
        return [
            (
                lines,
                Breakpoint(
                    function=lines.function.name,
                    file=path,
                    offset=lines.first_rows[path, line].offset,
                    lands_in=stop.file if stop else None,
                    lands_on=stop.line if stop else None,
                    unreachable=lines.function.unreachable,
                ),
            )
            for lines, stop in zip(with_code, stops, strict=True)
        ]

    def later_stop(self, path: str, line: int) -> LineTableRow | None:
        """Return the row at which a breakpoint on a line without a statement stops, or None if none follows."""
        if path not in self._statement_lines:
            positions = (position for lines in self.functions[path] for position in lines.first_statements)
            self._statement_lines[path] = sorted({number for file, number in positions if file == path})
        numbers = self._statement_lines[path]
        if (following := bisect_right(numbers, line)) == len(numbers):
            return None
        stops = (lines.stop(path, numbers[following]) for lines in self._by_position[path, numbers[following]])
        return next(filter(None, stops))


def breakpoints(view: DebugView, file: str, line: int) -> list[Breakpoint]:
    """Return a Breakpoint for each function with machine code for the line. `file` is the end of a recorded path."""
    paths = [source.path for source in view.files() if has_suffix(source.path, file)]
    source_lines = SourceLines(view, paths)
    return [found for path in paths for _, found in source_lines.breakpoints(path, line)]


def is_reachable(function: DefinedFunction) -> bool:
    """Return whether a debugger can find the function's code from a source line."""
    return function.unreachable in (None, UnreachableReason.OUTSIDE_UNIT_RANGE)


def _first_rows(rows: Sequence[LineTableRow]) -> dict[_Position, LineTableRow]:
    """Return the first row of each source line."""
    return {(row.file, row.line): row for row in reversed(rows) if row.line}


def _statements(rows: Sequence[LineTableRow]) -> list[LineTableRow]:
    """Return the statement rows that gdb keeps. Where the file changes at one address, it drops the earlier rows."""
    kept: list[LineTableRow] = []
    for _, together in groupby(rows, key=lambda row: row.offset):
        statements = [row for row in together if row.is_statement and row.line]
        files = [list(run) for _, run in groupby(statements, key=lambda row: row.file)]
        kept += files[-1] if files else ()
    return kept


def _after_prologue(rows: Sequence[LineTableRow]) -> LineTableRow | None:
    """Return the first row after the prologue, or None if the debugger skips nothing.

    Without a `prologue_end` mark, the prologue is the code of the first line, and of any lower lines that follow it.
    """
    last_at = {row.offset: row for row in rows}
    if marked := next((row for row in rows if row.ends_prologue), None):
        return last_at[marked.offset] if marked.file == rows[0].file else None
    before, *rest = last_at.values()
    if before is not rows[0]:  # Two lines at the first address mean that there is no prologue.
        return None
    for row in rest:
        if row.file != before.file or row.line >= before.line:
            return row
        before = row
    return None
