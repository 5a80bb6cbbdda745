"""Reads cpio archives, as in RPM packages and initramfs images, in the new ASCII, old ASCII and binary formats."""

import stat
from collections.abc import Iterator
from typing import NamedTuple

from ...binary.cursor import Cursor, align, check_range, text_of
from ...errors import Unsupported
from ..payload import Payload, Span
from .unclaimed_bytes import unclaimed

_END_MARK = "TRAILER!!!"
_LONGEST_LINK = 4096


class _Header(NamedTuple):
    inode: int
    mode: int
    links: int
    name_size: int
    size: int
    alignment: int  # The name and the data are each padded to a multiple of this.


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    """Yield the archive's regular files and links, and whatever follows its end mark."""
    cursor = Cursor(data, "cpio header")
    earlier_names: dict[int, list[str]] = {}  # In the new format, the content comes with a file's last name.
    while True:
        header = _header(cursor)
        name = text_of(cursor.take(header.name_size)).rstrip("\0").removeprefix("./")
        start = align(cursor.offset, header.alignment)
        if name == _END_MARK:
            break
        content, mode = data[start : start + header.size], header.mode & 0xFFFF
        if stat.S_ISLNK(mode):
            yield parent.link(name, text_of(content[:_LONGEST_LINK]))
        elif stat.S_ISREG(mode) and header.links > 1 and not header.size:
            earlier_names.setdefault(header.inode, []).append(name)
        elif stat.S_ISREG(mode):
            yield parent.member(name, Span(min(start, len(data)), len(content)), packaged=True)
            yield from (parent.link(other, name, is_symbolic=False) for other in earlier_names.pop(header.inode, ()))
        check_range(data, start, header.size, "cpio member")
        cursor.offset = align(start + header.size, header.alignment)
    for names in earlier_names.values():  # No content came for these names, so the files are empty.
        yield from (parent.member(name, Span(0, 0), packaged=True) for name in names)
    yield from unclaimed(data, parent, start, len(data))


def _header(cursor: Cursor) -> _Header:
    magic = bytes(cursor.data[cursor.offset : cursor.offset + 6])
    try:
        if magic in (b"070701", b"070702"):
            inode, mode, links, size, name_size = (int(text, 16) for text in cursor.fields("6x8s8s16x8s8x8s32x8s8x"))
            header = _Header(inode=inode, mode=mode, links=links, name_size=name_size, size=size, alignment=4)
        elif magic == b"070707":
            inode, mode, links, name_size, size = (int(text, 8) for text in cursor.fields("12x6s6s12x6s17x6s11s"))
            header = _Header(inode=inode, mode=mode, links=links, name_size=name_size, size=size, alignment=1)
        elif magic[:2] in (b"\xc7\x71", b"\x71\xc7"):
            order = "<" if magic[0] == 0xC7 else ">"
            inode, mode, links, name_size, high, low = cursor.fields(order + "4xHH4xH6xHHH")
            header = _Header(
                inode=inode, mode=mode, links=links, name_size=name_size, size=high << 16 | low, alignment=2
            )
        elif magic == b"07070X":
            reason = "RPM's own cpio format cannot be read without the package's header"
            raise Unsupported(reason, remedy="audit the .rpm file itself")
        else:
            raise cursor.error("expected a member header or the end mark")
    except ValueError:
        raise cursor.error("expected numbers") from None
    if min(header) < 0:
        raise cursor.error("expected numbers that are not negative")
    return header
