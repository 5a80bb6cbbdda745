"""Decodes integers at many offsets at once, for the fast paths that use NumPy."""

import numpy as np
from numpy.typing import NDArray

from ...formats.dwarf import forms

IntArray = NDArray[np.int64]
BoolArray = NDArray[np.bool_]
ByteArray = NDArray[np.uint8]
ADDRESS_BITS = 40  # An address and the number of a scope must fit in one 64-bit key.
LEB_BLOCK = -4  # As a size, this means a ULEB128 length followed by that many bytes.


class NeedsSlowPath(Exception):
    """The signal that the input breaks a fast path's assumption, so that the plain reader has to decide."""


def checked(numbers: IntArray) -> IntArray:
    """Return the numbers, or raise `NeedsSlowPath` if one is negative or exceeds `ADDRESS_BITS`."""
    if (numbers >> ADDRESS_BITS).any():
        raise NeedsSlowPath
    return numbers


def read(data: ByteArray, at: IntArray, size: int) -> tuple[IntArray, IntArray]:
    """Return the value of the given size at each offset, and the offset after it."""
    if size in (1, 2, 4, 8) and size <= len(data):
        at_every_byte = np.ndarray(len(data) - size + 1, f"<u{size}", data, strides=(1,))
        return at_every_byte[at].astype(np.int64), at + size
    if size >= 0:
        parts = (data[at + byte].astype(np.int64) << 8 * byte for byte in range(min(size, 8)))
        return sum(parts, np.zeros_like(at)), at + size
    value, following = uleb(data, at)
    return value, following if size == forms.LEB else following + checked(value)


def uleb(data: ByteArray, at: IntArray) -> tuple[IntArray, IntArray]:
    """Return the ULEB128 number at each offset, and the offset after it."""
    value, following = data.take(at).astype(np.int64), at + 1
    longer = (value > 0x7F).nonzero()[0]
    for shift in range(7, 70, 7):
        if not len(longer):
            return value, following
        place = following[longer]
        byte = data.take(place).astype(np.int64)
        value[longer] += (byte - 1) << shift  # The - 1 clears the previous byte's continuation bit.
        following[longer] = place + 1
        longer = longer[byte > 0x7F]
    if len(longer):
        raise NeedsSlowPath
    return value, following
