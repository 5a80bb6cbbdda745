"""Answers queries one at a time, as a log needs, without scanning the inputs again for each."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property

from ....parsers.binary.changes import CHANGED, Watch
from ....parsers.context import ReadContext
from ....parsers.errors import Problem, problem_of
from ....parsers.images import open_view
from ....parsers.images.summarize import summarize
from ....parsers.images.view import DebugView
from ....parsers.images.visitor import SelectiveVisitor
from ....parsers.read import ReadImage
from ....parsers.unpack.kinds import identify
from ....parsers.unpack.loader import Loader
from ....parsers.unpack.payload import NO_LABEL
from ....parsers.unpack.sibling_members import SiblingMembers
from ...inputs.files import Inputs
from ...model.selection import Selector, narrowed
from ...scan.arch_filter import ArchFilter
from ...scan.device_image import make_device_image
from ...scan.scan import ScanOptions, troubles_of
from ...symbols.matching import NamePattern, name_pattern
from . import answers
from .answers import CandidateImage, LineSource
from .by_address import AddressSearchFilter, read
from .image_lookup import ImageIndex, QueryMatch
from .queries import AddressQuery, CodeQuery, NameQuery, OffsetQuery
from .results import Lookup, Outcome

# Finding an inlined function by name means decoding every image, which in a large input would stall the log.
_MOST_BYTES_TO_SEARCH = 32 << 20


def _pattern_of(query: OffsetQuery | NameQuery) -> NamePattern:
    return name_pattern(query.name, isinstance(query, OffsetQuery) and query.in_full)


class _NamesOnly(SelectiveVisitor):
    """A visitor that asks for no image to be decoded, so that the scan only lists the functions."""

    def applies_to(self, view: DebugView) -> bool:
        return False

    def __call__(self, view: DebugView) -> bool:
        return view.has_addresses()


class FunctionIndex:
    """The function names of every image. An image is decoded when a query first names one of its functions."""

    def __init__(
        self, inputs: Inputs, scan_options: ScanOptions, wanted: Selector, second: LineSource | None = None
    ) -> None:
        self._second = second
        self._inputs, self._scan_options, self._wanted = inputs, scan_options, wanted
        self._loader, self._watch = Loader(scan_options.limits), Watch(file.path for file in inputs.files)
        self._changed: set[str] = set()
        self._opened: dict[str, tuple[CandidateImage, ImageIndex] | None] = {}
        self._images_by_pattern: dict[NamePattern, list[CandidateImage]] = {}
        self.images, troubles = read(_NamesOnly(), inputs, scan_options, wanted, AddressSearchFilter(wanted.arch))
        self.troubles = list(troubles)

    def look_up(self, text: str, query: CodeQuery) -> Lookup | None:
        """Return the answer to the query, or None if no machine code has that function or address."""
        if isinstance(query, AddressQuery):
            images = [candidate for candidate in self.images if candidate.answer]
        else:
            images = self._images_defining(_pattern_of(query))
        matches = self._match_in(images, lambda index: index.matches(query))
        return answers.answer_from_matches(text, query, matches, self._second) if matches else None

    def look_up_inlined(self, text: str, query: OffsetQuery) -> Lookup | None:
        """Return the answer for an offset that counts from whichever function the named one was inlined into.

        Return None if there is no such function, or too much code to search.
        """
        readable = [candidate for candidate in self.images if not candidate.image.content.problem]
        if sum(candidate.image.content.size for candidate in readable) > _MOST_BYTES_TO_SEARCH:
            return None
        matches = self._match_in(readable, lambda index: index.inlined_at(query))
        return answers.answer_from_matches(text, query, matches) if matches else None

    def in_code_of(
        self, symbol: str, arch: str | None, position: int | None
    ) -> list[tuple[CandidateImage, QueryMatch]]:
        """Return the match at this offset, with its code, in each function that has exactly this symbol and target."""
        images = (self.images[number] for number in self._by_name.get(symbol, ()))
        for_target = (candidate for candidate in images if candidate.image.arch == arch)
        return self._match_in(for_target, lambda index: index.in_code_of(symbol, position))

    @property
    def symbols(self) -> Collection[str]:
        """The symbols of all functions that have machine code."""
        return self._by_name.keys()

    def is_kernel(self, symbol: str) -> bool:
        """Return whether any image defines this symbol as a kernel."""
        return symbol in self._kernels

    def why_not_found(self, text: str, query: CodeQuery) -> Lookup:
        """Return the answer that explains why `look_up` found nothing for this query."""
        if isinstance(query, AddressQuery):
            return answers.no_such_address(text, self.images, any(candidate.answer for candidate in self.images))
        wanted = _pattern_of(query)
        holders = [candidate for candidate in self._with_ir if wanted.pick(candidate.names)]
        if matches := self._match_in(holders, lambda index: index.matches(query), with_ir=True):
            return answers.answer_from_matches(text, query, matches)
        return answers.no_such_name(text, query.name, self._with_ir)

    @cached_property
    def _with_ir(self) -> list[CandidateImage]:
        """The selected images including IR, which the first scan skipped."""
        scan_options = self._scan_options._replace(progress=None)
        return read(_NamesOnly(), self._inputs, scan_options, self._wanted, ArchFilter(self._wanted.arch))[0]

    @cached_property
    def _kernels(self) -> set[str]:
        groups = (group for candidate in self.images for group in candidate.image.content.groups if group.kernel)
        return {name for group in groups for name in group.names}

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        images: dict[str, list[int]] = {}
        for number, candidate in enumerate(self.images):
            for name in candidate.names:
                images.setdefault(name, []).append(number)
        return images

    def _images_defining(self, wanted: NamePattern) -> list[CandidateImage]:
        if wanted not in self._images_by_pattern:
            numbers = {number for name in wanted.pick(self._by_name) for number in self._by_name[name]}
            self._images_by_pattern[wanted] = [self.images[number] for number in sorted(numbers)]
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
        try:
            if candidate.image.id not in self._opened:
                self._opened[candidate.image.id] = self._open(candidate)
            opened = self._opened[candidate.image.id]
            return list(answers.selected_matches(opened[0], visitor(opened[1]))) if opened else []
        except Exception as error:  # The log must go on, whatever is wrong with an image.
            self._opened[candidate.image.id] = None
            self._report(candidate, problem_of(error))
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
        data = self._loader.load(payload.source)
        limits = self._loader.limits_for(len(data))
        label, neighbours = payload.label or NO_LABEL, SiblingMembers(self._loader)
        context = ReadContext(
            read_options=self._scan_options.read_options,
            limits=limits,
            label=label,
            input_path=payload.source.path,
            payload=payload,
            neighbours=neighbours,
        )
        view = open_view(payload.kind or identify(data, in_device_container=True), data, context)
        (image,) = make_device_image(
            [ReadImage(payload, summarize(view), listed.host, listed.host_units)], candidate.path, 0
        )
        self.troubles += troubles_of(candidate.path, None, [image])
        kept = narrowed(image._replace(id=listed.id, role=listed.role, vendor=listed.vendor), self._wanted)
        return (candidate._replace(image=kept), ImageIndex(view)) if kept and not image.damage else None
