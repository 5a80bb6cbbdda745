"""RPM packages: a lead, a signature header padded to 8 bytes, the main header, then a compressed cpio archive."""

from collections.abc import Iterator

from ...binary.cursor import Cursor, align
from ...errors import Unsupported
from ..kinds import Kind, identify
from ..payload import Payload, Span

_LEAD_SIZE = 96
_HEADER, _HEADER_MAGIC = ">4s4xII", b"\x8e\xad\xe8\x01"  # the magic, the number of tags, the size of their values
_TAG_SIZE = 16


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    cursor = Cursor(data, "RPM header", _LEAD_SIZE)
    _skip_header(cursor)
    cursor.offset = align(cursor.offset, 8)
    _skip_header(cursor)
    if cursor.offset == len(data):
        raise cursor.error("expected the files after the header")
    if identify(data[cursor.offset :]) not in (Kind.COMPRESSED, Kind.CPIO):
        raise Unsupported("the files of the RPM package are stored in no known format")
    yield parent.child("", Span(cursor.offset, len(data) - cursor.offset))


def _skip_header(cursor: Cursor) -> None:
    magic, count, size = cursor.fields(_HEADER)
    if magic != _HEADER_MAGIC:
        raise cursor.error("expected the header's magic")
    cursor.skip(count * _TAG_SIZE + size)
