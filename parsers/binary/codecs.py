"""Decompression that never produces more than the limits allow."""

import mmap
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from enum import StrEnum
from types import ModuleType
from typing import Protocol

from ..errors import Incomplete, OverLimit, ReadError, Unreadable, Unsupported
from ..limits import MIB, Limits
from .cursor import Bytes, skip_zeros
from .files import map_descriptor, release

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_IN_MEMORY = 192 * MIB  # above the largest real cubin; anything larger goes to a temporary file
_LZ4_BEST_RATIO = 255
_HUGE_PAGES_FROM = 4 * MIB
_XZ_MEMORY = 512 * MIB
_ZSTD_WINDOW_LOG = 31  # `zstd --long=31`. The library's default refuses windows above 128 MB.
_PIECES_PER_RELEASE = 64
_COST_OF_NOTHING = 64 << 10  # millions of empty streams take time too
_LOWER_THE_LIMIT = "allow the process more memory, or lower --max-unpacked"


class Codec(StrEnum):
    BZ2 = "bzip2"
    DEFLATE = "deflate"
    GZIP = "gzip"
    LZ4 = "LZ4"
    XZ = "xz"
    ZIP_LZMA = "LZMA"
    ZIP_LZMA_UNMARKED = "LZMA (no end mark)"
    ZLIB = "zlib"
    ZSTD = "zstd"


class _Decoder(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: Bytes, max_length: int, /) -> bytes: ...


class _Inflater:
    """Gives zlib the interface that bz2, lzma and zstd share."""

    def __init__(self, window_bits: int) -> None:
        import zlib

        self._stream = zlib.decompressobj(window_bits)
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: Bytes, max_length: int, /) -> bytes:
        output = self._stream.decompress(data or self._stream.unconsumed_tail, max_length)
        self.eof, self.unused_data = self._stream.eof, self._stream.unused_data
        self.needs_input = not self._stream.unconsumed_tail and len(output) < max_length
        return output


def _zstd() -> ModuleType:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


def _decoder(codec: Codec) -> tuple[Callable[[], _Decoder], type[Exception]]:
    if codec is Codec.ZSTD:
        zstd = _zstd()
        options = {zstd.DecompressionParameter.window_log_max: _ZSTD_WINDOW_LOG}
        return lambda: zstd.ZstdDecompressor(options=options), zstd.ZstdError
    if codec is Codec.BZ2:
        import bz2

        return bz2.BZ2Decompressor, OSError
    if codec in (Codec.XZ, Codec.ZIP_LZMA, Codec.ZIP_LZMA_UNMARKED):
        import lzma

        return lambda: lzma.LZMADecompressor(memlimit=_XZ_MEMORY), lzma.LZMAError
    import zlib

    return lambda: _Inflater({Codec.ZLIB: 15, Codec.GZIP: 31, Codec.DEFLATE: -15}[codec]), zlib.error


class Stream:
    """One compressed stream, decoded piece by piece. Once it is exhausted, `end` is the offset after it."""

    def __init__(self, codec: Codec, packed: memoryview, start: int = 0, piece: int = MIB) -> None:
        self._codec, self._packed, self._piece = codec, packed, piece
        self.end = start

    def __iter__(self) -> Iterator[bytes]:
        create, failure = _decoder(self._codec)
        decoder = create()
        while not decoder.eof:
            feed: Bytes = b""
            if decoder.needs_input:
                feed = self._packed[self.end : self.end + self._piece // 8]
                if not feed:
                    raise Incomplete("is cut short", self.end, f"{self._codec} stream")
                self.end += len(feed)
            try:
                yield decoder.decompress(feed, self._piece)
            except failure as error:
                raise _failure_type(str(error))(str(error), self.end - len(feed), f"{self._codec} stream") from error
        self.end -= len(decoder.unused_data)


def _failure_type(message: str) -> type[ReadError]:
    """The libraries have one exception type, also for a sound stream whose window is too large to hold."""
    return Unsupported if "memory" in message.lower() else ReadError


def zstd_frame_size(data: memoryview) -> int:
    try:
        return int(_zstd().get_frame_size(data))
    except _zstd().ZstdError as error:
        raise ReadError("expected a whole frame", 0, "zstd stream") from error


def decompress(
    codec: Codec,
    packed: memoryview,
    declared: int | None,
    limits: Limits,
    salvage: bool = False,
    tally: Callable[[int], None] | None = None,
) -> memoryview:
    """With `salvage`, an `Incomplete` stream gives what it has. `tally` hears of each piece, even if the rest fails."""
    if declared is not None:
        limits.check_unpacked(declared, len(packed))
        if limits.meter:
            limits.meter.count_unpacked(declared)
    if codec is Codec.LZ4:
        data = _lz4_block(packed, declared or 0)
    else:
        pieces = _bounded(codec, packed, declared, limits, tally)
        data = _collect(_until_incomplete(pieces) if salvage else pieces, declared or 0)
    if declared is not None and len(data) != declared:
        raise ReadError(f"expected {declared:,} unpacked bytes, found {len(data):,}", 0, f"{codec} stream")
    return data


def _bounded(
    codec: Codec, packed: memoryview, declared: int | None, limits: Limits, tally: Callable[[int], None] | None
) -> Iterator[bytes]:
    if codec in (Codec.ZIP_LZMA, Codec.ZIP_LZMA_UNMARKED):
        # zip keeps the five property bytes and drops the size that follows them in .lzma. All ones is "unknown".
        size_field = b"\xff" * 8 if codec is Codec.ZIP_LZMA else (declared or 0).to_bytes(8, "little")
        packed = memoryview(bytes(packed[4:9]) + size_field + packed[9:])
    size = offset = count = 0
    while True:  # pigz, pbzip2 and pzstd write several streams in a row
        stream = Stream(codec, packed, offset)
        size_before = size
        try:
            for piece in stream:
                size += len(piece)
                count += 1
                if tally:
                    tally(len(piece) or _COST_OF_NOTHING)
                limits.check_unpacked(size, len(packed))
                if declared is not None and size > declared:
                    raise ReadError(f"expected {declared:,} unpacked bytes, found more", 0, f"{codec} stream")
                if count % _PIECES_PER_RELEASE == 0:
                    release(packed)
                yield piece
        except ReadError as error:
            if tally and not isinstance(error, OverLimit):
                tally(MIB)  # the piece that was lost with the failure
            if offset and size == size_before and type(error) is ReadError:
                raise Incomplete("expected the end of the file or another stream", offset, f"{codec} file") from error
            raise
        offset = skip_zeros(packed, stream.end)
        if size == declared or offset >= len(packed):
            return


def _until_incomplete(pieces: Iterator[bytes]) -> Iterator[bytes]:
    with suppress(Incomplete):
        yield from pieces


def _collect(pieces: Iterable[bytes], expected_size: int) -> memoryview:
    """`expected_size` is 0 if not known, and otherwise `pieces` come to no more."""
    if _HUGE_PAGES_FROM <= expected_size <= _IN_MEMORY:
        room, size = _room_for(expected_size), 0
        for piece in pieces:
            room[size : size + len(piece)] = piece
            size += len(piece)
        return room[:size]
    pieces = iter(pieces)
    held = bytearray()
    if expected_size <= _IN_MEMORY:
        for piece in pieces:
            held += piece
            if len(held) > _IN_MEMORY:
                break
        else:
            return memoryview(held)
    import tempfile

    try:
        with tempfile.TemporaryFile() as spool:
            spool.write(held)
            del held
            spool.writelines(pieces)
            spool.flush()
            return _map_spool(spool.fileno()) if spool.tell() else memoryview(b"")
    except OSError as error:
        raise Unreadable(f"cannot be unpacked into the temporary folder (TMPDIR): {error.strerror}") from error


def _map_spool(descriptor: int) -> memoryview:
    try:
        return map_descriptor(descriptor)
    except OverLimit as error:
        raise OverLimit(f"{error}; {_LOWER_THE_LIMIT}") from error


def _room_for(size: int) -> memoryview:
    if size < _HUGE_PAGES_FROM:
        return memoryview(bytearray(size))
    try:
        pages = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    except OSError as error:
        raise MemoryError from error
    with suppress(OSError, AttributeError):  # faulting small pages in takes longer than a codec takes to fill them
        pages.madvise(mmap.MADV_HUGEPAGE)
    return memoryview(pages)


def _lz4_block(packed: memoryview, declared: int) -> memoryview:
    import cramjam

    if not 0 < declared <= _LZ4_BEST_RATIO * len(packed):
        raise ReadError(f"{len(packed):,} bytes cannot unpack to {declared:,}", 0, "LZ4 block")
    output = _room_for(declared)
    try:
        return output[: cramjam.lz4.decompress_block_into(packed, output, output_len=declared)]
    except cramjam.DecompressionError as error:
        raise ReadError(str(error), 0, "LZ4 block") from error
