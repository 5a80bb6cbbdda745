"""Defines the results of `where`. These records are public; see docs/where.md."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from ....parsers.images.view import Frame as Frame
from ....parsers.model import Format
from ....parsers.privacy import Public, Sentence, Symbol
from ...errors import EXIT_BROKEN, EXIT_OK, EXIT_UNDECIDED
from ...model.selection import Selector


class Outcome(StrEnum):
    """Whether a place has a source line, and if not, why not."""

    LINE = "line"
    """The place has a source line."""
    NO_LINES = "no-lines"
    """The whole function was compiled without line info."""
    NO_LINE_HERE = "no-line-here"
    """The function has line info, but the compiler gave this instruction no line."""
    HELPER = "helper"
    """The toolchain supplied the code, as ptxas does for division, so it has no source."""
    PAST_END = "past-end"
    """The offset lies past the end of the function."""
    STALE = "stale"
    """The debug data describes a copy of the function that the device link discarded."""
    MAYBE_STALE = "maybe-stale"
    """Nothing shows which copy the device link kept, so the frames may be those of another."""
    NO_ADDRESSES = "no-addresses"
    """The function exists only as IR, which has no instruction addresses yet."""
    AMBIGUOUS = "ambiguous"
    """The second build has several copies of this code with different frames, of which the first is given."""


class Landing(StrEnum):
    """What gdb and cuda-gdb do with a breakpoint on a source line."""

    STAYS = "stays"
    """The debugger stops on that line."""
    MOVES = "moves"
    """The debugger stops on another line, such as the first after the prologue."""
    MISSED = "missed"
    """The function has code for the line, but no statement starts there, so the debugger does not stop in it."""
    UNREACHABLE = "unreachable"
    """The image has the lines, but the debugger does not find them."""


class BreakpointStop(NamedTuple):
    """Where a breakpoint on the requested line stops in one function."""

    landing: Landing
    """Whether the breakpoint stays on the line, moves, or never stops."""
    file: str | None = None
    """The source file in which the debugger stops, or None if it does not stop."""
    line: int | None = None
    """The line on which the debugger stops, or None if it does not stop."""


class Place(NamedTuple):
    """One answer to a query: a position in one function of one image, with its source lines."""

    query: Symbol
    """The query as it was typed."""
    path: str
    """The input file that contains the image."""
    image: Public
    """The id that the image has in an audit of the same paths."""
    location: Sentence
    """Where the image lies in the file, such as `.hip_fatbin[0][1]`."""
    format: Format
    """The format of the image."""
    arch: Public | None
    """The target of the image, such as `sm_80`, or None if it names no processor."""
    function: Symbol
    """The symbol of the function whose code contains this position."""
    offset: int | None
    """The distance in bytes from the start of `function`. It is None in IR, which has no offsets."""
    frames: tuple[Frame, ...]
    """The chain of inlined calls at this position, the innermost first."""
    outcome: Outcome
    """Whether there is a source line, and if not, why not."""
    address: int | None = None
    """The address in a linked code object or a loaded cubin, or None in any other image."""
    notes: tuple[Sentence, ...] = ()
    """Sentences that say why there is no line, or what may be wrong with the frames."""
    fix: Sentence | None = None
    """The change to the build that would give a line, or None if there is no advice."""
    breakpoint: BreakpointStop | None = None
    """Where a breakpoint stops. It is None unless the query is FILE:LINE and the image is machine code."""
    lines_from: str | None = None
    """The file of the second build that gave the frames, or None if they are the image's own."""


class Lookup(NamedTuple):
    """The answer to one query for an offset, an address or a function."""

    query: Symbol
    """The query as it was typed."""
    places: tuple[Place, ...]
    """The positions that match the query, in all selected images."""
    exit_status: int
    """The status of this query alone: 0 if it has a line, 1 if it has none, and 3 if that cannot be told."""
    lists_copies: bool = False
    """Whether the query names a function, so that each place is a copy of it, inlined or not."""
    reason: Sentence = ""
    """Why there is no place. It is empty if there is one."""
    near: tuple[Symbol, ...] = ()
    """The symbols that may have been meant: similar names, or the functions into which this one was inlined."""


class LineLookup(NamedTuple):
    """The answer to one query of the form FILE:LINE."""

    query: Symbol
    """The query as it was typed."""
    file: str
    """The FILE of the query, which is matched against the last components of each recorded path."""
    line: int
    """The LINE of the query."""
    places: tuple[Place, ...]
    """The first code for the line in each function that has any."""
    exit_status: int
    """The status of this query alone: 0 if the line has code, else 3 if an image's level is unknown, else 1."""
    nearest: tuple[int, ...]
    """The nearest lines with code before and after this one. It is empty if this line has code, or if none has."""
    moves_to: int | None
    """The line on which a breakpoint stops instead if this one has no code, or else None."""
    recorded_paths: tuple[str, ...]
    """The recorded paths with the same base name as `file`. It is empty if some path ends in `file`."""
    covered_files: tuple[str, ...]
    """The source files that the images with line info record."""
    images: int
    """The number of images that were searched."""
    images_with_lines: int
    """The number of those images that have line info."""
    unknown_images: int
    """The number of those images whose debug level cannot be read."""
    has_stale_lines: bool
    """Whether an image that names the file has debug data for a copy that the device link discarded."""
    functions_without_lines: int
    """The number of functions without line info, any of which may have code for the line."""


class Whereabouts(NamedTuple):
    """The result of `where`: the answers to all its queries."""

    answers: tuple[Lookup | LineLookup, ...] = ()
    """One answer for each distinct query, in the order of the queries."""
    troubles: tuple[Sentence, ...] = ()
    """A sentence for each input or image that could not be read."""
    unmatched_filters: Selector = Selector()
    """The filters that selected nothing."""

    @property
    def lookups(self) -> tuple[Lookup, ...]:
        """The answers to the queries for offsets, addresses and functions."""
        return tuple(answer for answer in self.answers if isinstance(answer, Lookup))

    @property
    def lines(self) -> tuple[LineLookup, ...]:
        """The answers to the queries of the form FILE:LINE."""
        return tuple(answer for answer in self.answers if isinstance(answer, LineLookup))

    @property
    def places(self) -> tuple[Place, ...]:
        """The places of all answers, in order."""
        return tuple(place for answer in self.answers for place in answer.places)

    @property
    def exit_status(self) -> int:
        """The command's exit status: 3 if something could not be read, and otherwise the worst of the answers."""
        return EXIT_UNDECIDED if self.troubles else worst_status(answer.exit_status for answer in self.answers)


def worst_status(statuses: Iterable[int]) -> int:
    """Return the worst of the exit statuses. A definite failure (1) outranks an undecided result (3)."""
    found = set(statuses)
    return next((status for status in (EXIT_BROKEN, EXIT_UNDECIDED) if status in found), EXIT_OK)
