"""Paths such as /dev/stderr, which stand for something that is open already."""

import os

_STANDARD = {"/dev/stdin": 0, "/dev/stdout": 1, "/dev/stderr": 2}  # spelled out for systems without them
_MOST_LINKS = 40


def descriptor_named(path: str) -> int | None:
    """To open such a path again would replace the log behind it, or wait for a pipe's writer that has finished."""
    for _ in range(_MOST_LINKS):
        folder, name = os.path.split(path)
        if name.isdecimal() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
            return int(name)
        if path in _STANDARD or not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return _STANDARD.get(path)
