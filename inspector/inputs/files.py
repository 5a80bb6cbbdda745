"""Turns command-line arguments into the files to read: each once, in a stable order."""

import os
import stat
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from ...parsers.binary.files import shown_path
from ..errors import UsageError

STANDARD_INPUT = "-"


class InputFile(NamedTuple):
    path: str
    shown: str
    size: int
    named: bool  # given on the command line, as opposed to met in a folder or among libraries
    arguments: set[int]  # the indexes of the arguments that lead here
    problem: str | None = None


class Inputs:
    def __init__(self) -> None:
        self._files: dict[object, InputFile] = {}
        self.skipped: Counter[str] = Counter()
        self.missing_libraries: list[str] = []

    @property
    def files(self) -> list[InputFile]:
        return list(self._files.values())

    def add_file(self, path: str, found: os.stat_result, argument: int, named: bool, shown: str = "") -> None:
        identity = (found.st_dev, found.st_ino) if found.st_ino else os.path.realpath(path)
        file = InputFile(path, shown or shown_path(path), found.st_size, named, {argument})
        known = self._files.setdefault(identity, file)
        if known is not file:
            known.arguments.add(argument)
            is_real_name = os.path.islink(known.path) and not os.path.islink(path)
            if not known.named and (named or is_real_name):
                self._files[identity] = file._replace(arguments=known.arguments)

    def add_unreadable(self, path: str, error: OSError, argument: int, named: bool) -> None:
        problem = f"cannot be opened: {error.strerror}"
        file = self._files.setdefault(path, InputFile(path, shown_path(path), 0, named, set(), problem))
        file.arguments.add(argument)

    def add_folder(self, top: str, argument: int) -> None:
        visited: set[object] = set()
        # Links wait until the real names are done, so that a file is listed under its own.
        pending, links = [top], list[str]()
        while pending or links:
            if not pending:
                pending, links = links[::-1], []
            path = pending.pop()
            try:
                found = os.stat(path)
                if stat.S_ISREG(found.st_mode):
                    self.add_file(path, found, argument, named=False)
                elif not stat.S_ISDIR(found.st_mode):
                    self.skipped["special file"] += 1
                elif (identity := (found.st_dev, found.st_ino or path)) not in visited:
                    visited.add(identity)
                    with os.scandir(path) as listing:
                        entries = sorted(listing, key=lambda entry: os.fsencode(entry.name))
                    links += [entry.path for entry in entries if entry.is_symlink()]
                    pending += [entry.path for entry in reversed(entries) if not entry.is_symlink()]
            except PermissionError as error:
                self.add_unreadable(path, error, argument, named=path == top)
            except OSError as error:
                if os.path.islink(path) or not os.path.lexists(path):
                    self.skipped["broken link"] += 1
                else:
                    self.add_unreadable(path, error, argument, named=path == top)


@contextmanager
def gather(paths: Sequence[str], follow_libs: bool) -> Iterator[Inputs]:
    """The copies made of pipes last as long as the context."""
    check_exists(paths)
    inputs = Inputs()
    with ExitStack() as copies:
        spooled: dict[str, str] = {}
        for argument, path in enumerate(paths):
            try:
                if path not in spooled and (path == STANDARD_INPUT or stat.S_ISFIFO(os.stat(path).st_mode)):
                    from .pipes import spool

                    spooled[path] = copies.enter_context(spool(None if path == STANDARD_INPUT else path))
                readable = spooled.get(path, path)
                if os.path.isdir(readable):
                    inputs.add_folder(readable, argument)
                else:
                    inputs.add_file(readable, os.stat(readable), argument, named=True, shown=shown_path(path))
            except OSError as error:
                inputs.add_unreadable(path, error, argument, named=True)
        if follow_libs:
            _add_libraries(inputs)
        yield inputs


def check_exists(paths: Sequence[str]) -> None:
    for path in paths:
        try:
            if path != STANDARD_INPUT:
                os.stat(path)
        except PermissionError:
            continue  # it may exist, and is reported as unreadable
        except OSError as error:
            raise UsageError(f"{shown_path(path)}: {error.strerror}") from None


def _add_libraries(inputs: Inputs) -> None:
    from .shared_libraries import LibrarySearch

    search = LibrarySearch(os.environ.get("LD_LIBRARY_PATH", ""))
    for file in inputs.files:
        found, missing = search.needed_by(file.path)
        for path, status in found:
            for argument in list(file.arguments):
                inputs.add_file(path, status, argument, named=False)
        inputs.missing_libraries += [name for name in missing if name not in inputs.missing_libraries]
