"""Reads Git's loose objects and packs, but only where they ship. Beside a checkout they are history."""

import hashlib
from collections.abc import Iterator

from ...binary.buffers import collect
from ...binary.codecs import Codec, DecompressionStream
from ...binary.cursor import Cursor
from ...errors import Problem, ProblemKind, ReadError
from ...limits import DEFAULT_UNPACKED
from ..kinds import Kind
from ..payload import Payload, Span
from .headers import has_header
from .magics import ALL_MAGICS
from .scan import starts

_BLOB, _DELTA_BY_OFFSET, _DELTA_BY_NAME = 3, 6, 7
_DELTAS = Problem(
    ProblemKind.OPAQUE,
    "a git pack holds further versions of device code as differences, which are not read",
    "leave the .git folder out of the package",
)


def payloads(data: memoryview, parent: Payload) -> Iterator[Payload]:
    """Yield a loose object's content, or the blobs of a pack that may hold device code."""
    if bytes(data[:4]) != b"PACK":
        yield parent.child("", Span(0, len(data), Codec.ZLIB), Kind.STREAM_CONTENT)
        return
    hash_name = "sha1" if hashlib.sha1(data[:-20], usedforsecurity=False).digest() == data[-20:] else "sha256"
    cursor = Cursor(data, "git pack", 8, order="big")
    with_code: set[int | bytes] = set()  # This holds the offset and the name of each blob with device code.
    bases: set[int | bytes] = set()
    for _ in range(cursor.uint(4)):
        offset = cursor.offset
        kind, size = _type_and_size(cursor)
        if kind == _DELTA_BY_OFFSET:
            bases.add(offset - _distance(cursor))
        elif kind == _DELTA_BY_NAME:
            bases.add(bytes(cursor.take(hashlib.new(hash_name).digest_size)))
        start = cursor.offset
        content = _content(cursor, size)
        if kind == _BLOB and next(starts(content, 0, ALL_MAGICS), None):
            span = Span(start, cursor.offset - start, Codec.ZLIB, size)
            yield parent.child(f"object+{offset:#x}", span, Kind.STREAM_CONTENT)
            if has_header(content):
                with_code |= {offset, hashlib.new(hash_name, b"blob %d\0" % size + content).digest()}
        elif kind in (_DELTA_BY_OFFSET, _DELTA_BY_NAME) and has_header(content):
            with_code.add(offset)
            bases.add(offset)
    if with_code & bases:
        yield parent.broken("", 0, _DELTAS)


def _type_and_size(cursor: Cursor) -> tuple[int, int]:
    first = cursor.byte()
    return first >> 4 & 7, first & 15 | (cursor.uleb() << 4 if first & 0x80 else 0)


def _distance(cursor: Cursor) -> int:
    """Read how far back the base of a delta lies. Git counts each further byte from one, not from zero."""
    distance = -1
    for _ in range(10):
        byte = cursor.byte()
        distance = (distance + 1) << 7 | byte & 0x7F
        if byte < 0x80:
            return distance
    raise cursor.error("expected the end of an offset")


def _content(cursor: Cursor, size: int) -> memoryview:
    def pieces() -> Iterator[bytes]:
        left = min(size, DEFAULT_UNPACKED)
        for piece in stream:
            if (left := left - len(piece)) < 0:
                raise ReadError(
                    "expected an object of the declared size, and of 1 GiB at most", cursor.offset, "git pack"
                )
            yield piece

    stream = DecompressionStream(Codec.ZLIB, memoryview(cursor.data), cursor.offset, piece=1 << 16)
    content = collect(pieces(), 0)
    cursor.offset = stream.end
    return content
