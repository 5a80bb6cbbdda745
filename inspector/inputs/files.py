"""Turns command-line arguments into the files to read: each once, with all of its names, in a stable order."""

import os
import stat
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from ...parsers.binary.files import shown_path
from ...parsers.limits import Limits
from ...parsers.sentences import FilePath, FolderPath, sentence
from ..errors import UsageError
from .exclusion import EXCLUDED, NO_EXCLUSION, Exclusion
from .folders import FolderWalk, Identity, identity_of, leads_nowhere

STANDARD_INPUT = "-"


class InputFile(NamedTuple):
    """A file under one of its names."""

    path: str
    shown: str
    """The name that the report uses."""
    size: int
    named: bool
    """Whether the user named the file, as opposed to its being found in a folder or as a needed library."""
    arguments: set[int]
    """The indexes of the command-line arguments that lead to the file."""
    problem: str | None = None
    other_names: tuple["InputFile", ...] = ()


class Inputs:
    """The files to read, and what was skipped or not found while collecting them."""

    def __init__(self, arguments: Sequence[str] = (), exclusion: Exclusion = NO_EXCLUSION) -> None:
        self.arguments = arguments
        self.exclusion = exclusion
        self.with_exclusions: set[int] = set()  # These are the indexes of the arguments that lost files to it.
        self.used_exclusions: set[str] = set()  # These globs left something out.
        self._excluded: set[str] = set()
        self._names: dict[Identity, dict[str, InputFile]] = {}
        self.skipped: Counter[str] = Counter()
        self.follows_libraries = False
        self.missing_libraries: list[str] = []
        self.unfollowed: list[str] = []  # These paths lead to folders that already have too many names.

    @property
    def files(self) -> list[InputFile]:
        """Each file once, under the name that the user gave, or else under its first name that is not a link."""
        return [_under_best_name(list(names.values())) for names in self._names.values()]

    def add_file(self, path: str, found: os.stat_result, argument: int, named: bool, shown: str = "") -> None:
        """Add a file that the argument with index `argument` leads to. `found` is its `stat` result."""
        self._add(
            identity_of(path, found),
            InputFile(
                path=path, shown=shown or shown_path(path), size=found.st_size, named=named, arguments={argument}
            ),
        )

    def add_unreadable(self, path: str, problem: str, argument: int, named: bool) -> None:
        """Add a path that cannot be read, so that the report lists it with its problem."""
        self._add(
            path,
            InputFile(path=path, shown=marked_path(path), size=0, named=named, arguments={argument}, problem=problem),
        )

    def add_folder(self, top: str, argument: int) -> None:
        """Add every file below the folder `top`."""
        walk = FolderWalk(top)
        for path, found in walk:
            if isinstance(found, OSError):
                self.add_unreadable(path, _cannot_open(found), argument, named=path == top)
            else:
                self.add_file(path, found, argument, named=False)
        self.skipped += walk.skipped
        self.unfollowed += map(shown_path, walk.with_more_names)

    def count_excluded(self, count: int, arguments: set[int]) -> None:
        """Record that so many files or members, which these arguments lead to, were left out."""
        self.skipped[EXCLUDED] += count
        self.with_exclusions |= arguments

    def _add(self, identity: Identity, file: InputFile) -> None:
        if not file.named and (globs := self.exclusion.matching(file.path)):
            self.count_excluded(file.path not in self._excluded, file.arguments)
            self._excluded.add(file.path)
            self.used_exclusions |= globs
            return
        names = self._names.setdefault(identity, {})
        if known := names.get(file.shown):
            file = file._replace(named=file.named or known.named, arguments=file.arguments | known.arguments)
        names[file.shown] = file


def _under_best_name(names: list[InputFile]) -> InputFile:
    if len(names) == 1:
        return names[0]
    best, *others = sorted(names, key=lambda name: (not name.named, not name.named and os.path.islink(name.path)))
    return best._replace(other_names=tuple(others))


@contextmanager
def gather(
    paths: Sequence[str], follow_libs: bool, limits: Limits, exclusion: Exclusion = NO_EXCLUSION
) -> Iterator[Inputs]:
    """Collect the files that `paths` lead to. A pipe is copied to a file that lasts as long as the context."""
    check_exists(paths)
    inputs = Inputs(paths, exclusion)
    with ExitStack() as cleanup:
        copies: dict[Identity, str] = {}  # A pipe can be read only once.
        for argument, path in enumerate(paths):
            try:
                found = os.fstat(0) if path == STANDARD_INPUT else os.stat(path)
                if path == STANDARD_INPUT or stat.S_ISFIFO(found.st_mode):
                    from .pipes import spool

                    if (pipe := identity_of(path, found)) not in copies:
                        copies[pipe] = cleanup.enter_context(spool(None if path == STANDARD_INPUT else path))
                    inputs.add_file(copies[pipe], os.stat(copies[pipe]), argument, named=True, shown=shown_path(path))
                elif stat.S_ISDIR(found.st_mode):
                    inputs.add_folder(path, argument)
                else:
                    inputs.add_file(path, found, argument, named=True)
            except OSError as error:
                inputs.add_unreadable(path, _cannot_open(error), argument, named=True)
        if follow_libs:
            inputs.follows_libraries = True
            _add_libraries(inputs, limits)
        yield inputs


def marked_path(path: str) -> str:
    """Return a path from the command line as it is shown, marked as a folder's or a file's for redaction."""
    return (FolderPath if os.path.isdir(path) else FilePath)(shown_path(path))


def check_exists(paths: Sequence[str]) -> None:
    """Raise `UsageError` if one of the paths does not exist.

    A path that may exist but cannot be reached is not a usage error. It is reported as unreadable.
    """
    for path in paths:
        try:
            if path != STANDARD_INPUT:
                os.stat(path)
        except OSError as error:
            if leads_nowhere(path, error):
                raise UsageError(sentence("{}: {}", FilePath(shown_path(path)), error.strerror)) from None


def _cannot_open(error: OSError) -> str:
    return f"cannot be opened: {error.strerror}"


def _add_libraries(inputs: Inputs, limits: Limits) -> None:
    from .packaged_libraries import PackageContents
    from .shared_libraries import LibrarySearch

    search = LibrarySearch(os.environ)
    files = [file for file in inputs.files if not file.problem]
    packages = [PackageContents(file.path, file.size, limits) for file in files]
    filled = [package for package in packages if package.provides]
    missing: dict[str, None] = {}
    for file, package in zip(files, packages, strict=True):
        of_members = search.needs_of_members(package, filled)
        for name in (file, *file.other_names):
            for needs in (search.needs_of(name.path), of_members):
                missing |= dict.fromkeys(needs.missing)
                for argument in name.arguments:
                    for path, found in needs.found.items():
                        inputs.add_file(path, found, argument, named=False)
                    for path, problem in needs.unread.items():
                        inputs.add_unreadable(path, problem, argument, named=False)
    inputs.missing_libraries = list(missing)
