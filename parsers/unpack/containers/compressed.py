"""A file compressed as a whole: gzip, bzip2, xz or zstd."""

from collections.abc import Iterator

from ...formats.signatures import codec_of
from ..payload import Payload, Span


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    yield parent.child("", Span(0, len(data), codec_of(data)))
