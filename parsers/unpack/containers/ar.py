"""Reads static archives: GNU, BSD, thin, Windows `.lib`, and Intel's fat binaries."""

import os
import re
from collections.abc import Iterator
from typing import Annotated, NamedTuple

from ...binary.cursor import align, check_range, records, text_of, window
from ...binary.layout import Layout
from ...errors import ReadError
from ...formats.signatures import ARCHIVE_MAGIC, THIN_ARCHIVE_MAGIC
from ..payload import ByteSource, Payload, Span

_INDEXES = {b"/": ">I", b"/SYM64/": ">Q"}
_BOOKKEEPING = re.compile(rb"__\.SYMDEF.*|/<\w+>/")
_PADDING = re.compile(rb"pad_\d+")  # Intel's fat binaries have such members.
_LONGEST_NAME = 4096


class _MemberHeader(NamedTuple):
    """`struct ar_hdr`, whose fields are text padded with spaces."""

    ar_name: Annotated[bytes, "16s"]
    ar_date: Annotated[bytes, "12s"]
    ar_uid: Annotated[bytes, "6s"]
    ar_gid: Annotated[bytes, "6s"]
    ar_mode: Annotated[bytes, "8s"]
    ar_size: Annotated[bytes, "10s"]
    ar_fmag: Annotated[bytes, "2s"]


_HEADER = Layout(_MemberHeader, "<")


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    """Yield the archive's members. After a damaged header, report it and go on at the next header."""
    thin = data[: len(THIN_ARCHIVE_MAGIC)] == THIN_ARCHIVE_MAGIC
    if thin and (parent.source.spans or parent.members):
        raise ReadError("a thin archive inside another archive has no folder to find its members in", 0)
    long_names = data[:0]
    last_indexed = 0
    seen: set[bytes] = set()
    offset = len(ARCHIVE_MAGIC)
    while offset < len(data):
        is_first, start = offset == len(ARCHIVE_MAGIC), offset + _HEADER.size
        try:
            name, size = _header(data, offset)
            is_table = name == b"//" or name in _INDEXES
            table = window(data, start, size, "archive table") if is_table else data[:0]
            name, skipped = _member_name(data, name, start, long_names)
        except ReadError as error:
            yield parent.broken("", offset, error.problem)
            offset = _next_header(data, offset + 1)
            continue
        offset = start if thin and not is_table else align(start + size, 2)
        if name == b"//":
            long_names = table
        elif is_table and is_first:  # A .lib has a second index, in another layout.
            last_indexed = _last_indexed_member(table, _INDEXES[name])
        elif is_first and name.startswith(b"__.SYMDEF"):
            last_indexed = _last_bsd_member(window(data, start, size, "archive table")[skipped:], b"_64" in name)
        elif not is_table and not (_BOOKKEEPING.fullmatch(name) or (parent.label and _PADDING.fullmatch(name))):
            member = parent.member(text_of(name), Span(start + skipped, max(0, min(size, len(data) - start) - skipped)))
            if not thin:
                yield member  # A truncated member may still hold whole images.
            elif name not in seen:  # Each member of a nested archive names that whole archive.
                seen.add(name)
                folder = os.path.dirname(os.path.realpath(parent.source.path))
                yield member._replace(source=ByteSource(os.path.join(folder, os.fsdecode(name))))
        if not thin:
            check_range(data, start, size, "archive member")
    if last_indexed >= len(data):
        raise ReadError("the index lists a member here, beyond the end of the archive", last_indexed)


def _next_header(data: memoryview, offset: int) -> int:
    """Find the next header by its last twelve bytes, since a damaged header gives no size to step by."""
    found = re.compile(rb"`\n(?<=\d[\d ]{9}`\n)").search(data, offset + _HEADER.size - 2)
    return found.end() - _HEADER.size if found else len(data)


def _header(data: memoryview, offset: int) -> tuple[bytes, int]:
    header = _HEADER.read(data, offset, "archive member header")
    if header.ar_fmag != b"`\n" or not header.ar_size.strip().isdigit():
        raise ReadError("expected a decimal size and the end mark", offset, "archive member header")
    return header.ar_name.rstrip(), int(header.ar_size)


def _member_name(data: memoryview, name: bytes, start: int, long_names: memoryview) -> tuple[bytes, int]:
    """Return the member's name, and how many bytes of the member's data that name takes up."""
    if bsd := re.fullmatch(rb"#1/(\d+)", name):
        return bytes(window(data, start, int(bsd[1]), "archive member name")).rstrip(b"\0"), int(bsd[1])
    if gnu := re.match(rb"/(\d+)", name):
        at = int(gnu[1])
        return re.split(rb"/\n|\0", bytes(long_names[at : at + _LONGEST_NAME]), maxsplit=1)[0] or name, 0
    return (name if name.startswith(b"/") else name.removesuffix(b"/")), 0


def _last_indexed_member(table: memoryview, layout: str) -> int:
    """Return the highest member offset in the index. Only this reveals an archive cut between two members."""
    numbers = (number for (number,) in records(layout, table))
    return int(max((offset for _, offset in zip(range(next(numbers, 0)), numbers, strict=False)), default=0))


def _last_bsd_member(table: memoryview, is_64: bool) -> int:
    """Return the highest member offset in a BSD index, or 0 if the index is big-endian.

    The index is a size in bytes and then (name, member) pairs, in the byte order of the machine that wrote it.
    """
    word, width = ("Q", 8) if is_64 else ("I", 4)
    size = int.from_bytes(table[:width], "little")
    rows = records(f"<{width}x{word}", table[width : width + size]) if width + size <= len(table) else ()
    return int(max((offset for (offset,) in rows), default=0))
