"""Why something could not be read: as an exception while reading, and as a value in the result."""

from enum import StrEnum
from typing import NamedTuple

from .privacy import Public, Sentence
from .sentences import ForeignText, join


class ProblemKind(StrEnum):
    OPAQUE = "opaque"  # well formed as far as can be seen, in a private or future format
    DAMAGED = "damaged"
    LIMIT = "limit"
    UNREADABLE = "unreadable"
    INTERNAL = "internal"


class Problem(NamedTuple):
    kind: ProblemKind
    reason: Sentence
    remedy: Public = ""  # how to get at the content, where the format tells


class ReadError(Exception):
    """The input is damaged. `offset` counts from the start of `part`, or of the payload if there is no part."""

    kind = ProblemKind.DAMAGED

    def __init__(self, reason: str, offset: int | None = None, part: str = "", remedy: str = "") -> None:
        self.remedy = remedy
        place = join(" ", filter(None, (part, "" if offset is None else f"at offset {offset:#x}")))
        self.message = join(": ", (place, reason)) if place else reason  # `str(error)` would drop the marks
        super().__init__(self.message)

    @property
    def problem(self) -> Problem:
        return Problem(self.kind, self.message, self.remedy)


class IncompleteStream(ReadError):
    """A compressed stream is cut short, or followed by something else. What it gave until then is sound."""


class Unsupported(ReadError):
    kind = ProblemKind.OPAQUE


class OverLimit(ReadError):
    kind = ProblemKind.LIMIT


class Unreadable(ReadError):
    kind = ProblemKind.UNREADABLE


def problem_of(error: Exception) -> Problem:
    """Describes any failure, so that one payload cannot take the rest of the report with it."""
    if isinstance(error, ReadError):
        return error.problem
    if isinstance(error, MemoryError):
        return Problem(ProblemKind.LIMIT, "out of memory; allow the process more, or lower --max-unpacked")
    return Problem(
        ProblemKind.INTERNAL, f"internal error, please report it: {type(error).__name__}: " + ForeignText(error)
    )
