"""Answers queries one at a time, as a log needs, without scanning the inputs again for each."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property, partial

from ....parsers.binary.changes import CHANGED, Watch
from ....parsers.errors import Problem, problem_of
from ....parsers.images.summarize import summarize
from ....parsers.images.view import DebugView
from ....parsers.images.visitor import SelectiveVisitor
from ....parsers.read import ReadImage
from ....parsers.unpack.payload import ByteSource
from ....parsers.unpack.spools import Spool
from ...inputs.files import Inputs
from ...model.selection import Selector, narrowed
from ...scan.arch_filter import ArchFilter
from ...scan.device_image import make_device_image
from ...scan.scan import ScanOptions, troubles_of
from ...symbols.matching import NamePattern
from ...symbols.symbol_index import SymbolIndex
from . import answers
from .answers import CandidateImage, LineSource
from .image_cache import ImageViews, RecentValues
from .image_lookup import ImageIndex, QueryMatch
from .queries import AddressQuery, CodeQuery, OffsetQuery, pattern_of
from .reading import AddressSearchFilter, read
from .results import Lookup, Outcome
from .unknown_names import UnknownNames

# Finding an inlined function by name means decoding every image, which in a large input would stall the log.
_MOST_BYTES_TO_SEARCH = 32 << 20
_MOST_IMAGE_BYTES = 8 << 20  # Of an input that is too large to search, only this much is kept open.
# What was decoded outlasts the image's bytes, since the copies of one kernel can lie in hundreds of megabytes.
_MOST_DECODED_BYTES = 32 << 20


class _NamesOnly(SelectiveVisitor):
    """A visitor that asks for no image to be decoded, so that the scan only lists the functions."""

    def applies_to(self, view: DebugView) -> bool:
        return False

    def __call__(self, view: DebugView) -> bool:
        return view.has_addresses()


class _ImagesByName:
    """The images that define each function."""

    def __init__(self, images: list[CandidateImage]) -> None:
        self.images = images
        self.numbers: dict[str, list[int]] = {}
        for number, candidate in enumerate(images):
            for name in {name for group in candidate.image.content.groups for name in group.names}:
                self.numbers.setdefault(name, []).append(number)
        self.symbols = SymbolIndex(self.numbers)

    def defining(self, symbols: Iterable[str]) -> list[CandidateImage]:
        """Return the images that define any of these symbols, in order."""
        numbers = {number for symbol in symbols for number in self.numbers.get(symbol, ())}
        return [self.images[number] for number in sorted(numbers)]


class FunctionIndex:
    """The function names of every image. An image is decoded when a query first names one of its functions."""

    def __init__(
        self, inputs: Inputs, scan_options: ScanOptions, wanted: Selector, second: LineSource | None = None
    ) -> None:
        self._second = second
        self._inputs, self._scan_options, self._wanted = inputs, scan_options, wanted
        self._watch = Watch(file.path for file in inputs.files)
        self._changed: set[str] = set()
        self._opened = RecentValues[tuple[CandidateImage, ImageIndex]](_MOST_DECODED_BYTES)
        self._unusable: set[str] = set()  # These are the ids of the images that are damaged, or filtered out.
        self._images_by_pattern: dict[NamePattern, list[CandidateImage]] = {}
        self._spools: dict[ByteSource, Spool] = {}
        scan_options = scan_options._replace(keep_spools=self._keep)
        self.reading = read(_NamesOnly(), inputs, scan_options, wanted, AddressSearchFilter(wanted.arch))
        self.images, self.troubles = self.reading.images, list(self.reading.troubles)

    def look_up(self, text: str, query: CodeQuery) -> Lookup | None:
        """Return the answer to the query, or None if no machine code has that function or address."""
        if isinstance(query, AddressQuery):
            images = [candidate for candidate in self.images if candidate.answer]
        else:
            images = self._images_defining(pattern_of(query))
        matches = self._match_in(images, lambda index: index.matches(query))
        return answers.answer_from_matches(text, query, matches, self._second) if matches else None

    def look_up_inlined(self, text: str, query: OffsetQuery) -> Lookup | None:
        """Return the answer for an offset that counts from whichever function the named one was inlined into.

        Return None if there is no such function, or too much code to search.
        """
        matches = self._match_in(self._searchable, lambda index: index.inlined_at(query))
        return answers.answer_from_matches(text, query, matches) if matches else None

    def in_code_of(
        self, symbol: str, arch: str | None, position: int | None
    ) -> list[tuple[CandidateImage, QueryMatch]]:
        """Return the match at this offset, with its code, in each function that has exactly this symbol and target."""
        for_target = (candidate for candidate in self._by_name.defining([symbol]) if candidate.image.arch == arch)
        return self._match_in(for_target, lambda index: index.in_code_of(symbol, position))

    @property
    def symbols(self) -> Collection[str]:
        """The symbols of all functions that have machine code."""
        return self._by_name.numbers.keys()

    def is_kernel(self, symbol: str) -> bool:
        """Return whether any image defines this symbol as a kernel."""
        return symbol in self._kernels

    def why_not_found(self, text: str, query: CodeQuery) -> Lookup:
        """Return the answer that explains why `look_up` found nothing for this query."""
        if isinstance(query, AddressQuery):
            return answers.no_such_address(text, self.images, any(candidate.answer for candidate in self.images))
        holders = self._with_ir.defining(self._with_ir.symbols.pick(pattern_of(query)))
        if matches := self._match_in(holders, lambda index: index.matches(query), with_ir=True):
            return answers.answer_from_matches(text, query, matches)
        return self._unknown_names.answer(text, query.name)

    def _keep(self, spools: dict[ByteSource, Spool]) -> None:
        """Keep the last large member that the scan unpacked, such as a wheel's library, for the queries to read."""
        self._spools = spools

    @cached_property
    def _views(self) -> ImageViews:
        most_bytes = _MOST_BYTES_TO_SEARCH if self._searchable else _MOST_IMAGE_BYTES
        return ImageViews(self._scan_options, self._spools, most_bytes)

    @cached_property
    def _unknown_names(self) -> UnknownNames:
        return UnknownNames(self._with_ir.images)

    @cached_property
    def _searchable(self) -> list[CandidateImage]:
        """The images in which inlined functions are sought by name. There are none if that would take too long."""
        readable = [candidate for candidate in self.images if not candidate.image.content.problem]
        return readable if sum(candidate.image.content.size for candidate in readable) <= _MOST_BYTES_TO_SEARCH else []

    @cached_property
    def _with_ir(self) -> _ImagesByName:
        """The selected images including IR, which the first scan skipped."""
        if not self.reading.has_unread_ir:
            return self._by_name
        scan_options = self._scan_options._replace(progress=None)
        reading = read(_NamesOnly(), self._inputs, scan_options, self._wanted, ArchFilter(self._wanted.arch))
        return _ImagesByName(reading.images)

    @cached_property
    def _kernels(self) -> set[str]:
        groups = (group for candidate in self.images for group in candidate.image.content.groups if group.kernel)
        return {name for group in groups for name in group.names}

    @cached_property
    def _by_name(self) -> _ImagesByName:
        return _ImagesByName(self.images)

    def _images_defining(self, wanted: NamePattern) -> list[CandidateImage]:
        if wanted not in self._images_by_pattern:
            self._images_by_pattern[wanted] = self._by_name.defining(self._by_name.symbols.pick(wanted))
        return self._images_by_pattern[wanted]

    def _match_in(
        self,
        images: Iterable[CandidateImage],
        visitor: Callable[[ImageIndex], list[QueryMatch]],
        with_ir: bool = False,
    ) -> list[tuple[CandidateImage, QueryMatch]]:
        matches: list[tuple[CandidateImage, QueryMatch]] = []
        for candidate in images:
            if self._is_unchanged(candidate):
                found = self._match_in_one(candidate, visitor)
                matches += found if self._is_unchanged(candidate) else ()
        return [item for item in matches if with_ir or item[1].outcome is not Outcome.NO_ADDRESSES]

    def _match_in_one(
        self, candidate: CandidateImage, visitor: Callable[[ImageIndex], list[QueryMatch]]
    ) -> list[tuple[CandidateImage, QueryMatch]]:
        image_id = candidate.image.id
        if image_id in self._unusable:
            return []
        try:
            if opened := self._opened.take(image_id) or self._open(candidate):
                decoded, index = opened
                matches = list(answers.selected_matches(decoded, visitor(index)))
                self._opened.add(image_id, opened, index.estimated_bytes)
                return matches
        except Exception as error:  # The log must go on, whatever is wrong with an image.
            self._report(candidate, problem_of(error))
        self._unusable.add(image_id)
        return []

    def _is_unchanged(self, candidate: CandidateImage) -> bool:
        """Return whether the image's file is as it was at the start, and report it once if not.

        The file can be rebuilt while the log is still running, and the lines of the new build would be wrong.
        """
        path = candidate.payload.source.path
        if path not in self._changed and self._watch.has_changed(path):
            self._changed.add(path)
            self._report(candidate, CHANGED)
        return path not in self._changed

    def _report(self, candidate: CandidateImage, problem: Problem) -> None:
        broken = candidate.image._replace(content=candidate.image.content._replace(problem=problem))
        self.troubles += troubles_of(candidate.path, None, [broken])

    def _open(self, candidate: CandidateImage) -> tuple[CandidateImage, ImageIndex] | None:
        """Decode the image in full. Return None if it is damaged, or if the filters select nothing in it."""
        payload, listed = candidate.payload, candidate.image
        view = self._views.view_of(candidate)
        (image,) = make_device_image(
            [ReadImage(payload, summarize(view), listed.host, listed.host_units)], candidate.path, 0
        )
        self.troubles += troubles_of(candidate.path, None, [image])
        kept = narrowed(image._replace(id=listed.id, role=listed.role, vendor=listed.vendor), self._wanted)
        if image.damage or not kept:
            return None
        index = ImageIndex(view, reopen=partial(self._views.view_of, candidate))
        return CandidateImage(candidate.path, kept, payload, candidate.answer), index
