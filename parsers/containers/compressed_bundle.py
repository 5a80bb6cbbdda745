"""`--offload-compress`: "CCOB", u16 version, u16 method, sizes and a hash, then one compressed plain bundle."""

import struct
from collections.abc import Iterator

from ..codecs import ZSTD_MAGIC, Codec, Stream, zstd_frame_size
from ..cursor import check_range, unpack_at
from ..errors import ReadError, Unsupported
from ..limits import Limits
from ..payload import Label, Payload, Span

# By version: [total size,] plain size, hash.
_SIZES = {1: "<I8x", 2: "<II8x", 3: "<QQ8x"}
_METHODS = {0: Codec.ZLIB, 1: Codec.ZSTD}
_WHAT = "compressed bundle"


def extent(data: memoryview) -> int:
    span = _stream(data)
    return span.offset + span.size


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    yield parent.child("", _stream(data), label=parent.label or Label(promised=True))


def _stream(data: memoryview) -> Span:
    version, method = unpack_at("<4xHH", data, 0, _WHAT)
    if version not in _SIZES:
        raise Unsupported(f"compressed bundle version {version} is not one of the versions 1 to 3 that can be read")
    if method not in _METHODS:
        raise Unsupported(f"the bundle's compression method {method} is neither zlib nor zstd")
    *total, plain_size = unpack_at(_SIZES[version], data, 8, _WHAT)
    start, codec = 8 + struct.calcsize(_SIZES[version]), _METHODS[method]
    if not bytes(data[start : start + 4]).startswith(ZSTD_MAGIC if codec is Codec.ZSTD else b"\x78"):
        raise ReadError(f"expected a {codec} stream", start, _WHAT)
    size = total[0] - start if total else _measure(codec, data[start:], plain_size)
    check_range(data, start, size, _WHAT)
    return Span(start, size, codec, plain_size)


def _measure(codec: Codec, packed: memoryview, plain_size: int) -> int:
    """Version 1 has no total size: it ends where its stream does."""
    if codec is Codec.ZSTD:
        return zstd_frame_size(packed)
    Limits().check_unpacked(plain_size, len(packed))
    stream = Stream(codec, packed)
    for piece in stream:
        plain_size -= len(piece)
        if plain_size < 0:
            raise ReadError("unpacks to more than its header declares", 0, _WHAT)
    return stream.end
