"""Reads tar files. Nothing is extracted, so member names and links are only text."""

import re
import tarfile
from collections.abc import Iterator
from typing import IO, cast

from ...binary.cursor import check_range
from ...binary.view_file import ViewFile
from ...errors import Problem, ProblemKind, ReadError
from ...sentences import ForeignText
from ..payload import Payload, Span
from .unclaimed_bytes import unclaimed

_BLOCK = tarfile.BLOCKSIZE
_MAGIC_AT = 257
_LONGEST_HEADER = 1 << 20
_SPARSE = Problem(
    ProblemKind.OPAQUE, "sparse tar members are not supported", "unpack it with `tar x`, and audit what comes out"
)


class _Headers(ViewFile):
    """A file that refuses extended headers which are very long or hold a long run of digits.

    tarfile reads such headers whole, and in older releases takes quadratic time over the digits.
    """

    def read(self, size: int = -1, /) -> bytes:
        if not 0 <= size <= _LONGEST_HEADER:
            raise ValueError(f"expected a short extended header, found one of {size:,} bytes")
        piece = super().read(size)
        if size > _BLOCK and re.search(rb"(?<!\d)\d{256}", piece):
            raise ValueError("expected names and numbers in an extended header")
        return piece


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    """Yield the archive's files and links. After a damaged header, report it and go on at the next header."""
    start = 0
    while start < len(data):  # More follows after damage, and where archives were joined with cat.
        end = start
        try:
            for entry, end in _entries(data, start):  # noqa: B007
                yield from _member(data, parent, entry)
            # tarfile takes a missing or broken header for the end of the archive.
            if data[end : end + _BLOCK] != bytes(_BLOCK):
                raise ReadError("expected a member header or the end mark", end, "tar header")
        except ReadError as error:
            yield parent.broken("", min(end, len(data)), error.problem)
            start = _next_header(data, end + _BLOCK)
        else:
            start = _next_header(data, end + _BLOCK)
            yield from unclaimed(data, parent, end, start)


def _member(data: memoryview, parent: Payload, entry: tarfile.TarInfo) -> Iterator[Payload]:
    name = entry.name.removeprefix("./")
    if entry.islnk() or entry.issym():
        yield parent.link(name, entry.linkname, entry.issym())
    # POSIX has readers take a member of an unknown type for a regular file.
    if not (entry.isreg() or entry.type not in tarfile.SUPPORTED_TYPES):
        return
    span = Span(entry.offset_data, max(0, min(entry.size, len(data) - entry.offset_data)))
    member = parent.member(name, span, packaged=True)
    if entry.issparse():
        yield member._replace(problem=_SPARSE)
    else:
        yield member
        check_range(data, entry.offset_data, entry.size, "tar member")


def _entries(data: memoryview, start: int) -> Iterator[tuple[tarfile.TarInfo, int]]:
    """Yield each entry, and the offset of the header after it."""
    file = _Headers(data)
    file.seek(start)
    try:
        with tarfile.open(fileobj=cast("IO[bytes]", file), mode="r:", encoding="utf-8") as archive:
            while entry := archive.next():
                if entry.size < 0 or archive.offset < entry.offset_data:
                    raise ValueError("expected a size that is not negative")
                start = archive.offset
                archive.members.clear()  # type: ignore[attr-defined]  # tarfile would keep every header.
                yield entry, start
    except (tarfile.TarError, IndexError, OSError, OverflowError, RecursionError, ValueError) as error:
        raise ReadError(ForeignText(error), min(start, len(data)), "tar header") from error


def _next_header(data: memoryview, offset: int) -> int:
    marks = re.compile(b"ustar").finditer(data, min(offset, len(data)) + _MAGIC_AT)
    return next((mark.start() - _MAGIC_AT for mark in marks if mark.start() % _BLOCK == _MAGIC_AT), len(data))
