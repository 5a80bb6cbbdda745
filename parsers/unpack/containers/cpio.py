"""Reads cpio archives, as in RPM packages and initramfs images, in the new ASCII, old ASCII and binary formats."""

import stat
from collections.abc import Iterator
from typing import Annotated, NamedTuple

from ...binary.cursor import Cursor, align, check_range, text_of
from ...binary.layout import U16, Layout
from ...errors import Unsupported
from ..payload import Payload, Span
from .unclaimed_bytes import unclaimed

_END_MARK = "TRAILER!!!"
_LONGEST_LINK = 4096


class _NewAsciiHeader(NamedTuple):
    """A header in the new ASCII format, whose numbers are hexadecimal."""

    c_magic: Annotated[bytes, "6s"]
    c_ino: Annotated[bytes, "8s"]
    c_mode: Annotated[bytes, "8s"]
    c_uid: Annotated[bytes, "8s"]
    c_gid: Annotated[bytes, "8s"]
    c_nlink: Annotated[bytes, "8s"]
    c_mtime: Annotated[bytes, "8s"]
    c_filesize: Annotated[bytes, "8s"]
    c_devmajor: Annotated[bytes, "8s"]
    c_devminor: Annotated[bytes, "8s"]
    c_rdevmajor: Annotated[bytes, "8s"]
    c_rdevminor: Annotated[bytes, "8s"]
    c_namesize: Annotated[bytes, "8s"]
    c_check: Annotated[bytes, "8s"]


class _OldAsciiHeader(NamedTuple):
    """A header in the old ASCII format, whose numbers are octal."""

    c_magic: Annotated[bytes, "6s"]
    c_dev: Annotated[bytes, "6s"]
    c_ino: Annotated[bytes, "6s"]
    c_mode: Annotated[bytes, "6s"]
    c_uid: Annotated[bytes, "6s"]
    c_gid: Annotated[bytes, "6s"]
    c_nlink: Annotated[bytes, "6s"]
    c_rdev: Annotated[bytes, "6s"]
    c_mtime: Annotated[bytes, "11s"]
    c_namesize: Annotated[bytes, "6s"]
    c_filesize: Annotated[bytes, "11s"]


class _BinaryHeader(NamedTuple):
    """A header in the binary format, in the byte order of the machine that wrote it."""

    c_magic: U16
    c_dev: U16
    c_ino: U16
    c_mode: U16
    c_uid: U16
    c_gid: U16
    c_nlink: U16
    c_rdev: U16
    c_mtime_high: U16
    c_mtime_low: U16
    c_namesize: U16
    c_filesize_high: U16
    c_filesize_low: U16


_NEW_ASCII, _OLD_ASCII = Layout(_NewAsciiHeader, "<"), Layout(_OldAsciiHeader, "<")
_BINARY = {b"\xc7\x71": Layout(_BinaryHeader, "<"), b"\x71\xc7": Layout(_BinaryHeader, ">")}


class _Header(NamedTuple):
    """The numbers that are needed from a header of any format."""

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
            header = _from_ascii(_NEW_ASCII.take(cursor), base=16, alignment=4)
        elif magic == b"070707":
            header = _from_ascii(_OLD_ASCII.take(cursor), base=8, alignment=1)
        elif magic[:2] in _BINARY:
            header = _from_binary(_BINARY[magic[:2]].take(cursor))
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


def _from_ascii(raw: _NewAsciiHeader | _OldAsciiHeader, base: int, alignment: int) -> _Header:
    return _Header(
        inode=int(raw.c_ino, base),
        mode=int(raw.c_mode, base),
        links=int(raw.c_nlink, base),
        name_size=int(raw.c_namesize, base),
        size=int(raw.c_filesize, base),
        alignment=alignment,
    )


def _from_binary(raw: _BinaryHeader) -> _Header:
    return _Header(
        inode=raw.c_ino,
        mode=raw.c_mode,
        links=raw.c_nlink,
        name_size=raw.c_namesize,
        size=raw.c_filesize_high << 16 | raw.c_filesize_low,
        alignment=2,
    )
