"""Recognises paths such as /dev/stderr, which name a file descriptor that is already open."""

import os

_STANDARD = {"/dev/stdin": 0, "/dev/stdout": 1, "/dev/stderr": 2}  # Some systems have no such files.
_MOST_LINKS = 40


def descriptor_named(path: str) -> int | None:
    """Return the file descriptor that `path` names, or None for an ordinary path.

    Opening such a path again would truncate the log behind it, or wait for a pipe's writer that has finished.
    """
    for _ in range(_MOST_LINKS):
        folder, name = os.path.split(path)
        if name.isdecimal() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
            return int(name)
        if path in _STANDARD or not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return _STANDARD.get(path)
