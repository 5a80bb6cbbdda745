"""Reads zip files and wheels. zipfile reads the directory, and our bounded codecs unpack the data in any process."""

import stat
import struct
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ...binary.codecs import Codec
from ...binary.cursor import check_range, text_of
from ...binary.view_file import file_over
from ...errors import ReadError, Unsupported
from ...formats.package_signatures import ends_as_zip, zip_end
from ...sentences import ForeignText, sentence
from ..payload import Payload, Span
from .scan import scan
from .unclaimed_bytes import unclaimed
from .zip_header import LOCAL_HEADER, LOCAL_MAGIC

_METHODS = {0: None, 8: Codec.DEFLATE, 12: Codec.BZ2, 14: Codec.ZIP_LZMA, 93: Codec.ZSTD, 95: Codec.XZ}
_DIRECTORY_MAGIC = b"PK\x01\x02"
_NO_MEMBER = "(no member)"
_ENCRYPTED, _LZMA_END_MARK, _SIZES_FOLLOW, _UTF8_NAME = 0x1, 0x2, 0x8, 0x800
_LONGEST_DESCRIPTOR = 24  # A data descriptor gives the sizes after a member's data.
_LONGEST_LINK = 4096
_IN_ZIP64_FIELD = 0xFFFFFFFF


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    """Yield the members, from their local headers if the directory is damaged, and whatever follows the archive."""
    try:
        entries, directory_start = _directory(data)
    except ReadError as error:
        yield parent.broken("", 0, error.problem)
        yield from _members(data, parent, (entry for entry, _ in _local_entries(data, 0)), None)
        return
    yield from _members(data, parent, entries, directory_start)
    yield from unclaimed(data, parent, zip_end(data) or len(data), len(data))


def _members(
    data: memoryview, parent: Payload, entries: Iterable[zipfile.ZipInfo], end: int | None
) -> Iterator[Payload]:
    """Yield the members and, if `end` gives the end of the last one, whatever lies between them."""
    free_from, is_intact = 0, end is not None
    for entry in entries:
        if is_intact:
            yield from _gap(data, parent, free_from, entry.header_offset)
        try:
            span = _span(data, entry, free_from)
        except ReadError as error:
            member = parent.member(_name(entry), Span(max(0, entry.header_offset), 0), packaged=True)
            yield member._replace(problem=error.problem)
            is_intact = False
            continue
        free_from, is_intact = span.offset + span.size, end is not None
        is_empty = not entry.file_size and entry.compress_size <= 2
        if stat.S_ISLNK(entry.external_attr >> 16) and not span.codec and span.size < _LONGEST_LINK:
            yield parent.link(_name(entry), text_of(data[span.offset : free_from]))
        if not (is_empty and entry.filename.endswith("/")):  # This includes a link, as most tools unpack it as a file.
            yield parent.member(_name(entry), Span(span.offset, 0) if is_empty else span, packaged=True)
    if is_intact:
        yield from _gap(data, parent, free_from, end or 0)


def _gap(data: memoryview, parent: Payload, start: int, end: int) -> Iterator[Payload]:
    """Yield what lies outside the listed members: a launcher, another zip file, or members that an update left."""
    if end - start <= _LONGEST_DESCRIPTOR:
        return
    data = data[:end]
    if start or not ends_as_zip(data):
        for entry, entry_end in _local_entries(data, start):
            yield from _members(data, parent, [entry], None)
            start = entry_end
    if data[start : start + 4] == _DIRECTORY_MAGIC:
        yield from scan(data, parent, start, len(data), _NO_MEMBER)
    else:
        yield from unclaimed(data, parent, start, len(data), _NO_MEMBER)


def _directory(data: memoryview) -> tuple[list[zipfile.ZipInfo], int]:
    """Return the entries in file order, and the offset of the central directory."""
    try:
        archive = zipfile.ZipFile(file_over(data))
    except (zipfile.BadZipFile, NotImplementedError, OSError, OverflowError, ValueError, struct.error) as error:
        raise ReadError(sentence("expected a zip directory at the end ({})", ForeignText(error)), len(data)) from error
    entries = sorted(archive.infolist(), key=lambda entry: entry.header_offset)
    # zipfile takes the last directory that it finds. In a cut file that can be the one of a stored zip member.
    has_first = data[:4] == LOCAL_MAGIC and any(data[26:28])  # Android's tools pad with nameless members.
    before = data[: entries[0].header_offset if entries else len(data)]
    if has_first and before and not (entries and ends_as_zip(before)):  # Zip files can be joined with cat.
        raise ReadError("the zip directory does not list the first member", 0)
    return entries, archive.start_dir


def _local_entries(data: memoryview, offset: int) -> Iterator[tuple[zipfile.ZipInfo, int]]:
    """Yield each member and its end from the local headers, for as long as those headers give the sizes."""
    while data[offset : offset + 4] == LOCAL_MAGIC and offset + LOCAL_HEADER.size <= len(data):
        header = LOCAL_HEADER.read(data, offset, "zip member header")
        start = offset + LOCAL_HEADER.size
        if header.flags & _SIZES_FOLLOW or _IN_ZIP64_FIELD in (header.compressed_size, header.uncompressed_size):
            return
        entry = zipfile.ZipInfo(text_of(data[start : start + header.file_name_length]))
        entry.header_offset, entry.flag_bits = offset, header.flags | _UTF8_NAME
        entry.compress_type, entry.CRC = header.compression_method, header.crc32
        entry.compress_size, entry.file_size = header.compressed_size, header.uncompressed_size
        offset += header.data_offset + header.compressed_size
        yield entry, offset


def _name(entry: zipfile.ZipInfo) -> str:
    """Return the member's name. Without the UTF-8 flag it should be cp437, but Unix tools store UTF-8 that way too."""
    if not entry.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):
            return entry.filename.encode("cp437").decode()
    return entry.filename


def _span(data: memoryview, entry: zipfile.ZipInfo, free_from: int) -> Span:
    if entry.header_offset < free_from:
        raise ReadError("overlaps the member before it", max(0, entry.header_offset), "zip member")
    header = LOCAL_HEADER.read(data, entry.header_offset, "zip member header")
    if header.signature != LOCAL_MAGIC:
        raise ReadError("expected the zip member magic", entry.header_offset, "zip member header")
    if entry.flag_bits & _ENCRYPTED:
        raise Unsupported("the zip member is encrypted", remedy="unpack it with its password, and audit what comes out")
    if entry.compress_type not in _METHODS:
        reason = f"zip compression method {entry.compress_type} is not supported"
        raise Unsupported(reason, remedy="unpack it with `7z x`, and audit what comes out")
    start = entry.header_offset + header.data_offset
    check_range(data, start, entry.compress_size, "zip member")
    codec = _METHODS[entry.compress_type]
    if codec is Codec.ZIP_LZMA and not entry.flag_bits & _LZMA_END_MARK:
        codec = Codec.ZIP_LZMA_UNMARKED
    return Span(
        offset=start, size=entry.compress_size, codec=codec, unpacked=entry.file_size if codec else None, crc=entry.CRC
    )
