"""Answers queries for offsets, addresses and functions, decoding only the images that can contain them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import stringzilla

from ....parsers.binary.cursor import bytes_of
from ....parsers.images.view import DebugView
from ....parsers.images.visitor import SelectiveVisitor
from ...inputs.files import Inputs
from ...model.selection import Selector
from ...scan.arch_filter import ArchFilter
from ...scan.scan import ScanOptions
from ...symbols.symbol_index import SymbolIndex
from . import answers
from .answers import CandidateImage, LineSource
from .image_lookup import ImageIndex, QueryMatch
from .queries import AddressQuery, CodeQuery, NameQuery, OffsetQuery, pattern_of
from .reading import AddressSearchFilter, LookupScan, read
from .results import Lookup, Outcome

# Suggesting an inlined function for a misspelt name means decoding the whole image, so it is done only in small ones.
_SMALL_IMAGE = 256 << 10

_Matches = dict[CodeQuery, list[tuple[CandidateImage, QueryMatch]]]


class _ImageMatches(NamedTuple):
    matches: dict[CodeQuery, list[QueryMatch]]
    has_addresses: bool
    inlined_names: set[str]


class _CodeVisitor(SelectiveVisitor):
    """A visitor that looks the queries up in each image that may answer one of them."""

    def __init__(self, queries: Iterable[CodeQuery], for_near_names: bool = False) -> None:
        self._for_near_names = for_near_names
        distinct = dict.fromkeys(queries)
        self._addresses = [query for query in distinct if isinstance(query, AddressQuery)]
        self._by_needle: dict[str, list[OffsetQuery | NameQuery]] = {}
        for query in distinct:
            if not isinstance(query, AddressQuery):
                self._by_needle.setdefault(pattern_of(query).needle, []).append(query)
        self._encoded = [(needle, bytes_of(needle)) for needle in self._by_needle]
        # Only a name without an offset is sought among the inlined functions.
        self._inlined_needles = {pattern_of(query).needle for query in distinct if isinstance(query, NameQuery)}

    def applies_to(self, view: DebugView) -> bool:
        if (self._addresses and view.has_addresses()) or self._lists_inlined(view):
            return True
        symbols = SymbolIndex(view.function_names())
        queries = self._with_needles(self._needles_in_symbols(view))
        is_named = any(symbols.pick(pattern_of(query)) for query in queries)
        return is_named or any(map(view.may_have_inlined, self._inlined_needles))

    def __call__(self, view: DebugView) -> _ImageMatches:
        index = ImageIndex(view)
        needles = self._needles_in_symbols(view)
        if self._inlined_needles and index.may_have_inlined(""):
            needles.update(filter(index.may_have_inlined, self._inlined_needles))
        queries: list[CodeQuery] = [*self._with_needles(needles), *(self._addresses if view.has_addresses() else ())]
        return _ImageMatches(
            matches={query: found for query in queries if (found := index.matches(query))},
            has_addresses=view.has_addresses(),
            inlined_names=index.inlined_names() if self._lists_inlined(view) else set(),
        )

    def _needles_in_symbols(self, view: DebugView) -> set[str]:
        """Return the needles that may occur in a symbol. This test is made for every query in every image."""
        symbols = bytes_of("\n".join(view.function_names()))
        return {needle for needle, encoded in self._encoded if not encoded or stringzilla.contains(symbols, encoded)}

    def _with_needles(self, needles: Iterable[str]) -> Iterable[OffsetQuery | NameQuery]:
        return (query for needle in needles for query in self._by_needle[needle])

    def _lists_inlined(self, view: DebugView) -> bool:
        return self._for_near_names and view.debug_size() <= _SMALL_IMAGE and view.may_have_inlined("")


def locate(
    queries: dict[str, CodeQuery],
    inputs: Inputs,
    scan_options: ScanOptions,
    wanted: Selector,
    second: LineSource | None,
) -> tuple[list[Lookup], LookupScan]:
    """Answer the queries, which are keyed by their text as typed. Return the answers, and what was read for them.

    The first pass reads only machine code. Names that it does not find get a second pass, which also looks in IR and
    among inlined functions, and collects similar names.
    """
    reading = read(_CodeVisitor(queries.values()), inputs, scan_options, wanted, AddressSearchFilter(wanted.arch))
    matches = _matches_in(reading.images)
    has_addresses = any(found.has_addresses for _, found in _visited(reading.images))
    lookups, missing = [], {}
    for text, query in queries.items():
        if in_code := [item for item in matches.get(query, ()) if item[1].outcome is not Outcome.NO_ADDRESSES]:
            lookups.append(answers.answer_from_matches(text, query, in_code, second))
        elif isinstance(query, AddressQuery):
            lookups.append(answers.no_such_address(text, reading.images, has_addresses))
        else:
            missing[text] = query
    if not missing:
        return lookups, reading
    by_name = [NameQuery(query.name) for query in missing.values()]
    visitor = _CodeVisitor([*missing.values(), *by_name], for_near_names=True)
    later = read(visitor, inputs, scan_options._replace(progress=None), wanted, ArchFilter(wanted.arch))
    earlier = (trouble for trouble in reading.troubles if trouble not in later.troubles)  # The file may have changed.
    return lookups + _inlined_or_in_ir(missing, later.images), later._replace(troubles=(*later.troubles, *earlier))


def _inlined_or_in_ir(queries: dict[str, OffsetQuery | NameQuery], images: Sequence[CandidateImage]) -> list[Lookup]:
    """Return the answers for names that no symbol of machine code has. They may be inlined, or exist only as IR."""
    from .unknown_names import UnknownNames

    matches = _matches_in(images)
    unknown = UnknownNames(images, (name for _, found in _visited(images) for name in found.inlined_names))
    lookups = []
    for text, query in queries.items():
        if direct := matches.get(query):
            lookups.append(answers.answer_from_matches(text, query, direct))
        elif copies := matches.get(by_name := NameQuery(query.name)):
            lookups.append(answers.only_inlined(text, answers.answer_from_matches(text, by_name, copies)))
        else:
            lookups.append(unknown.answer(text, query.name))
    return lookups


def _visited(images: Iterable[CandidateImage]) -> list[tuple[CandidateImage, _ImageMatches]]:
    return [(candidate, candidate.answer) for candidate in images if isinstance(candidate.answer, _ImageMatches)]


def _matches_in(images: Iterable[CandidateImage]) -> _Matches:
    """Return the matches of each query in the selected functions of all images."""
    matches: _Matches = {}
    for candidate, found in _visited(images):
        for query, in_image in found.matches.items():
            matches.setdefault(query, []).extend(answers.selected_matches(candidate, in_image))
    return matches
