"""Defines what a report is based on, which decides how far it can be judged again once it has been saved."""

from enum import StrEnum
from typing import NamedTuple

from ...parsers.model import Host
from ...parsers.privacy import Sentence
from .supplier import Supplier


class Omission(StrEnum):
    """Something that the binaries would tell, and a report does not."""

    FILTERED = "filtered"
    """Filters left code out."""
    FUNCTIONS = "functions"
    """The functions are numbered, and have no names."""
    NAMES = "names"
    """The names of functions were redacted."""
    PATHS = "paths"
    """The paths were redacted."""
    LINKS = "links"
    """A file or an archive member has further names, which are not listed."""
    DAMAGE = "damage"
    """The inputs were read with shortcuts that can miss damage."""
    EARLIER_RELEASE = "earlier-release"
    """The release that wrote the report did not record all that a gate needs."""
    LATER_RELEASE = "later-release"
    """The report has facts that this release does not know."""


class HostInFile(NamedTuple):
    """A host binary, with the names of the package members that lead to it."""

    members: tuple[str, ...]
    host: Host


class SuppliedProgram(NamedTuple):
    """A program in a file that somebody else built, with the names of the package members that lead to it."""

    members: tuple[str, ...]
    supplier: Supplier


class FileBasis(NamedTuple):
    """What the rules and diagnoses need to know of a file, besides its images."""

    arguments: tuple[int, ...] = ()
    """The indexes of the report's inputs that lead to the file."""
    hosts: tuple[HostInFile, ...] = ()
    supplied: tuple[SuppliedProgram, ...] = ()


class Basis(NamedTuple):
    """What a report is based on."""

    omissions: tuple[Omission, ...] = ()
    files: tuple[FileBasis, ...] = ()
    """One entry for each file of the report."""
    notes: tuple[Sentence, ...] = ()
    """If the input was a saved report, what that said when it was saved."""

    def without(self, *omitted: Omission) -> "Basis":
        """Return this basis with further omissions."""
        return self._replace(omissions=tuple(dict.fromkeys((*self.omissions, *omitted))))
