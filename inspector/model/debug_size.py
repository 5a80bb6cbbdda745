"""Adds up the size of debug info, both unpacked and as it is stored."""

from collections.abc import Iterable
from typing import NamedTuple

from ..wording import byte_size
from .image import DeviceImage


class DebugSize(NamedTuple):
    """The size of some debug info, in bytes."""

    unpacked: int
    stored: int
    """The size in the input, which is an estimate if it differs from `unpacked`."""

    def __str__(self) -> str:
        unpacked, stored = map(byte_size, self)
        return unpacked if unpacked == stored else f"{unpacked} unpacked, about {stored} as stored"


def debug_size_of(images: Iterable[DeviceImage]) -> DebugSize:
    """Return the total size of the debug info in `images`."""
    unpacked = stored = 0
    for image in images:
        if image.content.debug_bytes:
            unpacked += image.content.debug_bytes
            stored += image.stored_debug_bytes
    return DebugSize(unpacked, stored)
