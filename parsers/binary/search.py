"""Searches a view in place. StringZilla does that several times faster than `re` or `bytes.find`."""

from collections.abc import Iterator

import stringzilla

from .cursor import Bytes


def occurrences(data: Bytes, what: bytes, start: int = 0, end: int | None = None) -> Iterator[int]:
    """Yield the offsets of the non-overlapping occurrences of `what`."""
    end = len(data) if end is None else end
    while (found := stringzilla.find(data, what, start, end)) >= 0:
        yield found
        start = found + len(what)
