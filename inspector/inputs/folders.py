"""Finds every name of every file below a folder, in a stable order, following links."""

import errno
import os
import stat
from collections import Counter
from collections.abc import Iterator

MOST_NAMES = 32  # This is per folder. A dozen folders that link to each other have a billion names between them.

Identity = tuple[int, int] | str


def identity_of(path: str, found: os.stat_result) -> Identity:
    """Return the file's device and inode, or its real path on a network file system that has no inode numbers."""
    return (found.st_dev, found.st_ino) if found.st_ino else os.path.realpath(path)


def leads_nowhere(path: str, error: OSError) -> bool:
    """Return whether the error means that there is no such file, and not just that it cannot be reached."""
    if error.errno == errno.ELOOP:  # A chain of links that is merely long gives this too.
        return not os.path.exists(os.path.realpath(path))
    return error.errno in (errno.ENOENT, errno.ENOTDIR, errno.EINVAL)  # Windows gives EINVAL for a forbidden name.


class FolderWalk:
    """An iterable over the files below a folder, which also records what it skips."""

    def __init__(self, top: str) -> None:
        self.skipped: Counter[str] = Counter()
        self.with_more_names: list[str] = []  # These paths were not followed, as their folders exceed MOST_NAMES.
        self._top = top
        self._above = set(_ancestors(top))
        self._visits: Counter[Identity] = Counter()

    def __iter__(self) -> Iterator[tuple[str, os.stat_result | OSError]]:
        """Yield each regular file with its `stat` result, and each path that cannot be examined with its error.

        Real names come before those that go through a link.
        """
        pending: list[tuple[str, tuple[Identity, ...], bool]] = [(self._top, (), True)]
        links = pending[:0]
        while pending or links:
            if not pending:
                pending, links = links[::-1], []
            path, parents, is_new = pending.pop()
            try:
                found = os.stat(path)
                if stat.S_ISREG(found.st_mode):
                    yield path, found
                elif not stat.S_ISDIR(found.st_mode):
                    self._skip("special file", is_new)
                elif self._enters(path, folder := identity_of(path, found), parents, is_new):
                    with os.scandir(path) as listing:
                        entries = sorted(listing, key=lambda entry: os.fsencode(entry.name))
                    inside = (*parents, folder), self._visits[folder] == 1
                    links += [(entry.path, *inside) for entry in entries if entry.is_symlink()]
                    pending += [(entry.path, *inside) for entry in reversed(entries) if not entry.is_symlink()]
            except OSError as error:
                if os.path.islink(path) and leads_nowhere(path, error):
                    self._skip("broken link", is_new)
                elif is_new:
                    yield path, error

    def _enters(self, path: str, folder: Identity, parents: tuple[Identity, ...], is_new: bool) -> bool:
        """Count a visit to the folder, and return whether to descend into it."""
        if folder in parents:
            return False
        if parents and folder in self._above:
            self._skip("ancestor link", is_new)
            return False
        self._visits[folder] += 1
        if self._visits[folder] == MOST_NAMES + 1:
            self.with_more_names.append(path)
        return self._visits[folder] <= MOST_NAMES

    def _skip(self, kind: str, is_new: bool) -> None:
        if is_new:
            self.skipped[kind] += 1


def _ancestors(top: str) -> Iterator[Identity]:
    """Yield the folders above `top`, both as it was written and with its links resolved."""
    for path in (os.path.abspath(top), os.path.realpath(top)):
        while (parent := os.path.dirname(path)) != path:
            path = parent
            try:
                yield identity_of(path, os.stat(path))
            except OSError:
                continue
