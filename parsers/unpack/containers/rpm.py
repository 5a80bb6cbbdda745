"""Reads RPM packages, which are headers followed by a compressed cpio archive.

In format 6, an entry of that archive has only an index into the header.
"""

import re
import stat
import tarfile
from collections.abc import Iterable, Iterator

from ...binary.codecs import Codec, SizeCallback, decompress_chunks
from ...binary.cursor import Bytes, text_of
from ...errors import IncompleteStream, ReadError, Unsupported
from ...formats.package_signatures import codec_of
from ...formats.rpm import RpmFile, RpmHeader
from ...limits import MIB, Limits
from ..kinds import Kind, identify
from ..payload import Payload, Span

_WHAT = "RPM archive"
_ENTRY, _ENTRY_SIZE, _ALIGNMENT = rb"07070X([0-9A-Fa-f]{8})", 16, 4
_END_MARK, _END_MARK_SIZE = rb"07070[12][0-9A-Fa-f]{104}TRAILER!!!", 120
_LONGEST_LINK = 4096


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    """Yield the package's archive, converted to tar if the file names are only in the header."""
    header = RpmHeader(data)
    if header.end == len(data):
        raise ReadError("expected the files after the header", header.end, "RPM header")
    if identify(data[header.end :]) not in (Kind.COMPRESSED, Kind.CPIO):
        raise Unsupported("the files of the RPM package are stored in no known format")
    if header.archive_lacks_names:
        yield parent.child("", Span(0, len(data), Codec.RPM), Kind.TAR)
    else:
        yield parent.child("", Span(header.end, len(data) - header.end))


def as_tar(data: memoryview, limits: Limits, count_size: SizeCallback | None) -> Iterator[bytes]:
    """Join the names in the header with the contents in the archive, as `rpm2archive` does."""
    header = RpmHeader(data)
    files, packed = header.files(), data[header.end :]
    codec = codec_of(packed)
    archive = _CpioStream(decompress_chunks(codec, packed, None, limits, count_size) if codec else [packed])
    seen = set()
    while entry := re.match(_ENTRY, start := archive.read(_ENTRY_SIZE)):
        index = int(entry[1], 16)
        if index >= len(files) or index in seen:
            raise ReadError(
                "expected the index of a file that the archive has not held yet", archive.offset - _ENTRY_SIZE, _WHAT
            )
        seen.add(index)
        yield from _member(files, index, archive)
        archive.read(-archive.offset % _ALIGNMENT)
    if not re.match(_END_MARK, start + archive.read(_END_MARK_SIZE - _ENTRY_SIZE)):
        raise IncompleteStream("expected a file or the end mark", archive.offset - _END_MARK_SIZE, _WHAT)
    yield bytes(2 * tarfile.BLOCKSIZE)
    yield from archive.rest()


def _member(files: list[RpmFile], index: int, archive: "_CpioStream") -> Iterator[bytes]:
    file = files[index]
    entry = tarfile.TarInfo(file.path.lstrip("/"))
    if stat.S_ISLNK(file.mode):
        if file.size > _LONGEST_LINK:
            raise ReadError("expected a short target of a link", archive.offset, _WHAT)
        entry.type, entry.linkname = tarfile.SYMTYPE, text_of(archive.read(file.size))
    elif not stat.S_ISREG(file.mode):
        return
    elif file.content_index != index:
        entry.type, entry.linkname = tarfile.LNKTYPE, files[file.content_index].path
    else:
        entry.size = file.size
    yield entry.tobuf(tarfile.GNU_FORMAT, "utf-8")
    yield from archive.take(entry.size)
    yield bytes(-entry.size % tarfile.BLOCKSIZE)


class _CpioStream:
    """A sequential reader of the decompressed archive, which holds only one piece of it at a time."""

    def __init__(self, pieces: Iterable[Bytes]) -> None:
        self._pieces = iter(pieces)
        self._piece = memoryview(b"")
        self.offset = 0

    def take(self, size: int) -> Iterator[bytes]:
        """Yield the next `size` bytes in pieces, or raise IncompleteStream if the archive ends first."""
        end = self.offset + size
        while self.offset < end:
            if not self._piece:
                if (piece := next(self._pieces, None)) is None:
                    raise IncompleteStream("is cut short", self.offset, _WHAT)
                self._piece = memoryview(piece)
            part = bytes(self._piece[: min(end - self.offset, MIB)])
            self._piece = self._piece[len(part) :]
            self.offset += len(part)
            yield part

    def read(self, size: int) -> bytes:
        """Return the next `size` bytes."""
        return b"".join(self.take(size))

    def rest(self) -> Iterator[bytes]:
        """Yield all the bytes that have not been read yet."""
        yield bytes(self._piece)
        yield from map(bytes, self._pieces)
