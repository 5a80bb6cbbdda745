"""Reads numbers, strings and records from a buffer, and raises a `ReadError` for anything outside its bounds."""

import re
import struct
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any, Literal

import stringzilla

from ..errors import ReadError

Bytes = bytes | bytearray | memoryview
ByteOrder = Literal["little", "big"]

_find_nul = re.compile(b"\0").search
_find_non_zero = re.compile(b"[^\0]").search
_LEB_BITS = 70
_LONGEST_SEARCH = 1 << 36


def text_of(raw: Bytes) -> str:
    """Decode UTF-8, keeping invalid bytes as surrogates. The renderers show those as escapes."""
    return str(raw, "utf-8", "surrogateescape")


def bytes_of(text: str) -> bytes:
    """Return the bytes that `text_of` decoded to this text."""
    return text.encode("utf-8", "surrogateescape")


def skip_zeros(data: Bytes, offset: int) -> int:
    """Return the offset of the first non-zero byte from `offset` on, or the length of `data` if there is none."""
    found = _find_non_zero(data, offset)
    return found.start() if found else len(data)


def align(value: int, multiple: int) -> int:
    """Round `value` up to a multiple of `multiple`."""
    return value + -value % multiple


def beyond_end(end: int, offset: int, size: int, what: str) -> ReadError:
    """Return the error for `size` bytes at `offset` that do not fit in data that stops at `end`."""
    return ReadError(f"expected {size:,} bytes, found {max(0, end - offset):,}", offset, what)


def check_range(data: Bytes, offset: int, size: int, what: str) -> None:
    """Raise a `ReadError` that names `what` unless `data` has `size` bytes at `offset`."""
    if offset < 0 or size < 0 or offset + size > len(data):
        raise beyond_end(len(data), offset, size, what)


def window(data: memoryview, offset: int, size: int, what: str) -> memoryview:
    """Return a view of the `size` bytes at `offset`, after checking that they exist."""
    check_range(data, offset, size, what)
    return data[offset : offset + size]


def unpack_at(layout: str, data: Bytes, offset: int, what: str) -> tuple[Any, ...]:
    """Unpack the `struct` format `layout` at `offset`. Raise a `ReadError` that names `what` if it does not fit."""
    try:
        if offset >= 0:
            return struct.unpack_from(layout, data, offset)
    except (struct.error, OverflowError):
        pass
    raise beyond_end(len(data), offset, struct.calcsize(layout), what)


def records(layout: str, data: memoryview) -> Iterator[tuple[Any, ...]]:
    """Iterate over the records of a table in the `struct` format `layout`, ignoring an incomplete one at the end."""
    return struct.iter_unpack(layout, data[: len(data) - len(data) % struct.calcsize(layout)])


class StringTable:
    """A table of NUL-terminated strings."""

    def __init__(self, data: Bytes, what: str) -> None:
        self._data = data
        self._what = what
        # Many references into one endless string would take quadratic time and memory.
        self._budget = 64 * len(data) + (1 << 24)

    def __getitem__(self, offset: int) -> str:
        found = _find_nul(self._data, offset) if 0 <= offset < len(self._data) else None
        if not found:
            raise ReadError("expected a NUL-terminated string", offset, self._what)
        end = found.start()
        self._budget -= end - offset
        if self._budget < 0:
            raise ReadError("the names overlap beyond reason", offset, self._what)
        return text_of(self._data[offset:end])

    def many(self, offsets: Sequence[int]) -> list[str]:
        """Return the strings at these offsets. This is three times as fast as looking them up one by one."""
        data = self._data
        if len(data) * len(offsets) <= _LONGEST_SEARCH and max(offsets, default=0) < len(data):
            ends = list(map(stringzilla.find, repeat(data), repeat(b"\0"), offsets))
            if -1 not in ends and (cost := sum(ends) - sum(offsets)) <= self._budget:
                self._budget -= cost
                return [str(data[at:end], "utf-8", "surrogateescape") for at, end in zip(offsets, ends, strict=True)]
        return [self[offset] for offset in offsets]


class Cursor:
    """A position in a buffer that advances with each read. `what` names the data in error messages."""

    def __init__(self, data: Bytes, what: str, offset: int = 0, end: int | None = None, order: ByteOrder = "little"):
        self.data = data
        self.what = what
        self.offset = offset
        self.end = len(data) if end is None else end
        self.order: ByteOrder = order

    def error(self, reason: str) -> ReadError:
        """Return a `ReadError` at the current position."""
        return ReadError(reason, self.offset, self.what)

    def skip(self, size: int) -> int:
        """Step over `size` bytes, and return the offset at which they start."""
        start = self.offset
        if size < 0 or start + size > self.end:
            raise self.error(f"expected {size:,} bytes, found {max(0, self.end - start):,}")
        self.offset += size
        return start

    def take(self, size: int) -> Bytes:
        """Read `size` bytes."""
        start = self.skip(size)
        return self.data[start : self.offset]

    def fields(self, layout: str) -> tuple[Any, ...]:
        """Read the values of the `struct` format `layout`."""
        return struct.unpack_from(layout, self.data, self.skip(struct.calcsize(layout)))

    def byte(self) -> int:
        """Read one unsigned byte."""
        return self.data[self.skip(1)]

    def uint(self, size: int) -> int:
        """Read an unsigned integer of `size` bytes in the cursor's byte order."""
        return int.from_bytes(self.take(size), self.order)

    def uleb(self) -> int:
        """Read an unsigned LEB128 number."""
        value = 0
        for shift in range(0, _LEB_BITS, 7):
            if self.offset >= self.end:
                break
            byte = self.data[self.offset]
            self.offset += 1
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                return value
        raise self.error("expected the end of a LEB128 number")

    def sleb(self) -> int:
        """Read a signed LEB128 number."""
        start = self.offset
        value = self.uleb()
        bits = 7 * (self.offset - start)
        return value - (1 << bits) if value >> (bits - 1) else value

    def string(self) -> str:
        """Read a NUL-terminated string."""
        found = _find_nul(self.data, self.offset, self.end) if self.offset < self.end else None
        if not found:
            raise self.error("expected a NUL-terminated string")
        start, self.offset = self.offset, found.end()
        return text_of(self.data[start : found.start()])
