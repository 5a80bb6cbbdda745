"""Reads a file that is compressed as a whole, with gzip, bzip2, xz, zstd, LZ4 or another codec."""

from collections.abc import Iterator
from contextlib import suppress

from ...binary.codecs import ZSTD_MAGIC, zstd_frame_size
from ...errors import ReadError
from ...formats.package_signatures import codec_of, skippable_frame
from ..payload import Payload, Span
from .unclaimed_bytes import unclaimed

_SMALLEST_IMAGE = 32


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    """Yield the decompressed content, and anything that its skippable frames hold."""
    yield parent.child("", Span(0, len(data), codec_of(data)))
    for frame in _skippable_frames(data):
        if len(frame) >= _SMALLEST_IMAGE:
            yield from unclaimed(data, parent, frame.start, min(frame.stop, len(data)), "(skippable frame)")


def _skippable_frames(data: memoryview) -> Iterator[range]:
    """Yield the skippable frames around zstd frames and before LZ4 frames, whose content the decoders ignore."""
    offset = 0
    with suppress(ReadError):  # The decoder has reported the damage.
        while offset < len(data):
            if (frame := skippable_frame(data, offset)) is not None:
                yield frame
                offset = frame.stop
            elif data[offset : offset + len(ZSTD_MAGIC)] == ZSTD_MAGIC:
                offset += zstd_frame_size(data[offset:])
            else:
                return
