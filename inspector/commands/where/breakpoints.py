"""Predicts where `break FILE:LINE` stops in gdb and cuda-gdb. `make test-debuggers` compares this with both."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ....parsers.images.view import DebugView, DefinedFunction, LineTableRow
from ....parsers.model import Level, UnreachableReason
from ....parsers.paths import has_suffix
from ...symbols.matching import callee_of

Rows = Sequence[tuple[DefinedFunction, Sequence[LineTableRow]]]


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


def breakpoints(view: DebugView, file: str, line: int) -> list[Breakpoint]:
    """Return a Breakpoint for each function with machine code for the line. `file` is the end of a recorded path."""
    rows = [(function, view.rows(function)) for function in view.functions()]
    paths = [source.path for source in view.files() if has_suffix(source.path, file)]
    return [found for path in paths for _, found in breakpoints_in(view, rows, path, line)]


def breakpoints_in(view: DebugView, rows: Rows, path: str, line: int) -> Iterator[tuple[DefinedFunction, Breakpoint]]:
    """Yield each function that has code for this line of the recorded `path`, with its Breakpoint.

    A debugger uses the line itself if any function has a statement there, and otherwise the next line that has one.
    """
    with_code = [(function, own, first) for function, own in rows if (first := _first_row(own, path, line))]
    stops = [_stop(view, function, own, path, line) for function, own, _ in with_code]
    if with_code and not any(stops):
        later = later_stop(view, rows, path, line)
        stops = [later if is_reachable(function) else None for function, _, _ in with_code]
    for (function, _, first), stop in zip(with_code, stops, strict=True):
        lands_in, lands_on = (stop.file, stop.line) if stop else (None, None)
        yield (
            function,
            Breakpoint(
                function=function.name,
                file=path,
                offset=first.offset,
                lands_in=lands_in,
                lands_on=lands_on,
                unreachable=function.unreachable,
            ),
        )


def is_reachable(function: DefinedFunction) -> bool:
    """Return whether a debugger can find the function's code from a source line."""
    return function.unreachable in (None, UnreachableReason.OUTSIDE_UNIT_RANGE)


def _first_row(rows: Sequence[LineTableRow], path: str, line: int) -> LineTableRow | None:
    return next((row for row in rows if row.line == line and row.file == path), None)


def later_stop(view: DebugView, rows: Rows, path: str, line: int) -> LineTableRow | None:
    """Return the row at which a breakpoint on a line without a statement stops, or None if no statement follows."""
    later = [
        (row.line, index)
        for index, (function, own) in enumerate(rows)
        if is_reachable(function)
        for row in _statements(own)
        if row.file == path and row.line > line
    ]
    if not later:
        return None
    line, index = min(later)
    return _stop(view, *rows[index], path, line)


def _stop(
    view: DebugView, function: DefinedFunction, rows: Sequence[LineTableRow], path: str, line: int
) -> LineTableRow | None:
    """Return the row at which a breakpoint on the line stops in this function, or None if it does not stop."""
    statements = _statements(rows) if is_reachable(function) else []
    first = _first_row(statements, path, line)
    if first is None or callee_of(function.name) != function.name:  # cuda-gdb treats this as part of its kernel
        return first
    if function.unreachable is UnreachableReason.OUTSIDE_UNIT_RANGE:  # Without a DIE, no prologue is skipped.
        return first
    body = _after_prologue(statements)
    if body is None or first.offset >= body.offset:
        return first
    # Where the body starts with inlined code that has a DIE, the stop is at its call.
    spans = view.scopes(function) if function.level >= Level.LINE_TABLES else ()
    call = next((span.frames[-1] for span in spans if span.offset == body.offset), None)
    return LineTableRow(body.offset, call.file, call.line) if call and call.file and call.line else body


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
