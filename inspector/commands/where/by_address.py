"""Answers queries for offsets, addresses and functions, decoding only the images that can hold them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ....parsers.images.view import DebugView
from ....parsers.images.visitor import SelectiveQuestion
from ....parsers.model import LLVM_IR, Format, Inquiry
from ....parsers.unpack.payload import Label
from ...inputs.files import Inputs
from ...model.selection import Selector
from ...scan.arch_filter import OtherTargets
from ...scan.scan import Reading, survey
from ...symbols.matching import wanted_name
from . import answers
from .answers import Held, running_images
from .image_lookup import ImageIndex, Sighting
from .queries import Address, CodeQuery, Name, Offset
from .results import Lookup, Outcome, Whereabouts

_IR = (Format.PTX, *LLVM_IR, Format.SPIRV, Format.TILE_IR)
# To offer an inlined function as a near name takes decoding all of an image, which is worth it only in a small one.
_SMALL_IMAGE = 256 << 10


class _Seen(NamedTuple):
    sightings: dict[CodeQuery, list[Sighting]]
    has_addresses: bool
    inlined_names: set[str]


class _Question(SelectiveQuestion):
    def __init__(self, queries: Sequence[CodeQuery], for_near_names: bool = False) -> None:
        self._queries, self._for_near_names = queries, for_near_names

    def concerns(self, view: DebugView) -> bool:
        return any(_may_answer(view, query) for query in self._queries) or self._lists_inlined(view)

    def __call__(self, view: DebugView) -> _Seen:
        index = ImageIndex(view)
        sightings = {query: index.sightings(query) for query in self._queries if _may_answer(view, query)}
        return _Seen(sightings, view.has_addresses(), index.inlined_names() if self._lists_inlined(view) else set())

    def _lists_inlined(self, view: DebugView) -> bool:
        return self._for_near_names and view.debug_size() <= _SMALL_IMAGE


class OtherCode(OtherTargets):
    """Besides other targets, IR: it has no addresses."""

    def __call__(self, label: Label) -> bool:
        return label.format in _IR or super().__call__(label)


def locate(queries: dict[str, CodeQuery], inputs: Inputs, reading: Reading, wanted: Selector) -> Whereabouts:
    """`queries` is by the text as typed."""
    question = _Question(list(queries.values()))
    images, troubles = read(question, inputs, reading, wanted, OtherCode(wanted.arch))
    lookups = {text: _in_machine_code(text, query, images) for text, query in queries.items()}
    missing = {text: query for text, query in queries.items() if not lookups[text] and not isinstance(query, Address)}
    if missing:
        by_name = [Name(query.name) for query in missing.values()]
        question = _Question([*missing.values(), *by_name], for_near_names=True)
        images, later = read(question, inputs, reading._replace(progress=None), wanted, OtherTargets(wanted.arch))
        troubles = (*later, *(trouble for trouble in troubles if trouble not in later))  # the file may have changed
        lookups |= {text: _elsewhere(text, query, images) for text, query in missing.items()}
    return Whereabouts(tuple(filter(None, lookups.values())), troubles=troubles)


def read(
    question: Callable[[DebugView], object], inputs: Inputs, reading: Reading, wanted: Selector, skips: OtherTargets
) -> tuple[list[Held], tuple[str, ...]]:
    """The images with their answers, and what could not be read."""
    # An image can owe its unit to another, which must then be read too.
    shortcuts = reading.inquiry.shortcuts and not wanted.unit
    inquiry = Inquiry(shortcuts=shortcuts, question=question, needs_addresses=True)
    files = list(survey(inputs, reading._replace(inquiry=inquiry, skips=skips)))
    return running_images(files, wanted), tuple(trouble for item in files for trouble in item.troubles)


def _may_answer(view: DebugView, query: CodeQuery) -> bool:
    if isinstance(query, Address):
        return view.has_addresses()
    wanted = wanted_name(query.name, isinstance(query, Offset) and query.in_full)
    return bool(wanted.pick(view.function_names())) or (
        isinstance(query, Name) and view.may_have_inlined(wanted.needle)
    )


def _in_machine_code(text: str, query: CodeQuery, images: Sequence[Held]) -> Lookup | None:
    if sightings := [item for item in _sightings(query, images) if item[1].outcome is not Outcome.NO_ADDRESSES]:
        return answers.found(text, query, sightings)
    if isinstance(query, Address):
        has_addresses = any(held.answer.has_addresses for held in images if isinstance(held.answer, _Seen))
        return answers.no_such_address(text, images, has_addresses)
    return None


def _elsewhere(text: str, query: Offset | Name, images: Sequence[Held]) -> Lookup:
    """For a name that no symbol of machine code has. It may be inlined, or there as IR alone."""
    if sightings := _sightings(query, images):
        return answers.found(text, query, sightings)
    if copies := _sightings(Name(query.name), images):
        return answers.only_inlined(text, answers.found(text, Name(query.name), copies))
    inlined = (name for held in images if isinstance(held.answer, _Seen) for name in held.answer.inlined_names)
    return answers.no_such_name(text, query.name, images, inlined)


def _sightings(query: CodeQuery, images: Sequence[Held]) -> list[tuple[Held, Sighting]]:
    return [
        item
        for held in images
        if isinstance(held.answer, _Seen)
        for item in answers.selected(held, held.answer.sightings.get(query, ()))
    ]
