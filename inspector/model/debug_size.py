"""Adds up the size of debug info, both unpacked and as it is stored."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ...parsers.images.debug_parts import DebugPart
from ..wording import byte_size
from .image import DeviceImage

_MOST_ROUGH = 0.1  # A total is still shown if no more than this share of it is a rough estimate.


class DebugSize(NamedTuple):
    """The size of some debug info, in bytes."""

    unpacked: int
    stored: int
    """The size in the input, which is an estimate if it differs from `unpacked`."""
    is_rough: bool = False
    """Whether `stored` may be far off, so that it is not shown to people."""

    def __str__(self) -> str:
        unpacked, stored = byte_size(self.unpacked), byte_size(self.stored)
        if self.is_rough:
            return f"{unpacked} unpacked"
        return unpacked if unpacked == stored else f"{unpacked} unpacked, about {stored} as stored"


def debug_size_of(images: Iterable[DeviceImage]) -> DebugSize:
    """Return the total size of the debug info in `images`."""
    unpacked = stored = rough = 0
    for image in images:
        if image.content.debug_bytes:
            unpacked += image.content.debug_bytes
            stored += image.stored_debug_bytes
            rough += image.stored_debug_bytes if image.debug_cost.is_rough else 0
    return DebugSize(unpacked, stored, rough > _MOST_ROUGH * stored)


def debug_parts_of(images: Iterable[DeviceImage]) -> dict[DebugPart, int]:
    """Return the unpacked size of each kind of debug data in `images`, the largest first."""
    sizes: Counter[DebugPart] = Counter()
    for image in images:
        for part, size in image.debug_cost.parts:
            sizes[part] += size
    return dict(sizes.most_common())
