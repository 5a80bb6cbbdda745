"""Reads `--offload-compress` bundles: "CCOB", u16 version, u16 method, sizes, a hash and a compressed bundle."""

import struct
from collections.abc import Iterator

from ...binary.codecs import ZSTD_MAGIC, Codec, zstd_frame_size
from ...binary.cursor import check_range, unpack_at
from ...errors import ReadError, Unsupported
from ..payload import EntryLabel, Payload, Span

_START = "<4xHH"
# Each version has the total size (except version 1), the uncompressed size and a hash.
_SIZES = {1: "<I8x", 2: "<II8x", 3: "<QQ8x"}
_METHODS = {0: Codec.ZLIB, 1: Codec.ZSTD}
_FRAME_OVERHEAD = 1024
_WHAT = "compressed bundle"


def is_plausible(data: memoryview) -> bool:
    """Return whether the version, method and start of the stream are credible, as "CCOB" occurs by chance."""
    version, method = unpack_at(_START, data, 0, _WHAT)
    return 0 < version < 16 and method in _METHODS and (version not in _SIZES or _has_stream(data, version, method))


def extent(data: memoryview) -> int | None:
    """Return the total size, or None for a zlib bundle of version 1, which does not record it."""
    span, size = _stream(data)
    return None if size is None else span.offset + size


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    """Yield the plain bundle inside."""
    span, size = _stream(data)
    check_range(data, span.offset, size or 0, _WHAT)
    yield parent.child("", span, label=parent.label or EntryLabel(promised=True))


def _stream(data: memoryview) -> tuple[Span, int | None]:
    """Return a span over all that follows the header, and the size of the compressed stream if it is known."""
    version, method = unpack_at(_START, data, 0, _WHAT)
    if version not in _SIZES:
        raise Unsupported(f"compressed bundle version {version} is not one of the versions 1 to 3 that can be read")
    if method not in _METHODS:
        raise Unsupported(f"the bundle's compression method {method} is neither zlib nor zstd")
    *total, plain_size = unpack_at(_SIZES[version], data, 8, _WHAT)
    start, codec = _header_size(version), _METHODS[method]
    if not _has_stream(data, version, method):
        raise ReadError(f"expected a {codec} stream", start, _WHAT)
    if total and total[0] <= start:
        raise ReadError(f"expected a total size above {start}, found {total[0]}", 8, _WHAT)
    # Version 1 has no total size. A zstd frame can be measured; a zlib stream only by unpacking it.
    # Without this bound, each of many bundles could be measured across all the others.
    longest = data[start : start + 2 * plain_size + _FRAME_OVERHEAD]
    size = total[0] - start if total else zstd_frame_size(longest) if codec is Codec.ZSTD else None
    return Span(start, len(data) - start, codec, plain_size), size


def _header_size(version: int) -> int:
    return 8 + struct.calcsize(_SIZES[version])


def _has_stream(data: memoryview, version: int, method: int) -> bool:
    start = _header_size(version)
    return bytes(data[start : start + 4]).startswith(ZSTD_MAGIC if _METHODS[method] is Codec.ZSTD else b"\x78")
