"""A file compressed as a whole: gzip, bzip2, xz, zstd, LZ4 and others."""

from collections.abc import Iterator
from contextlib import suppress

from ...binary.codecs import ZSTD_MAGIC, zstd_frame_size
from ...errors import ReadError
from ...formats.package_signatures import codec_of, skippable_frame
from ..payload import Payload, Span
from .unclaimed_bytes import unclaimed

_SMALLEST_IMAGE = 32


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    yield parent.child("", Span(0, len(data), codec_of(data)))
    for frame in _skippable_frames(data):
        if len(frame) >= _SMALLEST_IMAGE:
            yield from unclaimed(data, parent, frame.start, min(frame.stop, len(data)), "(skippable frame)")


def _skippable_frames(data: memoryview) -> Iterator[range]:
    """Before, between and after zstd frames, and before LZ4 frames. The decoders pass over what they hold."""
    offset = 0
    with suppress(ReadError):  # the decoder has reported it
        while offset < len(data):
            if (frame := skippable_frame(data, offset)) is not None:
                yield frame
                offset = frame.stop
            elif data[offset : offset + len(ZSTD_MAGIC)] == ZSTD_MAGIC:
                offset += zstd_frame_size(data[offset:])
            else:
                return
