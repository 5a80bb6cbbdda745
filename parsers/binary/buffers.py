"""Stores unpacked bytes in memory or in an anonymous temporary file."""

import mmap
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import IO

from ..errors import OverLimit, Unreadable
from ..limits import MIB
from .cursor import Bytes
from .files import map_descriptor

IN_MEMORY = 192 * MIB  # This is above the largest real cubin. Anything larger goes to a temporary file.
_HUGE_PAGES_FROM = 4 * MIB
REUSED_FROM = 256 << 10

Allocator = Callable[[int], memoryview]  # It returns a writable buffer of the given size.


def allocate(size: int) -> memoryview:
    """Return a new writable buffer of `size` bytes."""
    return memoryview(bytearray(size) if size < _HUGE_PAGES_FROM else _pages(size))


class ReusingAllocator:
    """An allocator that reuses its last large buffer once no view of it is left.

    Allocating fresh pages instead makes an audit of libxgboost.so take 5% longer.
    """

    def __init__(self) -> None:
        self._last: mmap.mmap | None = None

    def __call__(self, size: int) -> memoryview:
        if size < REUSED_FROM or sys.platform != "linux":
            return allocate(size)
        if self._last is None or not _try_to_reuse(self._last, size):
            self._last = None
            self._last = _pages(max(size, _HUGE_PAGES_FROM))
        return memoryview(self._last)[:size]


def _try_to_reuse(pages: mmap.mmap, size: int) -> bool:
    try:
        pages.resize(max(size, len(pages)))
    except (BufferError, OSError):  # A view of it still exists, or there is no memory.
        return False
    return True


def _pages(size: int) -> mmap.mmap:
    try:
        pages = mmap.mmap(-1, size) if sys.platform == "win32" else mmap.mmap(-1, size, mmap.MAP_PRIVATE)
    except OSError as error:
        raise MemoryError from error
    with suppress(OSError, AttributeError):  # Faulting in small pages takes longer than a codec takes to fill them.
        pages.madvise(mmap.MADV_HUGEPAGE)
    return pages


def collect(pieces: Iterable[Bytes], expected_size: int, allocate: Allocator = allocate) -> memoryview:
    """Concatenate the pieces in memory or, if they are too large, in a temporary file.

    `expected_size` is an upper bound on their total size, or 0 if that is unknown.
    """
    if _HUGE_PAGES_FROM <= expected_size <= IN_MEMORY:
        buffer, size = allocate(expected_size), 0
        for piece in pieces:
            buffer[size : size + len(piece)] = piece
            size += len(piece)
        return buffer[:size]
    pieces = iter(pieces)
    held = bytearray()
    if expected_size <= IN_MEMORY:
        for piece in pieces:
            held += piece
            if len(held) > IN_MEMORY:
                break
        else:
            return memoryview(held)
    import tempfile

    try:
        with tempfile.TemporaryFile() as file:
            file.write(held)
            del held
            return collect_in(file, pieces)
    except OSError as error:
        raise no_room(error) from error


def collect_in(file: IO[bytes], pieces: Iterable[Bytes]) -> memoryview:
    """Append the pieces to `file`, and return a mapping of the whole file."""
    try:
        file.writelines(pieces)
        file.flush()
    except OSError as error:
        raise no_room(error) from error
    try:
        return map_descriptor(file.fileno()) if file.tell() else memoryview(b"")
    except OverLimit as error:
        raise OverLimit(f"{error}; allow the process more memory, or lower --max-unpacked") from error


def no_room(error: OSError) -> Unreadable:
    """Return the error to raise when a temporary file cannot be written."""
    return Unreadable(f"cannot be unpacked into the temporary folder (TMPDIR): {error.strerror}")
