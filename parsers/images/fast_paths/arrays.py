"""What the shortcuts that use NumPy share."""

import numpy as np
from numpy.typing import NDArray

from ...formats.dwarf import forms

Numbers = NDArray[np.int64]
Flags = NDArray[np.bool_]
Data = NDArray[np.uint8]
ADDRESS_BITS = 40  # so that an address and the number of a scope fit in one key
LEB_BLOCK = -4  # as a size: a length, and that many bytes


class Unusual(Exception):
    """The plain reader has to decide."""


def checked(numbers: Numbers) -> Numbers:
    if (numbers >> ADDRESS_BITS).any():
        raise Unusual
    return numbers


def read(data: Data, at: Numbers, size: int) -> tuple[Numbers, Numbers]:
    """The value at each offset, and the offset after it."""
    if size in (1, 2, 4, 8) and size <= len(data):
        at_every_byte = np.ndarray(len(data) - size + 1, f"<u{size}", data, strides=(1,))
        return at_every_byte[at].astype(np.int64), at + size
    if size >= 0:
        parts = (data[at + byte].astype(np.int64) << 8 * byte for byte in range(min(size, 8)))
        return sum(parts, np.zeros_like(at)), at + size
    value, following = uleb(data, at)
    return value, following if size == forms.LEB else following + checked(value)


def uleb(data: Data, at: Numbers) -> tuple[Numbers, Numbers]:
    """The number at each offset, and the offset after it."""
    value, following = data.take(at).astype(np.int64), at + 1
    longer = (value > 0x7F).nonzero()[0]
    for shift in range(7, 70, 7):
        if not len(longer):
            return value, following
        place = following[longer]
        byte = data.take(place).astype(np.int64)
        value[longer] += (byte - 1) << shift  # the - 1 clears the previous byte's continuation bit
        following[longer] = place + 1
        longer = longer[byte > 0x7F]
    if len(longer):
        raise Unusual
    return value, following
