"""Answers FILE:LINE: which functions have code for the line, and what becomes of a breakpoint on it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from ....parsers.images.view import CodeExtent, DebugView, Frame
from ....parsers.model import Format, Level
from ....parsers.paths import base_name, has_suffix, normalized
from ...errors import EXIT_BROKEN, EXIT_OK, EXIT_UNDECIDED
from ...inputs.files import Inputs
from ...model.image import DeviceImage
from ...model.selection import Selector
from ...scan.arch_filter import ArchFilter
from ...scan.scan import ScanOptions
from ...symbols.matching import callee_of
from .answers import CandidateImage
from .breakpoints import Breakpoint, FunctionLines, SourceLines, is_reachable
from .queries import LineQuery
from .reading import LookupScan, read
from .results import BreakpointStop, Landing, LineLookup, Outcome, Place

_WITH_KNOWN_DEBUGGER = (Format.CUBIN, Format.AMDGCN, Format.CPU_ELF)


class _LineHit(NamedTuple):
    """The first code for the requested line in one function."""

    breakpoint: Breakpoint
    stop: BreakpointStop
    frames: tuple[Frame, ...]
    extent: CodeExtent | None


class _FileMatches(NamedTuple):
    """What one image says about the lines that were asked for in one FILE."""

    hits: dict[int, list[_LineHit]]
    """The code of each requested line that has any."""
    moves_to: dict[int, int]
    """For each requested line without code, the line to which a breakpoint moves, if there is one."""
    lines: dict[str, set[int]]
    """For each function, all its lines with code in the file."""


class _LineMatches(NamedTuple):
    """What one image says about all queries."""

    paths: list[str]
    """Every source file that the image records."""
    by_file: dict[str, _FileMatches]
    """The matches for each FILE that one of these paths ends in."""


class _RequestedFiles:
    """The lines that were asked for in each FILE."""

    def __init__(self, queries: Iterable[LineQuery]) -> None:
        self.lines: dict[str, set[int]] = {}
        for file, line in queries:
            self.lines.setdefault(file, set()).add(line)
        self._by_name: dict[str, list[str]] = {}
        for file in self.lines:
            self._by_name.setdefault(base_name(normalized(file)), []).append(file)

    def among(self, paths: Iterable[str]) -> dict[str, list[str]]:
        """Return the recorded paths that each FILE means, for those that mean any."""
        meant: dict[str, list[str]] = {}
        for path in paths:
            for file in self._by_name.get(base_name(normalized(path)), ()):
                if has_suffix(path, file):
                    meant.setdefault(file, []).append(path)
        return meant


def locate(
    queries: dict[str, LineQuery], inputs: Inputs, scan_options: ScanOptions, wanted: Selector
) -> tuple[list[LineLookup], LookupScan]:
    """Answer the queries, which are keyed by their text as typed. Return the answers, and what was read for them."""
    requested = _RequestedFiles(queries.values())
    reading = read(partial(_visit, requested), inputs, scan_options, wanted, ArchFilter(wanted.arch))
    answers = _Answers(requested, reading.images)
    return [answers.to(text, query) for text, query in queries.items()], reading


def _visit(requested: _RequestedFiles, view: DebugView) -> _LineMatches:
    recorded = [source.path for source in view.files()]
    meant = requested.among(recorded) if view.functions() else {}
    code = SourceLines(view, {path for paths in meant.values() for path in paths})
    by_file = {file: _file_matches(view, code, paths, requested.lines[file]) for file, paths in meant.items()}
    return _LineMatches(recorded, by_file)


def _file_matches(view: DebugView, code: SourceLines, paths: Sequence[str], requested: Iterable[int]) -> _FileMatches:
    matches = _FileMatches({}, {}, {})
    for line in requested:
        if hits := [_line_hit(view, *item, line) for path in paths for item in code.breakpoints(path, line)]:
            matches.hits[line] = hits
        elif later := [stop.line for path in paths if (stop := code.later_stop(path, line))]:
            matches.moves_to[line] = min(later)
    for path in paths:
        for lines in code.functions[path]:
            numbers = (line for file, line in lines.first_rows if file == path)
            matches.lines.setdefault(lines.function.name, set()).update(numbers)
    return matches


class _Answers:
    """The matches from all images. What several queries have in common is worked out once."""

    def __init__(self, requested: _RequestedFiles, images: Sequence[CandidateImage]) -> None:
        self._images = images
        self._unknown = sum(candidate.image.level is Level.UNKNOWN for candidate in images)
        self._with_lines = sum(candidate.image.level > Level.NONE for candidate in images)
        self._by_file: dict[str, list[tuple[CandidateImage, _FileMatches]]] = {file: [] for file in requested.lines}
        recorded: set[str] = set()
        for candidate in images:
            if isinstance(candidate.answer, _LineMatches):
                recorded.update(candidate.answer.paths if candidate.image.level > Level.NONE else ())
                for file, matches in candidate.answer.by_file.items():
                    self._by_file[file].append((candidate, matches))
        self._recorded = tuple(sorted(recorded))
        self._meant = requested.among(self._recorded)
        self._stale = {file for file, per_image in self._by_file.items() if _has_stale_lines(per_image)}
        self._lines = {file: _selected_lines(per_image) for file, per_image in self._by_file.items()}

    def to(self, text: str, query: LineQuery) -> LineLookup:
        """Return the answer to one query."""
        file, line = query
        per_image, lines, meant = self._by_file[file], self._lines[file], self._meant.get(file, ())
        with_code = ((candidate, matches.hits[line]) for candidate, matches in per_image if line in matches.hits)
        places = tuple(place for candidate, hits in with_code for place in _places(text, candidate, hits))
        later = (
            matches.moves_to[line]
            for candidate, matches in per_image
            if line in matches.moves_to and _debugger_tries_next_line(candidate.image)
        )
        is_empty = bool(meant) and not lines  # The file is named, but no selected function has code from it.
        return LineLookup(
            query=text,
            file=file,
            line=line,
            places=places,
            exit_status=EXIT_OK if places else EXIT_UNDECIDED if self._unknown else EXIT_BROKEN,
            nearest=() if places else _neighbours(lines, line),
            moves_to=None if places else min(later, default=None),
            recorded_paths=() if meant else tuple(self._recorded_by_name.get(base_name(file), ())),
            covered_files=tuple(path for path in self._recorded if path not in meant) if is_empty else self._recorded,
            images=len(self._images),
            images_with_lines=self._with_lines,
            unknown_images=self._unknown,
            has_stale_lines=file in self._stale,
            functions_without_lines=self._functions_without_lines,
        )

    @cached_property
    def _recorded_by_name(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for path in self._recorded:
            by_name.setdefault(base_name(path), []).append(path)
        return by_name

    @cached_property
    def _functions_without_lines(self) -> int:
        groups = (group for candidate in self._images for group in candidate.image.user_groups)
        return len({callee_of(name) for group in groups if group.level is Level.NONE for name in group.names})


def _has_stale_lines(per_image: Iterable[tuple[CandidateImage, _FileMatches]]) -> bool:
    return any(group.stale for candidate, _ in per_image for group in candidate.image.content.groups)


def _selected_lines(per_image: Iterable[tuple[CandidateImage, _FileMatches]]) -> list[int]:
    """Return the lines of one FILE that have code in a selected function, in order."""
    selected = (
        lines for candidate, matches in per_image for name, lines in matches.lines.items() if name in candidate.names
    )
    return sorted(set[int]().union(*selected))


def _debugger_tries_next_line(image: DeviceImage) -> bool:
    """Return whether the debugger moves a breakpoint from a line without code to a later line.

    In a cubin that has DIEs, cuda-gdb refuses such a breakpoint instead.
    """
    has_dies = image.format is Format.CUBIN and image.level >= Level.LINE_TABLES
    return image.format in _WITH_KNOWN_DEBUGGER and not has_dies


def _neighbours(lines: Sequence[int], line: int) -> tuple[int, ...]:
    """Return the closest of the sorted `lines` before `line` and the closest after it, where they exist."""
    before, after = bisect_left(lines, line), bisect_right(lines, line)
    return (*lines[max(0, before - 1) : before], *lines[after : after + 1])


def _line_hit(view: DebugView, lines: FunctionLines, found: Breakpoint, line: int) -> _LineHit:
    function = lines.function
    if found.lands_on is None:
        stop = BreakpointStop(Landing.MISSED if is_reachable(function) else Landing.UNREACHABLE)
    else:
        stays = (found.lands_in, found.lands_on) == (found.file, line)
        stop = BreakpointStop(Landing.STAYS if stays else Landing.MOVES, found.lands_in, found.lands_on)
    chain = lines.frames_at.get(found.offset, ())
    # If the line is a call that was inlined, the code belongs to the callee. Drop the frames inside that call.
    depth = next((n for n, frame in enumerate(chain) if (frame.file, frame.line) == (found.file, line)), None)
    frames = (Frame(function.name, found.file, line),) if depth is None else chain[depth:]
    frames = tuple(frame._replace(function=callee_of(frame.function)) for frame in frames)
    return _LineHit(found, stop, frames, view.extent(function))


def _places(text: str, candidate: CandidateImage, hits: Sequence[_LineHit]) -> Iterator[Place]:
    image, names = candidate.image, candidate.names
    for found, stop, frames, extent in sorted(hits, key=lambda hit: (hit.breakpoint.file, hit.breakpoint.function)):
        if found.function in names:
            yield Place(
                query=text,
                path=candidate.path,
                image=image.id,
                location=image.location,
                format=image.format,
                arch=image.arch,
                function=found.function,
                offset=found.offset if extent else None,
                frames=frames,
                outcome=Outcome.LINE,
                address=extent.start + found.offset if extent and extent.is_address else None,
                breakpoint=stop if image.format in _WITH_KNOWN_DEBUGGER else None,
            )
