"""What a toolchain tells its user to do."""

from enum import Enum, auto
from typing import NamedTuple

from ...parsers.model import Level

SOURCES = "{sources}"  # in a fix, stands for the `source` of every advice that its finding gathers


class Exempt(Enum):
    """What an exemption names, besides the rule and the file, where that is a way out."""

    KERNELS = auto()
    FORMAT = auto()
    SECTION = auto()


class Advice(NamedTuple):
    cause: str
    fix: str
    flags: tuple[str, ...] = ()  # to add to the compile command, where the fix is an edit of that command
    drop: tuple[str, ...] = ()  # to take out of it
    exempt: Exempt | None = None
    lowers_to: Level | None = None  # where the fix leads, so that a report can keep to one direction
    raises_to: Level | None = None
    mends_loss: bool = False  # it removes an obstacle, and is needed whichever level is wanted
    is_withdrawn: bool = False  # it would lead the other way than the rest of the report
    paste: tuple[str, ...] = ()  # lines to be copied as they are, which come after the fix or in its place
    files: tuple[str, ...] = ()  # of the build, that the fix names
    source: str = ""


class Fix(NamedTuple):
    """One remedy serves several causes."""

    text: str
    flags: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    exempt: Exempt | None = None
    lowers_to: Level | None = None

    def because(self, cause: str) -> Advice:
        return Advice(cause, *self)


class Loss(NamedTuple):
    """Why a request came to nothing. Without a fix of its own, asking the front end for the level mends it."""

    cause: str
    fix: Fix | None = None


def adding(flags: str, text: str = "add {}") -> Fix:
    return Fix(text.format(flags), tuple(flags.split()))


def no_way(reason: str, exempt: Exempt = Exempt.KERNELS) -> Fix:
    return Fix(f"no flag helps: {reason}", exempt=exempt)
