"""Looks queries up in one image."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ....parsers.images.runtime_symbols import runtime_predicate
from ....parsers.images.view import CodeExtent, DebugView, DefinedFunction, Frame, InlineRange
from ....parsers.model import Level, StaleDebugData
from ...symbols.matching import NamePattern, callee_of, name_pattern
from .queries import AddressQuery, CodeQuery, NameQuery, OffsetQuery
from .results import Outcome


class QueryMatch(NamedTuple):
    """It holds no bytes, so a worker can send it."""

    matched: str  # the symbol that the query's name was taken for
    function: str
    offset: int | None
    holder: DefinedFunction  # whose code is there: in a cubin, a kernel's extent includes its callees
    outcome: Outcome
    frames: tuple[Frame, ...] = ()
    extent: CodeExtent | None = None  # of `function`
    is_whole: bool = True
    marks_inlining: bool = True


class ImageIndex:
    """Decodes a function when it is first asked for, and keeps it."""

    def __init__(self, view: DebugView) -> None:
        self._view = view
        self._functions = list(view.functions())
        self._stretches: dict[int, Sequence[InlineRange]] = {}
        self._picked: dict[NamePattern, list[int]] = {}

    def matches(self, query: CodeQuery) -> list[QueryMatch]:
        if isinstance(query, AddressQuery):
            return list(self._at_address(query.address))
        if isinstance(query, NameQuery):
            return list(self._copies(name_pattern(query.name)))
        named = self._named(name_pattern(query.name, query.in_full))
        return [self._at_offset(index, query.offset, query.may_leave) for index in named]

    def inlined_at(self, query: OffsetQuery) -> list[QueryMatch]:
        """The functions in which this offset lies in an inlined copy of the named one."""
        wanted = name_pattern(query.name, query.in_full)
        if not self._view.may_have_inlined(wanted.needle):
            return []
        found = (self._at_offset(index, query.offset) for index in range(len(self._functions)))
        inlined = [sighting for sighting in found if len(sighting.frames) > 1]
        names = wanted.pick({sighting.frames[0].function for sighting in inlined})
        return [found._replace(matched=name) for found in inlined if (name := found.frames[0].function) in names]

    def inlined_names(self) -> set[str]:
        every = (stretch for index in range(len(self._functions)) for stretch in self._scopes(index))
        return {frame.function for stretch in every for frame in stretch.frames[:-1] if frame.function}

    def _named(self, wanted: NamePattern) -> list[int]:
        if wanted not in self._picked:
            names = set(wanted.pick(function.name for function in self._functions))
            self._picked[wanted] = [index for index, function in enumerate(self._functions) if function.name in names]
        return self._picked[wanted]

    def _at_address(self, address: int) -> Iterator[QueryMatch]:
        for section in self._by_section:
            index = self._holder(section, address)
            if index is not None and (extent := self._extents[index]) and extent.is_address:
                yield self._at_offset(index, address - extent.start)

    def _at_offset(self, index: int, offset: int, may_leave: bool = False) -> QueryMatch:
        function, extent = self._functions[index], self._extents[index]
        if extent is None:
            return QueryMatch(function.name, function.name, offset, function, Outcome.NO_ADDRESSES)
        sighting = QueryMatch(function.name, function.name, offset, function, Outcome.PAST_END, extent=extent)
        holder = self._holder(extent.section, extent.start + offset)
        if holder is None or (own := self._extents[holder]) is None or not (may_leave or offset < extent.size):
            return sighting
        if own.start == extent.start:  # an alias
            holder = index
        inside = extent.start + offset - own.start
        if not 0 <= offset < extent.size:
            sighting = sighting._replace(function=self._functions[holder].name, offset=inside, extent=own)
        stretches = self._scopes(holder)
        position = bisect_right(stretches, inside, key=lambda stretch: stretch.offset) - 1
        stretch = stretches[position] if position >= 0 and inside < stretches[position].end else None
        return self._described(sighting, holder, stretch)

    def _copies(self, wanted: NamePattern) -> Iterator[QueryMatch]:
        """Each function of that name, and the first instruction of each chain of calls that inlined one."""
        inlined = self.inlined_names() if self._view.may_have_inlined(wanted.needle) else set()
        names = set(wanted.pick(inlined | {function.name for function in self._functions}))
        for index, function in enumerate(self._functions):
            extent = self._extents[index]
            own = QueryMatch(function.name, function.name, extent and 0, function, Outcome.NO_ADDRESSES, extent=extent)
            if function.name in names and extent:
                start = next((stretch for stretch in self._scopes(index) if stretch.frames[-1].line), None)
                yield self._described(own, index, start and start._replace(frames=start.frames[-1:]))
            elif function.name in names:
                yield own
            if not inlined.isdisjoint(names):
                for stretch in _first_of_each_chain(self._scopes(index), names):
                    copy = own._replace(matched=stretch.frames[0].function, offset=stretch.offset)
                    yield self._described(copy, index, stretch)

    def _described(self, sighting: QueryMatch, holder: int, stretch: InlineRange | None) -> QueryMatch:
        function = self._functions[holder]
        frames = stretch.frames if stretch else (Frame(function.name),)
        return sighting._replace(
            holder=function,
            outcome=_outcome(function, frames),
            frames=tuple(frame._replace(function=callee_of(frame.function)) for frame in frames),
            is_whole=stretch is None or stretch.is_whole,
            marks_inlining=function.level is not Level.LINE_DIRECTIVES or self._marks_inlining,
        )

    def _holder(self, section: int, position: int) -> int | None:
        """Of the functions whose extents have this position, the one that starts last."""
        extents = self._by_section[section]
        before = extents[: bisect_right(extents, position, key=lambda item: item[0].start)]
        return next((index for extent, index in reversed(before) if position < extent.start + extent.size), None)

    def _scopes(self, index: int) -> Sequence[InlineRange]:
        if index not in self._stretches:
            self._stretches[index] = self._view.scopes(self._functions[index])
        return self._stretches[index]

    @cached_property
    def _marks_inlining(self) -> bool:
        return self._view.marks_inlining_in_rows()

    @cached_property
    def _extents(self) -> list[CodeExtent | None]:
        return list(map(self._view.extent, self._functions))

    @cached_property
    def _by_section(self) -> dict[int, list[tuple[CodeExtent, int]]]:
        sections: dict[int, list[tuple[CodeExtent, int]]] = {}
        for extent, index in sorted((extent, index) for index, extent in enumerate(self._extents) if extent):
            sections.setdefault(extent.section, []).append((extent, index))
        return sections


def _outcome(function: DefinedFunction, frames: Sequence[Frame]) -> Outcome:
    if function.stale is StaleDebugData.UNDECIDED:
        return Outcome.MAYBE_STALE
    if frames[0].line:
        return Outcome.LINE
    if function.level is not Level.NONE:
        return Outcome.NO_LINE_HERE
    if function.stale:
        return Outcome.STALE
    return Outcome.HELPER if runtime_predicate(function.kernel, function.level)(function.name) else Outcome.NO_LINES


def _first_of_each_chain(stretches: Sequence[InlineRange], names: set[str]) -> list[InlineRange]:
    """The chains start at a named function. One with a line there is preferred."""
    first: dict[tuple[str, tuple[Frame, ...]], InlineRange] = {}
    for stretch in stretches:
        for depth, frame in enumerate(stretch.frames[:-1]):
            if frame.function in names:
                key = frame.function, stretch.frames[depth + 1 :]
                if key not in first or (frame.line and not first[key].frames[0].line):
                    first[key] = stretch._replace(frames=stretch.frames[depth:])
    return list(first.values())
