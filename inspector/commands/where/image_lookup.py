"""Finds the code and the inline frames that match a query within one image."""

import sys
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from ....parsers.images.machine_code import MachineCode
from ....parsers.images.runtime_symbols import runtime_predicate
from ....parsers.images.view import CodeExtent, DebugView, DefinedFunction, Frame, InlineRange
from ....parsers.model import Level, StaleDebugData
from ...symbols.matching import NamePattern, callee_of
from ...symbols.symbol_index import SymbolIndex
from .queries import AddressQuery, CodeQuery, NameQuery, OffsetQuery, pattern_of
from .results import Outcome

WITHOUT_OWN_LINES = (Outcome.NO_LINES, Outcome.STALE, Outcome.MAYBE_STALE)
_BYTES_PER_FUNCTION, _BYTES_PER_RANGE = 1500, 500  # These are rough sizes in memory, with what each refers to.


class QueryMatch(NamedTuple):
    """A position in an image that matches a query. It holds no image bytes, so a worker process can send it back."""

    matched: str
    """The symbol that the name in the query matched."""
    function: str
    """The symbol from which `offset` counts."""
    offset: int | None
    holder: DefinedFunction
    """The function whose code is there. It can differ from `function`: in a cubin, a kernel includes its callees."""
    outcome: Outcome
    frames: tuple[Frame, ...] = ()
    extent: CodeExtent | None = None
    """The range of code that `function` occupies, or None in IR."""
    is_whole: bool = True
    """False if the inlined calls are recorded wrongly here, so that frames may be missing."""
    marks_inlining: bool = True
    """False if the function has only line directives and the image's line table marks no inlined calls."""
    is_padding: bool = False
    """Whether the position lies in the padding after the last instruction, which never runs."""
    code: MachineCode | None = None
    """The code around this position. It is set only where it may have to be compared with another build's."""


class _Inlining(NamedTuple):
    """The functions that were inlined anywhere in an image."""

    holders: dict[str, list[int]]
    """For the symbol of each, the indices of the functions that hold a copy."""
    symbols: SymbolIndex
    """Their symbols."""
    all_symbols: SymbolIndex
    """Their symbols, and those of the functions that have code of their own."""


class _CodeLayout:
    """The functions that share a section or an address space, ordered by their start. They may overlap."""

    def __init__(self, extents: Iterable[tuple[CodeExtent, int]]) -> None:
        self.extents = sorted(extents, key=lambda item: (item[0].start, item[0].size, item[1]))
        self._starts = [extent.start for extent, _ in self.extents]
        self._furthest_ends = list(accumulate((extent.start + extent.size for extent, _ in self.extents), max))

    def overlapping(self, start: int, size: int = 1) -> list[tuple[CodeExtent, int]]:
        """Return the extent and the index of each function that has code in this range, ordered by their start."""
        nearby = self.extents[bisect_right(self._furthest_ends, start) : bisect_left(self._starts, start + size)]
        return [(extent, index) for extent, index in nearby if start < extent.start + extent.size]


class ImageIndex:
    """The functions of one image, ready for lookups. Each is decoded when it is first needed, and then cached."""

    def __init__(self, view: DebugView, reopen: Callable[[], DebugView] | None = None) -> None:
        """Index the image. With `reopen`, the view is not kept, but asked for whenever more has to be decoded."""
        self._view = reopen or (lambda: view)
        self._code: dict[int, MachineCode | None] = {}
        self._functions = list(view.functions())
        self._inline_ranges: dict[int, Sequence[InlineRange]] = {}
        self._padding_starts: dict[int, int | None] = {}
        self._indices_by_pattern: dict[NamePattern, list[int]] = {}
        self._inlining: _Inlining | None = None
        self.estimated_bytes = len(self._functions) * _BYTES_PER_FUNCTION

    def matches(self, query: CodeQuery) -> list[QueryMatch]:
        """Return the positions in this image that match the query."""
        if isinstance(query, AddressQuery):
            return list(map(self._with_code_if_needed, self._at_address(query.address)))
        if isinstance(query, NameQuery) and query.own_code_only:
            named = self._indices_named(pattern_of(query))
            return [self._with_code_if_needed(self._without_offset(index)) for index in named]
        if isinstance(query, NameQuery):
            return list(self._copies(pattern_of(query)))
        named = self._indices_named(pattern_of(query))
        if query.from_kernel:
            return [self._with_code_if_needed(self._from_kernel(index, query.offset)) for index in named]
        return [self._with_code_if_needed(self._from_function(index, query)) for index in named]

    def in_code_of(self, symbol: str, position: int | None) -> list[QueryMatch]:
        """Return the match, with its code, at this offset from each function that has exactly this symbol.

        Without a position, the match is the function as a whole.
        """
        return [
            (
                self._without_offset(index) if position is None else self._at_offset(index, position, may_leave=True)
            )._replace(code=self._code_of(index))
            for index in self._indices_by_symbol.get(symbol, ())
        ]

    def inlined_at(self, query: OffsetQuery) -> list[QueryMatch]:
        """Return a match for each function in which this offset lies in an inlined copy of the named function."""
        wanted = pattern_of(query)
        if not self.may_have_inlined(wanted.needle):
            return []
        inlining = self._decoded_inlining()
        symbols = inlining.symbols.containing(wanted.needle)
        holders = {index for symbol in symbols for index in inlining.holders[symbol]}
        around = {index for holder in holders for index in self._overlapping(holder)}
        found = (self._at_offset(index, query.offset) for index in sorted(around))
        inlined = [match for match in found if len(match.frames) > 1]
        names = wanted.pick({match.frames[0].function for match in inlined})
        return [found._replace(matched=name) for found in inlined if (name := found.frames[0].function) in names]

    def inlined_names(self) -> set[str]:
        """Return the symbols of all functions that were inlined anywhere. This decodes the whole image."""
        return set(self._decoded_inlining().holders)

    def may_have_inlined(self, needle: str) -> bool:
        """Return False if no inlined function has this text in its name. Nothing more is decoded to tell."""
        if self._inlining is None:
            return self._has_machine_code and self._view().may_have_inlined(needle)
        return bool(self._inlining.symbols.containing(needle))

    def _decoded_inlining(self) -> _Inlining:
        if self._inlining is None:
            holders: dict[str, list[int]] = {}
            for index in range(len(self._functions)):
                symbols = {frame.function for span in self._inline_ranges_of(index) for frame in span.frames[:-1]}
                for symbol in filter(None, symbols):
                    holders.setdefault(symbol, []).append(index)
            self._inlining = _Inlining(holders, SymbolIndex(holders), SymbolIndex([*holders, *self._indices_by_symbol]))
        return self._inlining

    def _with_code_if_needed(self, match: QueryMatch) -> QueryMatch:
        if match.outcome not in WITHOUT_OWN_LINES:
            return match
        # Two static functions can be equal in everything but identity.
        namesakes = self._indices_by_symbol[match.holder.name]
        holder = next(index for index in namesakes if self._functions[index] is match.holder)
        return match._replace(code=self._code_of(holder))

    def _code_of(self, index: int) -> MachineCode | None:
        if index not in self._code:
            view = self._view()
            self._code[index] = view.machine_code(view.functions()[index])
        return self._code[index]

    def _without_offset(self, index: int) -> QueryMatch:
        """Return the match for the function as a whole, whose outcome says whether it has lines."""
        function, extent = self._functions[index], self._extents[index]
        match = QueryMatch(
            matched=function.name,
            function=function.name,
            offset=None,
            holder=function,
            outcome=Outcome.NO_ADDRESSES,
            extent=extent,
        )
        if extent is None:
            return match
        match = self._with_frames(match, index, None)
        return match._replace(outcome=Outcome.NO_OFFSET) if match.outcome is Outcome.NO_LINE_HERE else match

    def _at_start(self, index: int) -> QueryMatch:
        """Return the match for the function's own code, with its first line."""
        match = self._without_offset(index)
        if match.extent is None:
            return match
        start = next((span for span in self._inline_ranges_of(index) if span.frames[-1].line), None)
        return self._with_frames(match._replace(offset=0), index, start and start._replace(frames=start.frames[-1:]))

    def _from_function(self, index: int, query: OffsetQuery) -> QueryMatch:
        """Return the match at the query's offset from the function.

        No tool reports a place in the padding, so such an offset in a sanitizer's log counts from the kernel if it can.
        """
        match = self._at_offset(index, query.offset, query.may_leave)
        if match.is_padding and query.may_be_from_kernel:
            from_kernel = self._from_kernel(index, query.offset)
            if from_kernel.outcome is not Outcome.PAST_END and not from_kernel.is_padding:
                return from_kernel
        return match

    def _from_kernel(self, index: int, offset: int) -> QueryMatch:
        """Return the match at `offset` from the start of the function's section, if that lies in the function."""
        if (extent := self._extents[index]) is None:
            return self._without_offset(index)
        kernel_extent, kernel = self._by_section[extent.section].extents[0]
        if not 0 <= kernel_extent.start + offset - extent.start < extent.size:
            return self._without_offset(index)._replace(offset=offset, outcome=Outcome.PAST_END, frames=())
        return self._at_offset(kernel, offset, may_leave=True)._replace(matched=self._functions[index].name)

    def _indices_named(self, wanted: NamePattern) -> list[int]:
        if wanted not in self._indices_by_pattern:
            named = (index for symbol in self.symbols.pick(wanted) for index in self._indices_by_symbol[symbol])
            self._indices_by_pattern[wanted] = sorted(named)
        return self._indices_by_pattern[wanted]

    def _at_address(self, address: int) -> Iterator[QueryMatch]:
        last_in_section = {extent.section: (extent, index) for extent, index in self._by_address.overlapping(address)}
        for extent, index in sorted(last_in_section.values()):
            yield self._at_offset(index, address - extent.start)

    def _at_offset(self, index: int, offset: int, may_leave: bool = False) -> QueryMatch:
        """Return the match at `offset` from the function with this index. See OffsetQuery for `may_leave`."""
        function, extent = self._functions[index], self._extents[index]
        if extent is None:
            return QueryMatch(
                matched=function.name,
                function=function.name,
                offset=None,
                holder=function,
                outcome=Outcome.NO_ADDRESSES,
            )
        match = QueryMatch(
            matched=function.name,
            function=function.name,
            offset=offset,
            holder=function,
            outcome=Outcome.PAST_END,
            extent=extent,
        )
        holder = self._function_at(extent.section, extent.start + offset)
        if holder is None or (own := self._extents[holder]) is None or not (may_leave or offset < extent.size):
            return match
        if own.start == extent.start:  # Both symbols name the same code, so keep the one that was asked for.
            holder = index
        inside = extent.start + offset - own.start
        if not 0 <= offset < extent.size:
            match = match._replace(function=self._functions[holder].name, offset=inside, extent=own)
        spans = self._inline_ranges_of(holder)
        position = bisect_right(spans, inside, key=lambda span: span.offset) - 1
        span = spans[position] if position >= 0 and inside < spans[position].end else None
        padding_start = self._padding_starts[holder]
        match = match._replace(is_padding=padding_start is not None and inside >= padding_start)
        return self._with_frames(match, holder, span)

    def _copies(self, wanted: NamePattern) -> Iterator[QueryMatch]:
        """Yield each function of that name, and the first instruction of each chain of calls that inlined one."""
        inlining = self._decoded_inlining() if self.may_have_inlined(wanted.needle) else None
        names = set((inlining.all_symbols if inlining else self.symbols).pick(wanted))
        own = {index for name in names for index in self._indices_by_symbol.get(name, ())}
        holders = {index for name in names for index in inlining.holders.get(name, ())} if inlining else set()
        for index in sorted(own | holders):
            if index in own:
                yield self._at_start(index)
            if index in holders:
                for span in _first_of_each_chain(self._inline_ranges_of(index), names):
                    copy = self._without_offset(index)._replace(matched=span.frames[0].function, offset=span.offset)
                    yield self._with_frames(copy, index, span)

    def _with_frames(self, match: QueryMatch, holder: int, span: InlineRange | None) -> QueryMatch:
        """Return the match with the frames of `span` and the outcome that follows from them."""
        function = self._functions[holder]
        frames = span.frames if span else (Frame(function.name),)
        return match._replace(
            holder=function,
            outcome=_outcome(function, frames),
            frames=tuple(map(_as_reported, frames)),
            is_whole=span is None or span.is_whole,
            marks_inlining=function.level is not Level.LINE_DIRECTIVES or self._marks_inlining,
        )

    def _function_at(self, section: int, position: int) -> int | None:
        """Return the index of the function that contains this position. Of several, the last to start is chosen."""
        found = self._by_section[section].overlapping(position)
        return found[-1][1] if found else None

    def _overlapping(self, index: int) -> list[int]:
        """Return the indices of the functions that share code with this one, which is among them."""
        extent = self._extents[index]
        found = self._by_section[extent.section].overlapping(extent.start, extent.size) if extent else ()
        return [other for _, other in found]

    def _inline_ranges_of(self, index: int) -> Sequence[InlineRange]:
        if self._extents[index] is None:
            return ()
        if index not in self._inline_ranges:
            view = self._view()
            self._inline_ranges[index] = view.scopes(view.functions()[index])
            self._padding_starts[index] = view.padding_start(view.functions()[index])
            self.estimated_bytes += len(self._inline_ranges[index]) * _BYTES_PER_RANGE
        return self._inline_ranges[index]

    @cached_property
    def _has_machine_code(self) -> bool:
        return any(self._extents)

    @cached_property
    def _marks_inlining(self) -> bool:
        return self._view().marks_inlining_in_rows()

    @cached_property
    def _indices_by_symbol(self) -> dict[str, list[int]]:
        indices: dict[str, list[int]] = {}
        for index, function in enumerate(self._functions):
            indices.setdefault(function.name, []).append(index)
        return indices

    @cached_property
    def symbols(self) -> SymbolIndex:
        """The symbols of the functions that have code of their own."""
        return SymbolIndex(self._indices_by_symbol)

    @cached_property
    def _extents(self) -> list[CodeExtent | None]:
        view = self._view()
        return list(map(view.extent, view.functions()))

    @cached_property
    def _by_section(self) -> dict[int, _CodeLayout]:
        sections: dict[int, list[tuple[CodeExtent, int]]] = {}
        for index, extent in enumerate(self._extents):
            if extent:
                sections.setdefault(extent.section, []).append((extent, index))
        return {section: _CodeLayout(extents) for section, extents in sections.items()}

    @cached_property
    def _by_address(self) -> _CodeLayout:
        return _CodeLayout(
            (extent, index) for index, extent in enumerate(self._extents) if extent and extent.is_address
        )


def _as_reported(frame: Frame) -> Frame:
    """Return the frame under its function's own symbol. The strings are shared, as a log's answers repeat them."""
    return frame._replace(function=sys.intern(callee_of(frame.function)), file=frame.file and sys.intern(frame.file))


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


def _first_of_each_chain(spans: Sequence[InlineRange], names: set[str]) -> list[InlineRange]:
    """Return the first range of each distinct chain of calls that inlined one of the named functions.

    Frames further in than the named function are dropped. A range in which that function has a line is preferred.
    """
    first: dict[tuple[str, tuple[Frame, ...]], InlineRange] = {}
    for span in spans:
        for depth, frame in enumerate(span.frames[:-1]):
            if frame.function in names:
                key = frame.function, span.frames[depth + 1 :]
                if key not in first or (frame.line and not first[key].frames[0].line):
                    first[key] = span._replace(frames=span.frames[depth:])
    return list(first.values())
