"""Zip files and wheels. zipfile reads the directory; the data goes through our bounded codecs, in any process."""

import zipfile
from collections.abc import Iterator

from ..codecs import Codec
from ..cursor import check_range, unpack_at
from ..errors import ReadError, Unsupported
from ..payload import Payload, Span
from ..view_file import file_over

_METHODS = {0: None, 8: Codec.DEFLATE, 12: Codec.BZ2, 14: Codec.ZIP_LZMA, 93: Codec.ZSTD, 95: Codec.XZ}
_LOCAL_HEADER = "<4s22xHH"
_LOCAL_HEADER_SIZE = 30
_ENCRYPTED = 0x1


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    try:
        entries = zipfile.ZipFile(file_over(data)).infolist()
    except (zipfile.BadZipFile, NotImplementedError, OSError, ValueError) as error:
        raise ReadError(f"expected a zip directory at the end ({error})", len(data)) from error
    free_from = 0
    for entry in sorted(entries, key=lambda entry: entry.header_offset):
        if not entry.file_size and entry.compress_size <= 2:  # a folder or an empty file
            continue
        try:
            span = _span(data, entry, free_from)
        except ReadError as error:
            member = parent.member(entry.filename, Span(max(0, entry.header_offset), 0), packaged=True)
            yield member._replace(problem=error.problem)
        else:
            free_from = span.offset + span.size
            yield parent.member(entry.filename, span, packaged=True)


def _span(data: memoryview, entry: zipfile.ZipInfo, free_from: int) -> Span:
    if entry.header_offset < free_from:
        raise ReadError("overlaps the member before it", entry.header_offset, "zip member")
    magic, name_size, extra_size = unpack_at(_LOCAL_HEADER, data, entry.header_offset, "zip member header")
    if magic != b"PK\x03\x04":
        raise ReadError("expected the zip member magic", entry.header_offset, "zip member header")
    if entry.flag_bits & _ENCRYPTED:
        raise Unsupported("the zip member is encrypted")
    if entry.compress_type not in _METHODS:
        raise Unsupported(f"zip compression method {entry.compress_type} is not supported")
    start = entry.header_offset + _LOCAL_HEADER_SIZE + name_size + extra_size
    check_range(data, start, entry.compress_size, "zip member")
    codec = _METHODS[entry.compress_type]
    return Span(start, entry.compress_size, codec, entry.file_size if codec else None, entry.CRC)
