"""Answers queries as they come. It lists every image's functions first, and decodes an image when one is asked for."""

from collections.abc import Callable, Iterable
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
from .answers import CandidateImage
from .by_address import AddressSearchFilter, read
from .image_lookup import ImageIndex, QueryMatch
from .queries import AddressQuery, OffsetQuery
from .results import Lookup, Outcome

# To find an inlined function by its name takes decoding every image, which would hold a log up for long.
_MOST_BYTES_TO_SEARCH = 32 << 20


class _NamesOnly(SelectiveVisitor):
    def applies_to(self, view: DebugView) -> bool:
        return False

    def __call__(self, view: DebugView) -> bool:
        return view.has_addresses()


class FunctionIndex:
    def __init__(self, inputs: Inputs, scan_options: ScanOptions, wanted: Selector) -> None:
        self._inputs, self._reading, self._wanted = inputs, scan_options, wanted
        self._loader, self._watch = Loader(scan_options.limits), Watch(file.path for file in inputs.files)
        self._changed: set[str] = set()
        self._opened: dict[str, tuple[CandidateImage, ImageIndex] | None] = {}
        self._holders: dict[NamePattern, list[CandidateImage]] = {}
        self._images, troubles = read(_NamesOnly(), inputs, scan_options, wanted, AddressSearchFilter(wanted.arch))
        self.troubles = list(troubles)

    def look_up(self, text: str, query: OffsetQuery | AddressQuery) -> Lookup | None:
        """None if no machine code has that function or address."""
        if isinstance(query, AddressQuery):
            images = [held for held in self._images if held.answer]
        else:
            images = self._holding(name_pattern(query.name, query.in_full))
        matches = self._ask(images, lambda index: index.matches(query))
        return answers.answer_from_matches(text, query, matches) if matches else None

    def look_up_inlined(self, text: str, query: OffsetQuery) -> Lookup | None:
        """For an offset that counts from whichever function the named one was inlined into."""
        readable = [held for held in self._images if not held.image.content.problem]
        if sum(held.image.content.size for held in readable) > _MOST_BYTES_TO_SEARCH:
            return None
        matches = self._ask(readable, lambda index: index.inlined_at(query))
        return answers.answer_from_matches(text, query, matches) if matches else None

    def is_kernel(self, symbol: str) -> bool:
        return symbol in self._kernels

    def why_not_found(self, text: str, query: OffsetQuery | AddressQuery) -> Lookup:
        if isinstance(query, AddressQuery):
            return answers.no_such_address(text, self._images, any(held.answer for held in self._images))
        wanted = name_pattern(query.name, query.in_full)
        holders = [held for held in self._with_ir if wanted.pick(held.names)]
        if matches := self._ask(holders, lambda index: index.matches(query), with_ir=True):
            return answers.answer_from_matches(text, query, matches)
        return answers.no_such_name(text, query.name, self._with_ir)

    @cached_property
    def _with_ir(self) -> list[CandidateImage]:
        scan_options = self._reading._replace(progress=None)
        return read(_NamesOnly(), self._inputs, scan_options, self._wanted, ArchFilter(self._wanted.arch))[0]

    @cached_property
    def _kernels(self) -> set[str]:
        groups = (group for held in self._images for group in held.image.content.groups if group.kernel)
        return {name for group in groups for name in group.names}

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        images: dict[str, list[int]] = {}
        for number, held in enumerate(self._images):
            for name in held.names:
                images.setdefault(name, []).append(number)
        return images

    def _holding(self, wanted: NamePattern) -> list[CandidateImage]:
        if wanted not in self._holders:
            numbers = {number for name in wanted.pick(self._by_name) for number in self._by_name[name]}
            self._holders[wanted] = [self._images[number] for number in sorted(numbers)]
        return self._holders[wanted]

    def _ask(
        self,
        images: Iterable[CandidateImage],
        visitor: Callable[[ImageIndex], list[QueryMatch]],
        with_ir: bool = False,
    ) -> list[tuple[CandidateImage, QueryMatch]]:
        matches: list[tuple[CandidateImage, QueryMatch]] = []
        for held in images:
            if self._is_unchanged(held):
                found = self._ask_one(held, visitor)
                matches += found if self._is_unchanged(held) else ()
        return [item for item in matches if with_ir or item[1].outcome is not Outcome.NO_ADDRESSES]

    def _ask_one(
        self, held: CandidateImage, visitor: Callable[[ImageIndex], list[QueryMatch]]
    ) -> list[tuple[CandidateImage, QueryMatch]]:
        try:
            if held.image.id not in self._opened:
                self._opened[held.image.id] = self._open(held)
            opened = self._opened[held.image.id]
            return list(answers.selected_matches(opened[0], visitor(opened[1]))) if opened else []
        except Exception as error:  # the log must go on, whatever is wrong with an image
            self._opened[held.image.id] = None
            self._report(held, problem_of(error))
            return []

    def _is_unchanged(self, held: CandidateImage) -> bool:
        """A log can outlast the build that wrote it, and the lines of the next build would be wrong."""
        path = held.payload.source.path
        if path not in self._changed and self._watch.has_changed(path):
            self._changed.add(path)
            self._report(held, CHANGED)
        return path not in self._changed

    def _report(self, held: CandidateImage, problem: Problem) -> None:
        broken = held.image._replace(content=held.image.content._replace(problem=problem))
        self.troubles += troubles_of(held.path, None, [broken])

    def _open(self, held: CandidateImage) -> tuple[CandidateImage, ImageIndex] | None:
        payload, listed = held.payload, held.image
        data = self._loader.load(payload.source)
        limits = self._loader.limits_for(len(data))
        label, neighbours = payload.label or NO_LABEL, SiblingMembers(self._loader)
        context = ReadContext(self._reading.read_options, limits, label, payload.source.path, payload, neighbours)
        view = open_view(payload.kind or identify(data, in_device_container=True), data, context)
        (image,) = make_device_image(
            [ReadImage(payload, summarize(view), listed.host, listed.host_units)], held.path, 0
        )
        self.troubles += troubles_of(held.path, None, [image])
        kept = narrowed(image._replace(id=listed.id, role=listed.role, vendor=listed.vendor), self._wanted)
        return (held._replace(image=kept), ImageIndex(view)) if kept and not image.damage else None
