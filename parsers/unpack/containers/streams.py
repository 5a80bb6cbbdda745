"""Recognises compressed streams among other bytes. Only decoding one proves it, and tells where it ends."""

import re
import zlib
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import stringzilla

from ...binary.codecs import ZSTD_MAGIC, Codec, DecompressionStream, zstd_frame_size
from ...binary.search import occurrences
from ...errors import ReadError, Unsupported
from ...formats.package_signatures import skippable_frame
from ...limits import DEFAULT_UNPACKED
from ..payload import Span
from .zip_header import LOCAL_HEADER, LOCAL_MAGIC

if TYPE_CHECKING:
    from ...binary.lz4_snappy import FramedStream

ZLIB_HEADERS = (b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda")
_LZMA_PROPERTIES = b"\x5d\0\0"
# This matches the rest of the dictionary's size, a size that is unknown or from 256 bytes to 4 GiB, and the start of
# the data.
_LZMA_HEADER = rb"(?s)...(?:[\1\2\4\x08\x10\x20\x40\x80]\0|\0[\1\2\4])(?:\xff{8}|.(?!\0{3})...\0{4})\0(?!\0{4})"
CODECS = {
    b"\x1f\x8b\x08": Codec.GZIP,
    b"\xfd7zXZ\0": Codec.XZ,
    ZSTD_MAGIC: Codec.ZSTD,
    b"\x04\x22\x4d\x18": Codec.LZ4_FRAMES,
    b"\x02\x21\x4c\x18": Codec.LZ4_FRAMES,  # This is the legacy format.
    b"BZh": Codec.BZ2,
    b"LZIP\x01": Codec.LZIP,
    _LZMA_PROPERTIES: Codec.LZMA,
    LOCAL_MAGIC: Codec.DEFLATE,
    **dict.fromkeys(ZLIB_HEADERS, Codec.ZLIB),
}
_ZIP_DEFLATED = 8
_TRIAL = 512
_READ_AHEAD = 128 << 10  # A decoder may have read this far past the end of a stream.
_MANY_HEADERS = 256
_COST_OF_A_STREAM = 64 << 10  # Even an empty stream takes as long as decoding this many bytes.
_LONGEST_INDEX_FRAME = 16


class DecodeAttempt(NamedTuple):
    """The outcome of trying to decode a compressed stream."""

    span: Span | None  # This is None if the bytes do not decode.
    end: int  # The bytes up to here certainly belong to the stream.
    unpacked: int  # This many bytes were decoded, even if decoding then failed.


def zlib_candidates(data: memoryview, header: bytes, start: int, end: int) -> Iterator[int]:
    """Yield the offsets of this zlib header at which decoding can begin. Two bytes occur by chance everywhere."""
    if stringzilla.count(data, header, start, end) < _MANY_HEADERS:
        offsets = occurrences(data, header, start, end)
    else:  # This is a table of numbers, and `re` sorts out most of them faster.
        offsets = (found.start() for found in _header_and_block(header).finditer(data, start, end + 5))
    # The pixels of a PNG picture are a zlib stream too.
    return (at for at in offsets if at < end and bytes(data[max(0, at - 4) : at]) != b"IDAT")


@cache
def _header_and_block(header: bytes) -> re.Pattern[bytes]:
    """Match the header if a compressed block follows, or a stored one with its length and that length inverted."""
    compressed = re.escape(bytes(byte for byte in range(256) if byte & 6 in (2, 4)))
    lengths = b"|".join(b"\\x%02x.\\x%02x" % (byte, byte ^ 0xFF) for byte in range(256))
    return re.compile(b"(?s)%s(?=[%s]|[\\0\\1].(?:%s))" % (re.escape(header), compressed, lengths))


def is_plausible(data: memoryview, at: int, magic: bytes) -> bool:
    """Rule out nearly every false start of the formats with a weak magic, in a microsecond or two."""
    if magic == _LZMA_PROPERTIES:
        return re.match(_LZMA_HEADER, data[at : at + 18]) is not None
    if magic not in ZLIB_HEADERS:
        return True
    try:
        zlib.decompressobj().decompress(data[at : at + _TRIAL], _TRIAL)
    except zlib.error:
        return False
    return True


def try_stream(data: memoryview, at: int, magic: bytes) -> DecodeAttempt:
    """Decode the stream with this magic, and those of its kind right after it, without keeping the output.

    Parallel compressors cut one file into such streams, so an image can lie across them.
    """
    codec = CODECS[magic]
    start = _deflated_member(data, at) if magic == LOCAL_MAGIC else at
    if start is None:
        return DecodeAttempt(None, at, 0)
    end, unpacked = start, 0
    following: int | None = start
    while following is not None:
        stream = _stream_at(codec, data, following)
        try:
            if codec is Codec.ZSTD:
                zstd_frame_size(data[following:])  # A false header could ask the decoder for gigabytes.
            for piece in stream:
                unpacked += len(piece)
                if unpacked > DEFAULT_UNPACKED:  # The loader applies the user's limit, and stops where the stream does.
                    end = max(following + len(magic), stream.end - _READ_AHEAD)
                    return DecodeAttempt(Span(start, len(data) - start, codec, salvage=True), end, unpacked)
        except ReadError as error:
            if isinstance(error, Unsupported) and codec is Codec.XZ:  # Its header has a checksum, so it is real.
                return DecodeAttempt(
                    Span(start, len(data) - start, codec, salvage=True), following + len(magic), unpacked
                )
            break
        if stream.end > len(data):
            break
        end, unpacked = stream.end, unpacked + _COST_OF_A_STREAM
        following = _next_stream(data, end, magic)
    return DecodeAttempt(Span(start, end - start, codec) if end > start else None, end, unpacked)


def _stream_at(codec: Codec, data: memoryview, at: int) -> "DecompressionStream | FramedStream":
    if codec is not Codec.LZ4_FRAMES:
        return DecompressionStream(codec, data, at)
    from ...binary.lz4_snappy import FramedStream

    return FramedStream(data, at, f"{codec} stream")


def _next_stream(data: memoryview, at: int, magic: bytes) -> int | None:
    index = skippable_frame(data, at) if magic == ZSTD_MAGIC else None  # pzstd puts one before each frame.
    if index is not None and len(index) <= _LONGEST_INDEX_FRAME:
        at = index.stop
    return at if magic != LOCAL_MAGIC and data[at : at + len(magic)] == magic else None


def _deflated_member(data: memoryview, at: int) -> int | None:
    """Return where the stream starts after a zip member's header. A stored member is searched as it lies."""
    if at + LOCAL_HEADER.size > len(data):
        return None
    header = LOCAL_HEADER.read(data, at, "zip member header")
    return at + header.data_offset if header.compression_method == _ZIP_DEFLATED else None
