"""cpio archives, as in RPM packages and initramfs images: the new ASCII, the old ASCII and the binary format."""

from collections.abc import Iterator
from typing import NamedTuple

from ...binary.cursor import Cursor, align, check_range, text_of
from ...errors import Unsupported
from ..payload import Payload, Span
from .leftovers import unclaimed

_END_MARK = "TRAILER!!!"
_FILE_TYPE, _REGULAR = 0o170000, 0o100000


class _Header(NamedTuple):
    mode: int
    links: int
    name_size: int
    size: int
    alignment: int  # of the name's end and of the data's


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    cursor = Cursor(data, "cpio header")
    while True:
        header = _header(cursor)
        name = text_of(cursor.take(header.name_size)).rstrip("\0")
        start = align(cursor.offset, header.alignment)
        if name == _END_MARK:
            break
        is_link = header.links > 1 and not header.size  # the content comes with the file's last name
        if header.mode & _FILE_TYPE == _REGULAR and not is_link:
            span = Span(min(start, len(data)), max(0, min(header.size, len(data) - start)))
            yield parent.member(name.removeprefix("./"), span, packaged=True)
        check_range(data, start, header.size, "cpio member")
        cursor.offset = align(start + header.size, header.alignment)
    yield from unclaimed(data, parent, start, len(data))


def _header(cursor: Cursor) -> _Header:
    magic = bytes(cursor.data[cursor.offset : cursor.offset + 6])
    try:
        if magic in (b"070701", b"070702"):
            mode, links, size, name_size = (int(field, 16) for field in cursor.fields("14x8s16x8s8x8s32x8s8x"))
            header = _Header(mode, links, name_size, size, 4)
        elif magic == b"070707":
            mode, links, name_size, size = (int(field, 8) for field in cursor.fields("18x6s12x6s17x6s11s"))
            header = _Header(mode, links, name_size, size, 1)
        elif magic[:2] in (b"\xc7\x71", b"\x71\xc7"):
            order = "<" if magic[0] == 0xC7 else ">"
            mode, links, name_size, high, low = cursor.fields(order + "6xH4xH6xHHH")
            header = _Header(mode, links, name_size, high << 16 | low, 2)
        elif magic == b"07070X":
            raise Unsupported("RPM's own cpio format, for files above 4 GB, is not read")
        else:
            raise cursor.error("expected a member header or the end mark")
    except ValueError:
        raise cursor.error("expected numbers") from None
    if min(header) < 0:
        raise cursor.error("expected numbers that are not negative")
    return header
