"""What `where` finds. These records are public; see docs/api.md."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from ....parsers.images.view import Frame as Frame
from ....parsers.model import Format
from ....parsers.privacy import Public, Sentence, Symbol
from ...errors import EXIT_BROKEN, EXIT_OK, EXIT_UNDECIDED
from ...model.selection import Selector


class Outcome(StrEnum):
    LINE = "line"
    NO_LINES = "no-lines"  # in the whole function
    NO_LINE_HERE = "no-line-here"
    HELPER = "helper"
    PAST_END = "past-end"
    STALE = "stale"
    MAYBE_STALE = "maybe-stale"
    NO_ADDRESSES = "no-addresses"


class Landing(StrEnum):
    STAYS = "stays"
    MOVES = "moves"
    MISSED = "missed"  # the function has code for the line, but no statement starts there
    UNREACHABLE = "unreachable"


class BreakpointStop(NamedTuple):
    """What becomes of a breakpoint on the line."""

    landing: Landing
    file: str | None = None
    line: int | None = None


class Place(NamedTuple):
    """One answer to a query, in one image."""

    query: Symbol
    path: str
    image: Public  # its id in the audit of the same paths
    location: Sentence
    format: Format
    arch: Public | None
    function: Symbol
    offset: int | None  # from the start of `function`; None in IR
    frames: tuple[Frame, ...]  # the innermost first
    outcome: Outcome
    address: int | None = None  # only a linked code object has addresses
    notes: tuple[Sentence, ...] = ()
    fix: Sentence | None = None
    breakpoint: BreakpointStop | None = None  # for FILE:LINE, in machine code


class Lookup(NamedTuple):
    """The answers to one query for an offset, an address or a function."""

    query: Symbol
    places: tuple[Place, ...]
    exit_status: int
    lists_copies: bool = False  # the query is a function, and each place a copy of it
    reason: Sentence = ""  # why there is no place
    near: tuple[Symbol, ...] = ()


class LineLookup(NamedTuple):
    """The answer to FILE:LINE."""

    query: Symbol
    file: str
    line: int
    places: tuple[Place, ...]
    exit_status: int
    nearest: tuple[int, ...]  # the lines with code on either side; empty if there are places, or no line at all
    moves_to: int | None  # the line at which a breakpoint stops instead, if this one has no code
    recorded_paths: tuple[str, ...]  # where no path ends in `file`, those with the same last name
    covered_files: tuple[str, ...]
    images: int
    images_with_lines: int
    unknown_images: int
    has_stale_lines: bool  # in an image that names the file
    functions_without_lines: int  # any of them may have code for the line


class Whereabouts(NamedTuple):
    answers: tuple[Lookup | LineLookup, ...] = ()  # in the order of the queries
    troubles: tuple[Sentence, ...] = ()  # what could not be read
    unmatched_filters: Selector = Selector()

    @property
    def lookups(self) -> tuple[Lookup, ...]:
        return tuple(answer for answer in self.answers if isinstance(answer, Lookup))

    @property
    def lines(self) -> tuple[LineLookup, ...]:
        return tuple(answer for answer in self.answers if isinstance(answer, LineLookup))

    @property
    def places(self) -> tuple[Place, ...]:
        return tuple(place for answer in self.answers for place in answer.places)

    @property
    def exit_status(self) -> int:
        return EXIT_UNDECIDED if self.troubles else worst_status(answer.exit_status for answer in self.answers)


def worst_status(statuses: Iterable[int]) -> int:
    """A certain no outweighs a doubt."""
    found = set(statuses)
    return next((status for status in (EXIT_BROKEN, EXIT_UNDECIDED) if status in found), EXIT_OK)
