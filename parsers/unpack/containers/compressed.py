"""A file compressed as a whole: gzip, bzip2, xz, zstd, LZ4 and others."""

from collections.abc import Iterator

from ...formats.package_signatures import codec_of, skippable_frames
from ..payload import Payload, Span
from .leftovers import unclaimed


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    for frame in skippable_frames(data):
        yield from unclaimed(data, parent, frame.start, min(frame.stop, len(data)), "(skippable frame)")
    yield parent.child("", Span(0, len(data), codec_of(data)))
