"""Finds the chain of inlined calls at each address of a function.

The chain comes from nested DW_TAG_inlined_subroutine DIEs. A cubin built with -lineinfo has no DIEs, and there it comes
from the inlining contexts that NVIDIA adds to the line program.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from ...formats.dwarf.lines import LineProgram, LineRow
from ...formats.dwarf.ranges import code_ranges
from ...formats.dwarf.references import (
    DieReferences,
    DW_AT_abstract_origin,
    DW_AT_linkage_name,
    DW_AT_MIPS_linkage_name,
)
from ...formats.dwarf.units import (
    Abbreviation,
    Attributes,
    DW_AT_low_pc,
    DW_AT_name,
    DW_AT_ranges,
    DW_AT_stmt_list,
    DW_TAG_inlined_subroutine,
    DW_TAG_subprogram,
)
from ..view import Frame, InlineRange
from .compile_units import UnitInfo
from .line_attribution import FunctionRows

DW_AT_call_column, DW_AT_call_file, DW_AT_call_line = 0x57, 0x58, 0x59
_NAMES = (DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name)
_EVERY_TAG = range(1 << 16)
_DEEPEST = 1000  # Thrust reaches a depth of about 60.

# This holds the number of functions around a DIE, its abbreviation, and the offset of its attribute values.
_ScopeDie = tuple[int, Abbreviation, int]


class _Scope(NamedTuple):
    function: str
    callers: tuple[Frame, ...] = ()
    is_whole: bool = True


class Inlining:
    """The inlined calls in the compile units of one image."""

    def __init__(self, units: Sequence[UnitInfo], function_at: Callable[[int], int | None]) -> None:
        """Index the units. `function_at` maps an address to the start of the function that contains it."""
        shared = DieReferences(unit.die_unit for unit in units if unit.die_unit is unit.skeleton)
        self._units: dict[int | None, list[_UnitScopes]] = {}
        for unit in units:
            references = shared if unit.die_unit is unit.skeleton else DieReferences([unit.die_unit])
            scopes = _UnitScopes(unit, references, function_at)
            self._units.setdefault(unit.skeleton.number(DW_AT_stmt_list), []).append(scopes)

    def inline_ranges(self, name: str, parts: Iterable[FunctionRows], is_kernel: bool = True) -> list[InlineRange]:
        """Split the rows of the function `name` into ranges with one chain of calls each, ordered by offset."""
        found = (
            inline_range
            for part in parts
            for inline_range in _split_into_ranges(name, part, self._units.get(part.program.offset, ()), is_kernel)
        )
        return sorted(found, key=lambda inline_range: inline_range.offset)


class _UnitScopes:
    """The functions of one unit, found in one pass. Their inlined calls are decoded only on demand."""

    def __init__(self, unit: UnitInfo, references: DieReferences, function_at: Callable[[int], int | None]) -> None:
        self._unit, self._references, self._function_at = unit, references, function_at
        self._names: dict[tuple[int, int], str] = {}

    def within(self, name: str, start: int, program: LineProgram) -> Iterator[tuple[list[range], _Scope]]:
        """Yield the address ranges and call chain of each scope of the function at `start`, outer ones first."""
        for dies in self._subprograms.get(start, ()):
            enclosing: list[tuple[int, _Scope]] = []
            for depth, abbreviation, offset in dies:
                die = self._unit.die_unit.attributes(abbreviation, offset)
                code = code_ranges(self._unit.die_unit, self._unit.skeleton, die)
                while enclosing and depth <= enclosing[-1][0]:
                    enclosing.pop()
                if not enclosing:
                    # Intel's compiler appends a kernel's subroutines to it, without symbols.
                    is_appended = all(piece.start != start for piece in code)
                    scope = _Scope((is_appended and self._name(die)) or name)
                elif len(enclosing) < _DEEPEST:
                    caller = enclosing[-1][1]
                    scope = _Scope(self._name(die), (_call(caller.function, die, program), *caller.callers))
                else:
                    continue
                enclosing.append((depth, scope))
                yield code, scope

    @cached_property
    def _subprograms(self) -> dict[int, list[list[_ScopeDie]]]:
        """Map each function's start to its subprogram DIEs, each followed by the DIEs of its inlined calls."""
        found: dict[int, list[list[_ScopeDie]]] = {}
        unit, enclosing = self._unit.die_unit, list[tuple[int, list[_ScopeDie]]]()
        # Any DIE ends the scopes that are as deep as it: what follows may lie deeper again, inside a block.
        for depth, abbreviation, offset in unit.dies(_EVERY_TAG):
            while enclosing and depth <= enclosing[-1][0]:
                enclosing.pop()
            if abbreviation.tag == DW_TAG_subprogram:
                dies = [(len(enclosing), abbreviation, offset)]
                enclosing.append((depth, dies))
                if any(spec[0] in (DW_AT_low_pc, DW_AT_ranges) for spec in abbreviation.specs):
                    code = code_ranges(unit, self._unit.skeleton, unit.attributes(abbreviation, offset))
                    for start in {self._function_at(piece.start) for piece in code if piece}:
                        if start is not None:
                            found.setdefault(start, []).append(dies)
            elif abbreviation.tag == DW_TAG_inlined_subroutine and enclosing:
                dies = enclosing[-1][1]
                dies.append((len(enclosing), abbreviation, offset))
                enclosing.append((depth, dies))
        return found

    def _name(self, die: Attributes) -> str:
        form, origin = die.get(DW_AT_abstract_origin, (0, None))
        if not isinstance(origin, int):
            return self._references.text(self._unit.die_unit, die, *_NAMES) or ""
        if (form, origin) not in self._names:
            self._names[form, origin] = self._references.text(self._unit.die_unit, die, *_NAMES) or ""
        return self._names[form, origin]


def _call(caller: str, die: Attributes, program: LineProgram) -> Frame:
    """Return the caller's frame, at the call site that an inlined subroutine's DIE records."""
    file, line, column = (die.get(name, (0, None))[1] for name in (DW_AT_call_file, DW_AT_call_line, DW_AT_call_column))
    return Frame(
        caller,
        program.files.by_number.get(file) if isinstance(file, int) else None,
        line if isinstance(line, int) and line else None,
        column if isinstance(column, int) and column else None,
    )


def _split_into_ranges(
    name: str, part: FunctionRows, units: Iterable[_UnitScopes], is_kernel: bool
) -> Iterator[InlineRange]:
    """Yield a range for each row or scope boundary. Rows at one address run from the outside in, so the last counts."""
    contexts = _contexts(name, part) if any(row[5] for row in part.sequence.rows) else {}
    # Clang 23 gives every context an empty name, and only the DIEs have the real ones.
    needs_dies = not contexts or not all(context.function for context in contexts.values())
    scopes = [scope for unit in units for scope in unit.within(name, part.start, part.program)] if needs_dies else []
    by_call_sites = {_call_sites(scope): scope for _, scope in scopes} if contexts else {}
    row_at = {row[0]: row for row in part.rows}
    edges = {edge for code, _ in scopes for piece in code for edge in (piece.start, piece.stop)}
    starts = sorted(edge for edge in edges | row_at.keys() if part.rows[0][0] <= edge < part.end)
    innermost = _innermost(starts, scopes, _Scope(name))
    row = part.rows[0]
    doubtful_row = part.sequence.rows[0] if not is_kernel and part.sequence.may_have_lost_calls else None
    for (start, end), scope in zip(pairwise([*starts, part.end]), innermost, strict=True):
        row = row_at.get(start, row)
        context = contexts.get(row[5], scope)
        if by_call_sites and context.is_whole:
            sites = _call_sites(context)
            context = scope if _call_sites(scope) == sites else by_call_sites.get(sites, context)
        function, callers, is_whole = context
        is_whole = is_whole and row != doubtful_row
        yield InlineRange(
            start - part.start, end - part.start, (_frame(function, row, part.program), *callers), is_whole
        )


def _call_sites(scope: _Scope) -> tuple[tuple[str | None, int | None], ...]:
    return tuple((caller.file, caller.line) for caller in scope.callers)


def _innermost(starts: Sequence[int], scopes: Iterable[tuple[list[range], _Scope]], outermost: _Scope) -> list[_Scope]:
    """Return the innermost scope at each of the addresses `starts`. Outer scopes must come first in `scopes`."""
    innermost = [outermost] * len(starts)
    for code, scope in scopes:
        for piece in code:
            first, last = bisect_left(starts, piece.start), bisect_left(starts, piece.stop)
            innermost[first:last] = [scope] * max(0, last - first)
    return innermost


def _contexts(name: str, part: FunctionRows) -> dict[bytes, _Scope]:
    """Map each of NVIDIA's inlining contexts in the sequence to its chain of calls."""
    scopes = {b"": _Scope(name)}
    for context, function, call in part.program.inlined_calls(part.sequence):
        if call and len((caller := scopes[call[5]]).callers) < _DEEPEST:
            callers = (_frame(caller.function, call, part.program), *caller.callers)
            scopes[context] = _Scope(function, callers, caller.is_whole)
        else:
            scopes[context] = _Scope(function, (Frame(name),), is_whole=False)
    return scopes


def _frame(function: str, row: LineRow, program: LineProgram) -> Frame:
    file = program.files.by_number.get(row[1])
    return Frame(function, file, row[2], row[3] or None) if file and row[2] > 0 else Frame(function)
