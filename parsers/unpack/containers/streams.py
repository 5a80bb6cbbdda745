"""Recognises compressed streams among other bytes. Only decoding one proves it, and tells where it ends."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import stringzilla

from ...binary.codecs import ZSTD_MAGIC, Codec, DecompressionStream, stream_at, zstd_frame_size
from ...binary.search import occurrences
from ...errors import IncompleteStream, ReadError, Unsupported
from ...formats.package_signatures import skippable_frame
from ...limits import DEFAULT_UNPACKED
from ..payload import Span
from .weak_headers import ANY_LZMA, LZMA_DEFAULTS, LZMA_HEADER, SMALL_WINDOW_ZLIB
from .zip_header import LOCAL_HEADER, LOCAL_MAGIC

ZLIB_HEADERS = (b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda")
SNAPPY_MAGIC = b"\xff\x06\0\0sNaPpY"
CODECS = {
    b"\x1f\x8b\x08": Codec.GZIP,
    b"\xfd7zXZ\0": Codec.XZ,
    ZSTD_MAGIC: Codec.ZSTD,
    b"\x04\x22\x4d\x18": Codec.LZ4_FRAMES,
    b"\x02\x21\x4c\x18": Codec.LZ4_FRAMES,  # This is the legacy format.
    b"BZh": Codec.BZ2,
    b"LZIP\x01": Codec.LZIP,
    LZMA_DEFAULTS: Codec.LZMA,
    SNAPPY_MAGIC: Codec.SNAPPY,
    LOCAL_MAGIC: Codec.DEFLATE,
    **dict.fromkeys(ZLIB_HEADERS, Codec.ZLIB),
}
WEAK_CODECS = {SMALL_WINDOW_ZLIB: Codec.ZLIB, ANY_LZMA: Codec.LZMA}
# A stored member is searched as it lies, and the other methods have a magic of their own.
_ZIP_METHODS = {8: Codec.DEFLATE, 14: Codec.ZIP_LZMA}
_TRIAL, _TRIAL_OUTPUT = 96, 512
_ZLIB_HEADER_SIZE = 2
_SMALLEST_PACKED, _SMALLEST_UNPACKED = 48, 64  # No image is smaller.
_STEPS_TO_A_FAILURE = (2048, 32, 1)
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
    return (at for at in offsets if at < end)


@cache
def _header_and_block(header: bytes) -> re.Pattern[bytes]:
    """Match the header if a compressed block follows, or a stored one with its length and that length inverted."""
    compressed = re.escape(bytes(byte for byte in range(256) if byte & 6 in (2, 4)))
    lengths = b"|".join(b"\\x%02x.\\x%02x" % (byte, byte ^ 0xFF) for byte in range(256))
    return re.compile(b"(?s)%s(?=[%s]|[\\0\\1].(?:%s))" % (re.escape(header), compressed, lengths))


def is_plausible(data: memoryview, at: int, magic: bytes) -> bool:
    """Rule out nearly every false start of the formats with a weak magic, in a microsecond or two."""
    if magic == LZMA_DEFAULTS:
        return re.match(LZMA_HEADER, data[at : at + 18]) is not None
    if magic not in ZLIB_HEADERS and magic != SMALL_WINDOW_ZLIB:
        return True
    import zlib

    trial = bytes(data[at : at + _TRIAL])
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)  # This leaves the checksum out.
    try:
        start = inflater.decompress(trial[_ZLIB_HEADER_SIZE:], _TRIAL_OUTPUT)
    except zlib.error:
        return False
    if bytes(data[max(0, at - 4) : at]) == b"IDAT":  # The pixels of a PNG picture are a zlib stream too.
        return False
    if inflater.eof:
        return len(start) >= _SMALLEST_UNPACKED or inflater.unused_data[:4] == zlib.adler32(start).to_bytes(4, "big")
    # A table that repeats one value can decode without end, from each of its entries.
    return trial[:16] not in trial[1:_SMALLEST_PACKED]


def try_stream(data: memoryview, at: int, magic: bytes) -> DecodeAttempt:
    """Decode the stream with this magic, and those of its kind right after it, without keeping the output.

    Parallel compressors cut one file into such streams, so an image can lie across them.
    """
    codec, start = _zip_member(data, at) if magic == LOCAL_MAGIC else (CODECS.get(magic) or WEAK_CODECS[magic], at)
    if codec is None:
        return DecodeAttempt(None, at, 0)
    if magic in WEAK_CODECS:
        magic = bytes(data[at : at + _ZLIB_HEADER_SIZE])
    end, unpacked = start, 0
    following: int | None = start
    while following is not None:
        stream = stream_at(codec, data, following)
        decoded_to = following
        try:
            if codec is Codec.ZSTD:
                zstd_frame_size(data[following:])  # A false header could ask the decoder for gigabytes.
            for piece in stream:
                unpacked, decoded_to = unpacked + len(piece), stream.end
                if unpacked > DEFAULT_UNPACKED:  # The loader applies the user's limit, and stops where the stream does.
                    end = max(following + len(magic), stream.end - _READ_AHEAD)
                    return DecodeAttempt(Span(start, len(data) - start, codec, salvage=True), end, unpacked)
        except ReadError as error:
            if isinstance(error, Unsupported) and codec is Codec.XZ:  # Its header has a checksum, so it is real.
                return DecodeAttempt(
                    Span(start, len(data) - start, codec, salvage=True), following + len(magic), unpacked
                )
            if codec is Codec.SNAPPY:  # It has no end mark, so it ends before the first bytes that are no chunk.
                end = _end_of_snappy(data, start, decoded_to) if unpacked else end
            elif end == start and (salvaged := _before_failure(codec, data, start, stream.end, error)):
                # It may have run on into its neighbours, so its bytes are still searched as they lie.
                return DecodeAttempt(salvaged, at + len(magic), unpacked)
            break
        if stream.end > len(data):
            break
        end, unpacked = stream.end, unpacked + _COST_OF_A_STREAM
        following = _next_stream(data, end, magic)
    return DecodeAttempt(Span(start, end - start, codec) if end > start else None, end, unpacked)


def _end_of_snappy(data: memoryview, start: int, limit: int) -> int:
    """Return the end of the last chunk with data, as other bytes can pass for the chunks that a decoder skips."""
    at = end = start
    while at < limit:
        has_data = data[at] <= 1
        at += 4 + int.from_bytes(data[at + 1 : at + 4], "little")
        end = at if has_data else end
    return end


def _before_failure(codec: Codec, data: memoryview, start: int, failed_by: int, error: ReadError) -> Span | None:
    """Return the part of a stream that decodes, or None if it is too small for an image.

    A decoder drops its last output when it meets a wrong checksum, so the part ends just before the byte that it
    rejects. Where the stream really ends is not known.
    """
    if codec is Codec.LZ4_FRAMES or isinstance(error, Unsupported):
        return None
    end, previous, unpacked = failed_by, _READ_AHEAD, 0
    for step in _STEPS_TO_A_FAILURE[: 1 if isinstance(error, IncompleteStream) else None]:
        if end - start < _SMALLEST_PACKED:
            return None
        stream, unpacked = DecompressionStream(codec, data, start), 0
        stream.slow_down(max(start, end - previous), step)
        with suppress(ReadError):
            for piece in stream:
                unpacked += len(piece)
        end, previous = stream.end, step
    size = end - start - (not isinstance(error, IncompleteStream))
    is_large_enough = size >= _SMALLEST_PACKED and unpacked >= _SMALLEST_UNPACKED
    return Span(start, size, codec, salvage=True) if is_large_enough else None


def _next_stream(data: memoryview, at: int, magic: bytes) -> int | None:
    index = skippable_frame(data, at) if magic == ZSTD_MAGIC else None  # pzstd puts one before each frame.
    if index is not None and len(index) <= _LONGEST_INDEX_FRAME:
        at = index.stop
    return at if magic != LOCAL_MAGIC and data[at : at + len(magic)] == magic else None


def _zip_member(data: memoryview, at: int) -> tuple[Codec | None, int]:
    """Return the codec of the zip member with this header, if the scan decodes it, and where its stream starts."""
    if at + LOCAL_HEADER.size > len(data):
        return None, at
    header = LOCAL_HEADER.read(data, at, "zip member header")
    return _ZIP_METHODS.get(header.compression_method), at + header.data_offset
