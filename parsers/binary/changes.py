"""Notices that another program has changed a file while it was being read."""

import mmap
import os
import sys
from collections.abc import Iterable
from functools import cache
from weakref import WeakKeyDictionary

from ..errors import Problem, ProblemKind, ReadError

CHANGED = Problem(ProblemKind.DAMAGED, "the file changed while it was being read; try again once it is complete")

_State = tuple[int, int] | None  # This is a file's size and modification time, or None if it does not exist.

_mappings: WeakKeyDictionary[mmap.mmap, tuple[str, _State]] = WeakKeyDictionary()
_zeroed: list[str] = []


class Watch:
    """A record of each file's size and modification time at the start, or when the file was first checked."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._states = {path: _state(path) for path in paths}

    def has_changed(self, path: str) -> bool:
        """Return whether the file differs from its recorded state."""
        state = _state(path)
        return self._states.setdefault(path, state) != state

    def check(self, path: str) -> None:
        """Raise a `ReadError` if the file has changed."""
        if self.has_changed(path):
            raise ReadError(CHANGED.reason)


def guard(mapping: mmap.mmap, path: str, opened: os.stat_result) -> None:
    """Make the mapping read as zeros if the file is truncated, where the system would otherwise end the process."""
    _mappings[mapping] = path, (opened.st_size, opened.st_mtime_ns)
    _handler()


def zeroed_count() -> int:
    """Return how many mappings have turned into zeros in this process. What was read from them is worthless."""
    return len(_zeroed)


@cache
def _handler() -> object:
    if sys.platform == "win32":
        return None
    from .bus_errors import Guard, replace_with_zeros

    def repair() -> bool:
        before = zeroed_count()
        for mapping, (path, state) in list(_mappings.items()):
            if _state(path) != state and replace_with_zeros(mapping):
                del _mappings[mapping]
                _zeroed.append(path)
        return zeroed_count() > before

    return Guard(repair)


def _state(path: str) -> _State:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_size, found.st_mtime_ns
