"""Answers FILE:LINE: which functions have code for the line, and what becomes of a breakpoint on it."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from ....parsers.images.view import CodeExtent, DebugView, DefinedFunction, Frame
from ....parsers.model import Format, Level
from ....parsers.paths import base_name, has_suffix
from ...errors import EXIT_BROKEN, EXIT_OK, EXIT_UNDECIDED
from ...inputs.files import Inputs
from ...model.image import DeviceImage
from ...model.selection import Selector
from ...scan.arch_filter import ArchFilter
from ...scan.scan import ScanOptions
from ...symbols.matching import callee_of
from .answers import CandidateImage
from .breakpoints import Breakpoint, breakpoints_in, is_reachable, later_stop
from .by_address import read
from .queries import LineQuery
from .results import BreakpointStop, Landing, LineLookup, Outcome, Place, Whereabouts

_WITH_KNOWN_DEBUGGER = (Format.CUBIN, Format.AMDGCN, Format.CPU_ELF)


class _LineHit(NamedTuple):
    """The first code for the requested line in one function."""

    breakpoint: Breakpoint
    stop: BreakpointStop
    frames: tuple[Frame, ...]
    extent: CodeExtent | None


class _LineMatches(NamedTuple):
    """What one image says about one FILE:LINE."""

    files: list[str]
    """Every source file that the image records."""
    hits: list[_LineHit]
    nearest: dict[str, set[int]]
    """For each function, its nearest lines with code before and after the requested one."""
    later: list[int]
    """The lines to which a breakpoint moves if the requested one has no code."""


def _visit(queries: Sequence[LineQuery], view: DebugView) -> dict[LineQuery, _LineMatches]:
    return {query: _line_matches(query, view) for query in queries}


def _line_matches(asked: LineQuery, view: DebugView) -> _LineMatches:
    file, line = asked
    files = [source.path for source in view.files()]
    paths = [path for path in files if has_suffix(path, file)]
    rows = [(function, view.rows(function)) for function in view.functions()] if paths else []
    hits = [_line_hit(view, *item, line) for path in paths for item in breakpoints_in(view, rows, path, line)]
    later = [stop.line for path in paths if not hits and (stop := later_stop(view, rows, path, line))]
    nearest: dict[str, set[int]] = {}
    for function, own in rows:
        lines = {row.line for row in own if row.line and row.file in paths}
        nearest.setdefault(function.name, set()).update(_neighbours(lines, line))
    return _LineMatches(files, hits, nearest, later)


def locate(queries: dict[str, LineQuery], inputs: Inputs, scan_options: ScanOptions, wanted: Selector) -> Whereabouts:
    """Answer the queries, which are keyed by their text as typed."""
    visitor = partial(_visit, list(queries.values()))
    images, troubles = read(visitor, inputs, scan_options, wanted, ArchFilter(wanted.arch))
    return Whereabouts(tuple(_answer(text, query, images) for text, query in queries.items()), troubles)


def _answer(text: str, query: LineQuery, images: Sequence[CandidateImage]) -> LineLookup:
    per_image: list[tuple[CandidateImage, _LineMatches]] = [
        (candidate, candidate.answer[query]) for candidate in images if isinstance(candidate.answer, dict)
    ]
    places = tuple(place for candidate, answer in per_image for place in _places(text, candidate, answer.hits))
    lines = {
        line for candidate, answer in per_image for name in candidate.names for line in answer.nearest.get(name, ())
    }
    files = sorted(
        {path for candidate, answer in per_image if candidate.image.level > Level.NONE for path in answer.files}
    )
    is_recorded = any(has_suffix(path, query.file) for path in files)
    unknown = sum(candidate.image.level is Level.UNKNOWN for candidate in images)
    later = (
        line for candidate, answer in per_image if _debugger_tries_next_line(candidate.image) for line in answer.later
    )
    without_lines = (
        group for candidate in images for group in candidate.image.user_groups if group.level is Level.NONE
    )
    return LineLookup(
        query=text,
        file=query.file,
        line=query.line,
        places=places,
        exit_status=EXIT_OK if places else EXIT_UNDECIDED if unknown else EXIT_BROKEN,
        nearest=() if places else _neighbours(lines, query.line),
        moves_to=None if places else min(later, default=None),
        recorded_paths=() if is_recorded else tuple(path for path in files if base_name(path) == base_name(query.file)),
        covered_files=tuple(path for path in files if lines or places or not has_suffix(path, query.file)),
        images=len(images),
        images_with_lines=sum(candidate.image.level > Level.NONE for candidate in images),
        unknown_images=unknown,
        has_stale_lines=any(
            group.stale for candidate, answer in per_image if answer.nearest for group in candidate.image.content.groups
        ),
        functions_without_lines=len({callee_of(name) for group in without_lines for name in group.names}),
    )


def _debugger_tries_next_line(image: DeviceImage) -> bool:
    """Return whether the debugger moves a breakpoint from a line without code to a later line.

    In a cubin that has DIEs, cuda-gdb refuses such a breakpoint instead.
    """
    has_dies = image.format is Format.CUBIN and image.level >= Level.LINE_TABLES
    return image.format in _WITH_KNOWN_DEBUGGER and not has_dies


def _neighbours(lines: set[int], line: int) -> tuple[int, ...]:
    """Return the closest of `lines` before `line` and the closest after it, where they exist."""
    before, after = max((n for n in lines if n < line), default=0), min((n for n in lines if n > line), default=0)
    return tuple(filter(None, (before, after)))


def _line_hit(view: DebugView, function: DefinedFunction, found: Breakpoint, line: int) -> _LineHit:
    if found.lands_on is None:
        stop = BreakpointStop(Landing.MISSED if is_reachable(function) else Landing.UNREACHABLE)
    else:
        stays = (found.lands_in, found.lands_on) == (found.file, line)
        stop = BreakpointStop(Landing.STAYS if stays else Landing.MOVES, found.lands_in, found.lands_on)
    chain = next((span.frames for span in view.scopes(function) if span.offset == found.offset), ())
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
