"""Decompresses data without ever producing more than the limits allow."""

import sys
from collections.abc import Callable, Iterator
from enum import StrEnum
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Protocol

from ..errors import IncompleteStream, OverLimit, ReadError, Unsupported
from ..limits import MIB, Limits
from .buffers import IN_MEMORY, REUSED_FROM, Allocator, allocate, collect
from .cursor import Bytes, skip_zeros
from .files import release

if TYPE_CHECKING:
    from .lz4_snappy import FramedStream

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_LZ4_BEST_RATIO = 255
_XZ_MEMORY = 512 * MIB
_ZSTD_WINDOW_LOG = 31  # This allows `zstd --long=31`. The library's default refuses windows above 128 MB.
_PIECES_PER_RELEASE = 64
_COST_OF_EMPTY_CHUNK = 64 << 10  # Empty output is charged too, because millions of empty streams take time.
_LZIP_HEADER, _LZIP_TRAILER = 6, 20
_ZIP_LZMA_HEADER = 9

SizeCallback = Callable[[int], None]  # It is called with the size of each decompressed chunk.


class Codec(StrEnum):
    """A compression format or encoding that must be undone to get at a payload."""

    BASE64 = "base64"
    BROTLI = "Brotli"
    BZ2 = "bzip2"
    DEFLATE = "deflate"
    GZIP = "gzip"
    LLVM_STRING = "LLVM string"  # This is the text of a `c"..."` constant.
    LZ4 = "LZ4"  # This is one raw block.
    LZ4_FRAMES = "lz4"
    LZIP = "lzip"
    LZMA = "lzma"
    NUMBERS = "list of numbers"  # This is an array initializer in a source file.
    PICKLE = "pickle"  # This gives the strings and bytes that a pickle holds.
    PICKLED_LINE = "pickled line"  # This is a string as protocol 0 escapes it.
    RPM = "RPM"  # The loader turns the files of a package of format 6 into a tar file.
    SNAPPY = "snappy"
    SQLITE = "SQLite"  # The loader turns the values of a database into a tar file.
    STRINGS = "string literals"
    UTF16 = "UTF-16"
    XZ = "xz"
    ZIP_LZMA = "LZMA"
    ZIP_LZMA_UNMARKED = "LZMA (no end mark)"
    ZLIB = "zlib"
    ZSTD = "zstd"


_TEXT_ENCODINGS = {Codec.UTF16: "utf-16-le", Codec.PICKLED_LINE: "raw_unicode_escape"}


class _Decoder(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: Bytes, max_length: int, /) -> bytes: ...


class _Inflater:
    """An adapter that gives zlib the interface that bz2, lzma and zstd share."""

    def __init__(self, window_bits: int) -> None:
        self._stream = fast_zlib().decompressobj(window_bits)
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: Bytes, max_length: int, /) -> bytes:
        output: bytes = self._stream.decompress(data or self._stream.unconsumed_tail, max_length)
        self.eof, self.unused_data = self._stream.eof, self._stream.unused_data
        self.needs_input = not self._stream.unconsumed_tail and len(output) < max_length
        return output


@cache
def fast_zlib() -> ModuleType:
    """Return ISA-L's zlib module, or the standard one if it is missing.

    ISA-L inflates twice as fast, and is installed on the processors for which it has wheels.
    """
    try:
        from isal import isal_zlib
    except ImportError:
        import zlib

        return zlib
    return isal_zlib


def zstd_module() -> ModuleType:
    """Return the standard zstd module, or its backport."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


def _decoder(codec: Codec, head: memoryview) -> tuple[Callable[[], _Decoder], type[Exception]]:
    if codec is Codec.ZSTD:
        zstd = zstd_module()
        options = {zstd.DecompressionParameter.window_log_max: _ZSTD_WINDOW_LOG}
        return lambda: zstd.ZstdDecompressor(options=options), zstd.ZstdError
    if codec is Codec.BZ2:
        import bz2

        return bz2.BZ2Decompressor, OSError
    if codec is Codec.LZIP:
        import lzma

        if bytes(head[:5]) != b"LZIP\1" or len(head) < _LZIP_HEADER or not 12 <= head[5] & 31 <= 29:
            raise ReadError("expected a header of version 1", 0, "lzip stream")
        filters = [{"id": lzma.FILTER_LZMA1, "dict_size": 1 << (head[5] & 31)}]
        return lambda: lzma.LZMADecompressor(lzma.FORMAT_RAW, filters=filters), lzma.LZMAError
    if codec in (Codec.XZ, Codec.LZMA, Codec.ZIP_LZMA, Codec.ZIP_LZMA_UNMARKED):
        import lzma

        return lambda: lzma.LZMADecompressor(memlimit=_XZ_MEMORY), lzma.LZMAError
    return lambda: _Inflater({Codec.ZLIB: 15, Codec.GZIP: 31, Codec.DEFLATE: -15}[codec]), fast_zlib().error


class DecompressionStream:
    """One compressed stream, decoded piece by piece. Once it is exhausted, `end` is the offset after it."""

    def __init__(self, codec: Codec, packed: memoryview, start: int = 0, piece: int = MIB) -> None:
        self._codec, self._packed, self._piece = codec, packed, piece
        self.end = start
        self._slow_from, self._slow_step = len(packed), 1

    def slow_down(self, offset: int, step: int) -> None:
        """Feed the decoder `step` bytes at a time from `offset` on, so that `end` tells where it fails."""
        self._slow_from, self._slow_step = offset, step

    def __iter__(self) -> Iterator[bytes]:
        create, failure = _decoder(self._codec, self._packed[self.end :])
        decoder = create()
        header, trailer = (_LZIP_HEADER, _LZIP_TRAILER) if self._codec is Codec.LZIP else (0, 0)
        self.end += header
        prefix = b""
        if self._codec is Codec.ZIP_LZMA:
            prefix = _lzma_header(self._packed[self.end :], None)
            self.end += _ZIP_LZMA_HEADER
        while not decoder.eof:
            feed: Bytes = b""
            if decoder.needs_input:
                size = min(self._piece // 8, self._slow_from - self.end)
                feed = self._packed[self.end : self.end + (size if size > 0 else self._slow_step)]
                if not feed:
                    raise IncompleteStream("is cut short", self.end, f"{self._codec} stream")
                self.end += len(feed)
            try:
                yield decoder.decompress(prefix + feed if prefix else feed, self._piece)
                prefix = b""
            except failure as error:
                raise _failure_type(str(error))(str(error), self.end - len(feed), f"{self._codec} stream") from error
        self.end += trailer - len(decoder.unused_data)


def _lzma_header(member: memoryview, size: int | None) -> bytes:
    """Return the .lzma header for a zip member, which keeps the five property bytes and drops the size."""
    return bytes(member[4:_ZIP_LZMA_HEADER]) + (b"\xff" * 8 if size is None else size.to_bytes(8, "little"))


def _failure_type(message: str) -> type[ReadError]:
    """Return the error class for a library's message.

    The libraries raise the same exception for damage and for a valid stream whose window is too large to hold.
    """
    return Unsupported if "memory" in message.lower() else ReadError


def zstd_frame_size(data: memoryview) -> int:
    """Return the compressed size of the zstd frame at the start of `data`."""
    try:
        return int(zstd_module().get_frame_size(data))
    except zstd_module().ZstdError as error:
        raise ReadError("expected a whole frame", 0, "zstd stream") from error


def decompress(
    codec: Codec, packed: memoryview, declared: int, limits: Limits, allocator: Allocator = allocate
) -> memoryview:
    """Return the decompressed data, which must be exactly `declared` bytes long."""
    if codec is not Codec.LZ4:
        return collect(decompress_chunks(codec, packed, declared, limits), declared, allocator)
    _charge_declared_size(declared, packed, limits)
    data = _lz4_block(packed, declared, allocator)
    _check_size(codec, declared, len(data))
    return data


def zstd_at_once(packed: memoryview, declared: int, limits: Limits, allocator: Allocator) -> memoryview | None:
    """Decompress a large zstd payload straight into one buffer, which takes half the time of collecting its chunks.

    Return None if its size does not suit that, or if anything is amiss, which `decompress_chunks` then describes.
    """
    if not REUSED_FROM <= declared <= min(IN_MEMORY, limits.unpacked_bound(len(packed))) or limits.meter:
        return None
    import cramjam

    output = allocator(declared)
    try:
        return output if cramjam.zstd.decompress_into(packed, output) == declared else None
    except cramjam.DecompressionError:
        return None


def decompress_chunks(
    codec: Codec, packed: memoryview, declared: int | None, limits: Limits, on_output: SizeCallback | None = None
) -> Iterator[bytes]:
    """Yield the decompressed data in chunks, for every codec but a raw LZ4 block.

    `on_output` is called with the size of each chunk, even if a later one fails.
    """
    if declared is not None:
        _charge_declared_size(declared, packed, limits)
    if codec in (Codec.NUMBERS, Codec.STRINGS):
        from .literals import bytes_of_numbers, bytes_of_strings

        return iter([bytes_of_numbers(packed) if codec is Codec.NUMBERS else bytes_of_strings(packed)])
    if codec is Codec.LLVM_STRING:
        from .literals import bytes_of_llvm_string

        return iter([bytes_of_llvm_string(packed)])
    if codec in _TEXT_ENCODINGS:
        return iter([str(packed, _TEXT_ENCODINGS[codec], "replace").encode(errors="replace")])
    if codec is Codec.PICKLE:
        from .pickles import pickled_values

        return pickled_values(packed)
    if codec is Codec.BROTLI:
        return _brotli(packed, limits, on_output)
    return _base64(packed) if codec is Codec.BASE64 else _bounded(codec, packed, declared, limits, on_output)


def _charge_declared_size(declared: int, packed: memoryview, limits: Limits) -> None:
    limits.check_unpacked(declared, len(packed))
    if limits.meter:
        limits.meter.count_unpacked(declared)


def _check_size(codec: Codec, declared: int | None, size: int) -> None:
    if declared is not None and size != declared:
        raise ReadError(f"expected {declared:,} unpacked bytes, found {size:,}", 0, f"{codec} stream")


def stream_at(codec: Codec, packed: memoryview, offset: int) -> "DecompressionStream | FramedStream":
    """Return a decoder for the single stream that starts at `offset`."""
    if codec in (Codec.LZ4_FRAMES, Codec.SNAPPY):
        from .lz4_snappy import FramedStream

        return FramedStream(packed, offset, f"{codec} stream")
    return DecompressionStream(codec, packed, offset)


def _bounded(
    codec: Codec, packed: memoryview, declared: int | None, limits: Limits, on_output: SizeCallback | None
) -> Iterator[bytes]:
    if codec is Codec.ZIP_LZMA_UNMARKED:
        packed = memoryview(_lzma_header(packed, declared or 0) + packed[_ZIP_LZMA_HEADER:])
    size = offset = count = 0
    while True:  # pigz, pbzip2 and pzstd write several streams in a row.
        stream = stream_at(codec, packed, offset)
        size_before = size
        try:
            for piece in stream:
                size += len(piece)
                count += 1
                if on_output:
                    on_output(len(piece) or _COST_OF_EMPTY_CHUNK)
                limits.check_unpacked(size, len(packed))
                if declared is not None and size > declared:
                    raise ReadError(f"expected {declared:,} unpacked bytes, found more", 0, f"{codec} stream")
                if count % _PIECES_PER_RELEASE == 0:
                    release(packed)
                yield piece
        except ReadError as error:
            if on_output and not isinstance(error, OverLimit):
                on_output(MIB)  # This charges for the chunk that was lost with the failure.
            if offset and size == size_before and type(error) is ReadError:
                raise IncompleteStream(
                    "expected the end of the file or another stream", offset, f"{codec} file"
                ) from error
            raise
        offset = skip_zeros(packed, stream.end)
        if size == declared or offset >= len(packed):
            break
    _check_size(codec, declared, size)


def _brotli(packed: memoryview, limits: Limits, on_output: SizeCallback | None) -> Iterator[bytes]:
    from .brotli import unpacked

    data = unpacked(packed, limits)
    if on_output:
        on_output(len(data))
    yield from (bytes(data[start : start + MIB]) for start in range(0, len(data), MIB))


def _base64(text: memoryview) -> Iterator[bytes]:
    import binascii

    try:
        yield binascii.a2b_base64(text)
    except binascii.Error as error:
        raise ReadError(str(error), 0, "base64 text") from error


def _lz4_block(packed: memoryview, declared: int, allocator: Allocator) -> memoryview:
    import cramjam

    if not 0 < declared <= _LZ4_BEST_RATIO * len(packed):
        raise ReadError(f"{len(packed):,} bytes cannot unpack to {declared:,}", 0, "LZ4 block")
    output = allocator(declared)
    try:
        return output[: cramjam.lz4.decompress_block_into(packed, output, output_len=declared)]
    except cramjam.DecompressionError as error:
        raise ReadError(str(error), 0, "LZ4 block") from error
