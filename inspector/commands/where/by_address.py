"""Answers queries for offsets, addresses and functions, decoding only the images that can contain them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ....parsers.images.view import DebugView
from ....parsers.images.visitor import SelectiveVisitor
from ....parsers.model import LLVM_IR, Format, ReadOptions
from ....parsers.unpack.payload import EntryLabel
from ...inputs.files import Inputs
from ...model.selection import Selector
from ...scan.arch_filter import ArchFilter
from ...scan.scan import ScanOptions, scan_inputs
from ...symbols.matching import name_pattern
from . import answers
from .answers import CandidateImage, LineSource, running_images
from .image_lookup import ImageIndex, QueryMatch
from .queries import AddressQuery, CodeQuery, NameQuery, OffsetQuery
from .results import Lookup, Outcome, Whereabouts

_IR = (Format.PTX, *LLVM_IR, Format.SPIRV, Format.TILE_IR)
# Suggesting an inlined function for a misspelt name means decoding the whole image, so it is done only in small ones.
_SMALL_IMAGE = 256 << 10


class _ImageMatches(NamedTuple):
    matches: dict[CodeQuery, list[QueryMatch]]
    has_addresses: bool
    inlined_names: set[str]


class _CodeVisitor(SelectiveVisitor):
    """A visitor that looks the queries up in each image that may answer one of them."""

    def __init__(self, queries: Sequence[CodeQuery], for_near_names: bool = False) -> None:
        self._queries, self._for_near_names = queries, for_near_names

    def applies_to(self, view: DebugView) -> bool:
        return any(_may_answer(view, query) for query in self._queries) or self._lists_inlined(view)

    def __call__(self, view: DebugView) -> _ImageMatches:
        index = ImageIndex(view)
        matches = {query: index.matches(query) for query in self._queries if _may_answer(view, query)}
        return _ImageMatches(
            matches, view.has_addresses(), index.inlined_names() if self._lists_inlined(view) else set()
        )

    def _lists_inlined(self, view: DebugView) -> bool:
        return self._for_near_names and view.debug_size() <= _SMALL_IMAGE


class AddressSearchFilter(ArchFilter):
    """A filter that skips the images for other targets, and also all IR, which has no addresses."""

    def __call__(self, label: EntryLabel) -> bool:
        return label.format in _IR or super().__call__(label)


def locate(
    queries: dict[str, CodeQuery],
    inputs: Inputs,
    scan_options: ScanOptions,
    wanted: Selector,
    second: LineSource | None,
) -> Whereabouts:
    """Answer the queries, which are keyed by their text as typed.

    The first pass reads only machine code. Names that it does not find get a second pass, which also looks in IR and
    among inlined functions, and collects similar names.
    """
    visitor = _CodeVisitor(list(queries.values()))
    images, troubles = read(visitor, inputs, scan_options, wanted, AddressSearchFilter(wanted.arch))
    lookups = {text: _in_machine_code(text, query, images, second) for text, query in queries.items()}
    missing = {
        text: query for text, query in queries.items() if not lookups[text] and not isinstance(query, AddressQuery)
    }
    if missing:
        by_name = [NameQuery(query.name) for query in missing.values()]
        visitor = _CodeVisitor([*missing.values(), *by_name], for_near_names=True)
        images, later = read(visitor, inputs, scan_options._replace(progress=None), wanted, ArchFilter(wanted.arch))
        troubles = (*later, *(trouble for trouble in troubles if trouble not in later))  # The file may have changed.
        lookups |= {text: _inlined_or_in_ir(text, query, images) for text, query in missing.items()}
    return Whereabouts(tuple(filter(None, lookups.values())), troubles=troubles)


def read(
    visitor: Callable[[DebugView], object],
    inputs: Inputs,
    scan_options: ScanOptions,
    wanted: Selector,
    skips: ArchFilter,
) -> tuple[list[CandidateImage], tuple[str, ...]]:
    """Scan the inputs with the visitor. Return the images with its results, and a message for each read error."""
    # An image's source file may be known only from another image, so --unit needs every image read.
    shortcuts = scan_options.read_options.shortcuts and not wanted.unit
    read_options = ReadOptions(shortcuts=shortcuts, visitor=visitor, needs_addresses=True)
    files = list(scan_inputs(inputs, scan_options._replace(read_options=read_options, skips=skips)))
    return running_images(files, wanted), tuple(trouble for item in files for trouble in item.troubles)


def _may_answer(view: DebugView, query: CodeQuery) -> bool:
    if isinstance(query, AddressQuery):
        return view.has_addresses()
    wanted = name_pattern(query.name, isinstance(query, OffsetQuery) and query.in_full)
    return bool(wanted.pick(view.function_names())) or (
        isinstance(query, NameQuery) and view.may_have_inlined(wanted.needle)
    )


def _in_machine_code(
    text: str, query: CodeQuery, images: Sequence[CandidateImage], second: LineSource | None
) -> Lookup | None:
    """Return the answer from machine code, or None if the query names a function that was not found there."""
    if matches := [item for item in _matches_of(query, images) if item[1].outcome is not Outcome.NO_ADDRESSES]:
        return answers.answer_from_matches(text, query, matches, second)
    if isinstance(query, AddressQuery):
        has_addresses = any(
            candidate.answer.has_addresses for candidate in images if isinstance(candidate.answer, _ImageMatches)
        )
        return answers.no_such_address(text, images, has_addresses)
    return None


def _inlined_or_in_ir(text: str, query: OffsetQuery | NameQuery, images: Sequence[CandidateImage]) -> Lookup:
    """Return the answer for a name that no symbol of machine code has. It may be inlined, or exist only as IR."""
    if matches := _matches_of(query, images):
        return answers.answer_from_matches(text, query, matches)
    if copies := _matches_of(NameQuery(query.name), images):
        return answers.only_inlined(text, answers.answer_from_matches(text, NameQuery(query.name), copies))
    inlined = (
        name
        for candidate in images
        if isinstance(candidate.answer, _ImageMatches)
        for name in candidate.answer.inlined_names
    )
    return answers.no_such_name(text, query.name, images, inlined)


def _matches_of(query: CodeQuery, images: Sequence[CandidateImage]) -> list[tuple[CandidateImage, QueryMatch]]:
    return [
        item
        for candidate in images
        if isinstance(candidate.answer, _ImageMatches)
        for item in answers.selected_matches(candidate, candidate.answer.matches.get(query, ()))
    ]
