"""What a toolchain tells its user to do."""

from typing import NamedTuple

from ...parsers.model import Level


class Advice(NamedTuple):
    cause: str
    fix: str
    flags: tuple[str, ...] = ()  # to add to the compile command, where the fix is an edit of that command
    drop: tuple[str, ...] = ()  # to take out of it
    raises_to: Level | None = None  # where the fix leads, so that a report can keep to one direction
    lowers_to: Level | None = None


class Fix(NamedTuple):
    """One remedy serves several causes."""

    text: str
    flags: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()

    def because(self, cause: str) -> Advice:
        return Advice(cause, self.text, self.flags, self.drop)


class Loss(NamedTuple):
    """Why a request came to nothing. Without a fix of its own, asking the front end for the level mends it."""

    cause: str
    fix: Fix | None = None


def adding(flags: str, text: str = "add {}") -> Fix:
    return Fix(text.format(flags), tuple(flags.split()))
