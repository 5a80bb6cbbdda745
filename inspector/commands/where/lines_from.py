"""Takes source lines from a second build, for a function whose target, name and machine code are the same there."""

import posixpath
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from ....parsers.images.machine_code import MachineCode
from ....parsers.model import Format, Level
from ....parsers.sentences import FilePath, sentence
from ...inputs.files import Inputs, gather
from ...model.image import DeviceImage
from ...model.selection import Selector
from ...scan.scan import ScanOptions
from ...wording import listed, natural_order
from ..code_matching import BuiltFunction, code_name, likely_cause
from .answers import CandidateImage, how_to_get_lines, place_of
from .function_index import FunctionIndex
from .image_lookup import QueryMatch
from .results import Outcome, Place

_Copy = tuple[CandidateImage, QueryMatch]
_SAME_CODE = "the lines are from {}, which has the same machine code for this function"


@contextmanager
def second_build(
    paths: Sequence[str], follow_libs: bool, scan_options: ScanOptions, wanted: Selector
) -> Iterator["SecondBuild | None"]:
    """Yield the build that the paths of `--lines-from` lead to, or None if there is no path."""
    if not paths:
        yield None
        return
    with gather(paths, follow_libs, scan_options.limits) as inputs:
        yield SecondBuild(inputs, scan_options, wanted)


class SecondBuild:
    """The inputs of `--lines-from`. They are read when a function first turns out to have no lines."""

    def __init__(self, inputs: Inputs, scan_options: ScanOptions, wanted: Selector) -> None:
        self._inputs, self._scan_options = inputs, scan_options._replace(progress=None)
        self._wanted = Selector(arch=wanted.arch)  # The other filters have chosen among the functions that ran.
        self._index: FunctionIndex | None = None

    @property
    def troubles(self) -> tuple[str, ...]:
        """A sentence for each input or image that was needed and could not be read."""
        return tuple(self._index.troubles) if self._index else ()

    def with_lines(self, place: Place, image: DeviceImage, match: QueryMatch) -> Place:
        """Return the place with the frames that this build has for it, or with a note on why it has none.

        `match` is the position in `image` from which the place was made.
        """
        if match.code is None or match.extent is None:
            return _with_note(place, "lines can be taken from another build only for cubins and AMD code objects")
        code = match.code
        position = None if match.offset is None else match.extent.start + match.offset - code.start
        copies = self._copies_of(code, image.arch, position)
        same = [(candidate, copy) for candidate, copy in copies if copy.code and code.is_same_as(copy.code)]
        if with_lines := [(candidate, copy) for candidate, copy in same if copy.holder.level > Level.NONE]:
            # Static functions of two files can differ in nothing but the hashes in their names.
            namesakes = [item for item in with_lines if item[1].code and item[1].code.name == code.name]
            return _borrowed(place, namesakes or with_lines)
        if same:
            return _with_note(place, sentence("{} has the same code, but no lines for it either", _paths(same)))
        if copies:
            note = _why_different(BuiltFunction(image, match.holder.level, code), copies)
            step = "rebuild the very source that ran, with the same compiler and options"
        elif image.arch in self._targets:
            note = sentence("there is no function of this name for {} in {}", image.arch, self._files)
            step = "rebuild the source file that has this function"
        else:
            others = f", only for {listed(sorted(self._targets, key=natural_order), most=12)}" if self._targets else ""
            note = sentence("there is no machine code for {} in {}{}", image.arch, self._files, others)
            step = sentence("rebuild the same source for {}", image.arch)
        if place.outcome is Outcome.NO_LINES and not image.vendor:
            place = place._replace(fix=sentence("for --lines-from, {}, and {}", step, how_to_get_lines(image)))
        return _with_note(place, note)

    def _copies_of(self, code: MachineCode, arch: str | None, position: int | None) -> list[_Copy]:
        """Return this position in each function that has the code's name and target, whatever its bytes."""
        symbols = self._symbols.get(code_name(code.name), ())
        return [copy for symbol in symbols for copy in self._functions.in_code_of(symbol, arch, position)]

    @property
    def _files(self) -> str:
        return listed((FilePath(file.shown) for file in self._inputs.files), most=2) or "--lines-from"

    @property
    def _targets(self) -> set[str]:
        """The targets for which this build has machine code."""
        images = [candidate.image for candidate in self._functions.images]
        return {image.arch or "" for image in images if image.format in (Format.CUBIN, Format.AMDGCN)}

    @property
    def _functions(self) -> FunctionIndex:
        self._index = self._index or FunctionIndex(self._inputs, self._scan_options, self._wanted)
        return self._index

    @cached_property
    def _symbols(self) -> dict[str, list[str]]:
        """The symbols of this build, by the name under which another build finds them."""
        symbols: dict[str, list[str]] = {}
        for symbol in sorted(self._functions.symbols):
            symbols.setdefault(code_name(symbol), []).append(symbol)
        return symbols


def _borrowed(place: Place, copies: Sequence[_Copy]) -> Place:
    """Return the place with the frames of the first copy. It is ambiguous if another copy has other frames."""
    by_source: dict[object, Place] = {}
    for candidate, copy in copies:
        offered = place_of(place.query, candidate, copy)
        by_source.setdefault(_source_positions(offered), offered)
    first, *others = sorted(by_source.values(), key=lambda offered: offered.outcome is not Outcome.LINE)
    place = place._replace(
        frames=first.frames,
        outcome=first.outcome,
        notes=(sentence(_SAME_CODE, FilePath(first.path)), *first.notes),
        fix=first.fix,
        lines_from=first.path,
    )
    if not others:
        return place
    template = "other copies have the same code and other frames, and nothing shows which one ran: {}"
    note = sentence(template, listed(_first_difference(other, first) for other in others))
    return _with_note(place._replace(outcome=Outcome.AMBIGUOUS), note)


def _source_positions(place: Place) -> tuple[tuple[str, int | None], ...]:
    return tuple((posixpath.normpath(frame.file or ""), frame.line) for frame in place.frames)


def _first_difference(other: Place, shown: Place) -> str:
    """Return the innermost source position of `other` that `shown` lacks, with the file that holds `other`."""
    positions, known = _source_positions(other), _source_positions(shown)
    file, line = next((position for position in positions if position not in known), positions[0])
    source = sentence("{}:{}", FilePath(file), line) if line else "no line"
    return sentence("{} in {}", source, FilePath(other.path))


def _why_different(ran: BuiltFunction, copies: Sequence[_Copy]) -> str:
    built = [BuiltFunction(candidate.image, copy.holder.level, copy.code) for candidate, copy in copies if copy.code]
    nearest = min(built, key=lambda other: abs(other.code.size - ran.code.size))
    size, other_size = ran.code.size, nearest.code.size
    sizes = "at the same size" if size == other_size else f"with {other_size:,} bytes in place of {size:,}"
    template = "the machine code differs in {}, {}, so its lines would be wrong here. Probably {}"
    return sentence(template, _paths(copies), sizes, likely_cause(ran, nearest))


def _paths(copies: Sequence[_Copy]) -> str:
    return listed((FilePath(candidate.path) for candidate, _ in copies), most=2)


def _with_note(place: Place, note: str) -> Place:
    return place._replace(notes=(*place.notes, note))
