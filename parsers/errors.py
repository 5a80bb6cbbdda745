"""Describes why something could not be read, as an exception while reading and as a value in the result."""

from enum import StrEnum
from typing import NamedTuple

from .privacy import Public, Sentence
from .sentences import ForeignText, join


class ProblemKind(StrEnum):
    """The kind of reason why something could not be read."""

    OPAQUE = "opaque"  # It seems well formed, but its format is private or too new.
    DAMAGED = "damaged"
    LIMIT = "limit"
    UNREADABLE = "unreadable"
    INTERNAL = "internal"


class Problem(NamedTuple):
    """The reason why something could not be read."""

    kind: ProblemKind
    reason: Sentence
    remedy: Public = ""  # This says how to get at the content, if a way is known for the format.


class ReadError(Exception):
    """The input is damaged. `offset` counts from the start of `part`, or of the payload if there is no part."""

    kind = ProblemKind.DAMAGED

    def __init__(self, reason: str, offset: int | None = None, part: str = "", remedy: str = "") -> None:
        self.remedy = remedy
        place = join(" ", filter(None, (part, "" if offset is None else f"at offset {offset:#x}")))
        self.message = join(": ", (place, reason)) if place else reason  # `str(error)` would drop the redaction marks.
        super().__init__(self.message)

    @property
    def problem(self) -> Problem:
        """This error as a value that can be stored in a result."""
        return Problem(self.kind, self.message, self.remedy)


class IncompleteStream(ReadError):
    """A compressed stream is truncated or followed by other data. Its output up to that point is valid."""


class Unsupported(ReadError):
    """The input uses a format, version or feature that cannot be read."""

    kind = ProblemKind.OPAQUE


class OverLimit(ReadError):
    """Reading the input would exceed a resource limit."""

    kind = ProblemKind.LIMIT


class Unreadable(ReadError):
    """The operating system could not open the input or store its unpacked content."""

    kind = ProblemKind.UNREADABLE


def problem_of(error: Exception) -> Problem:
    """Return a `Problem` for any exception, so that one failing payload does not abort the whole report."""
    if isinstance(error, ReadError):
        return error.problem
    if isinstance(error, MemoryError):
        return Problem(ProblemKind.LIMIT, "out of memory; allow the process more, or lower --max-unpacked")
    return Problem(
        ProblemKind.INTERNAL, f"internal error, please report it: {type(error).__name__}: " + ForeignText(error)
    )
