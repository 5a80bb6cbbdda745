"""Turns a payload's source back into bytes."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from ..binary.buffers import ReusingAllocator, collect
from ..binary.codecs import Codec, SizeCallback, decompress, decompress_chunks, fast_zlib, zstd_at_once
from ..binary.cursor import window
from ..binary.files import open_regular, release
from ..errors import IncompleteStream, ReadError, Unreadable
from ..limits import Limits
from .kinds import Kind
from .payload import ByteSource, Span

_READ_AHEAD, _RELEASE_FROM = 128 << 10, 4 << 20


class Loader:
    """A reader of payload bytes.

    It keeps the buffers that lead to the last payload, as a depth-first walk reuses them.
    """

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.unpacked_at: Mapping[ByteSource, str] = {}  # Another loader has unpacked these sources into these files.
        self._allocator = ReusingAllocator()
        self._touched = 0  # About this many bytes of the file are resident.
        self._last_offset = -_READ_AHEAD
        self._path: str | None = None
        self._file = memoryview(b"")
        self._chain: list[tuple[Span, memoryview | ReadError]] = []

    def load(self, source: ByteSource, count_size: SizeCallback | None = None) -> memoryview:
        """Return the bytes that `source` refers to, and report the sizes of what is decompressed to the callback."""
        if source.path != self._path:
            self.close()
            self._file, self._path = open_regular(source.path), source.path
        data = self._file
        self._touch(source.spans[0] if source.spans else Span(0, len(data)))
        for index, span in enumerate(source.spans):
            if index >= len(self._chain) or self._chain[index][0] != span:
                del self._chain[index:]
                try:
                    packed = window(data, span.offset, span.size, "payload")
                    decoded = packed if span.is_slice else self._decode(packed, source.up_to(index), count_size)
                except ReadError as error:  # The error is kept, as every image in a damaged block asks for it again.
                    error.__cause__ = error.__context__ = None  # Their frames hold buffers.
                    self._chain.append((span, error.with_traceback(None)))
                else:
                    self._chain.append((span, decoded))
            outcome = self._chain[index][1]
            if isinstance(outcome, ReadError):
                raise outcome.with_traceback(None)
            data = outcome
        return data

    def load_aside(self, source: ByteSource) -> memoryview:
        """Return another part of the same file, without giving up the buffers that the walk still needs."""
        chain = self._chain.copy()
        try:
            return self.load(source)
        finally:
            self._chain = chain

    def limits_for(self, size: int) -> Limits:
        """Return the limits for decompressing `size` bytes.

        The default bound grows with the packed size, but only up to the file's size, so nesting cannot raise it.
        """
        if size <= len(self._file):
            return self.limits
        return self.limits._replace(unpacked=self.limits.unpacked_bound(len(self._file)))

    def load_packed(self, source: ByteSource) -> memoryview:
        """Return the payload as it is stored, before its last decoding."""
        *outer, last = source.spans
        return window(self.load(ByteSource(source.path, tuple(outer))), last.offset, last.size, "payload")

    @property
    def file_size(self) -> int:
        """The size of the file that the last payload came from."""
        return len(self._file)

    def compression_ratio(self, source: ByteSource) -> float:
        """Return the bytes of the file per byte of the payload, assuming that a compressed stream shrinks evenly."""
        share = 1.0
        for index, span in enumerate(source.spans):
            if span.codec:
                unpacked = span.unpacked or len(self.load(source.up_to(index)))
                share *= span.size / max(unpacked, span.size, 1)
        return share

    def release(self, always: bool = False) -> None:
        """Release the resident pages of decompressed buffers, and of the file if much was read or `always` is set."""
        if always or self._touched >= _RELEASE_FROM:
            self._touched = 0
            release(self._file)
        for span, data in self._chain:
            if span.codec and isinstance(data, memoryview):
                release(data)

    def close(self) -> None:
        """Drop the open file and all buffers."""
        self._path, self._file, self._chain = None, memoryview(b""), []

    def _touch(self, span: Span) -> None:
        """Count the bytes that reading a span makes resident. The system has read ahead to a neighbour already."""
        self._touched += span.size + min(_READ_AHEAD, abs(span.offset - self._last_offset))
        self._last_offset = span.offset

    def _decode(self, data: memoryview, source: ByteSource, count_size: SizeCallback | None) -> memoryview:
        """Apply the last span of `source` to its packed bytes."""
        span = source.spans[-1]
        if source in self.unpacked_at:
            with suppress(Unreadable):
                return open_regular(self.unpacked_at[source], is_temporary=True)
        if span.codec is Codec.LZ4:
            data = decompress(span.codec, data, span.unpacked or 0, self.limits_for(len(data)), self._allocator)
        elif span.codec:
            return self._unpacked(data, source, count_size)
        if span.shift:
            data = shifted(data, span.shift)
        if span.is_7_bit:
            data = widened(data)
        if span.lost_zeros:
            data = memoryview(bytes(data) + bytes(span.lost_zeros))
        if span.crc is not None:
            _check_crc(span.crc, crc32(data))
        return data

    def _unpacked(self, packed: memoryview, source: ByteSource, count_size: SizeCallback | None) -> memoryview:
        span = source.spans[-1]
        is_plain_zstd = span.codec is Codec.ZSTD and span.crc is None and not count_size
        declared = span.unpacked or 0
        whole = zstd_at_once(packed, declared, self.limits_for(len(packed)), self._allocator) if is_plain_zstd else None
        return whole or collect(self._pieces(packed, source, count_size), declared, self._allocator)

    def _pieces(self, packed: memoryview, source: ByteSource, count_size: SizeCallback | None) -> Iterator[bytes]:
        span, limits = source.spans[-1], self.limits_for(len(packed))
        assert span.codec is not None
        if span.codec is Codec.SQLITE:
            is_on_disk = len(source.spans) == 1 and len(packed) == len(self._file)
            pieces = Kind.SQLITE.module.as_tar(packed, source.path if is_on_disk else None, limits, count_size)
        elif span.codec is Codec.RPM:
            pieces = Kind.RPM.module.as_tar(packed, limits, count_size)
        else:
            pieces = decompress_chunks(span.codec, packed, span.unpacked, limits, count_size)
        if span.crc is not None:
            return _checked(pieces, span.crc)
        return _until_incomplete(pieces) if span.salvage else pieces


def _checked(pieces: Iterator[bytes], expected_crc: int) -> Iterator[bytes]:
    update, crc = fast_zlib().crc32, 0
    for piece in pieces:
        crc = update(piece, crc)
        yield piece
    _check_crc(expected_crc, crc)


def _check_crc(expected: int, found: int) -> None:
    if found != expected:
        raise ReadError(f"expected the checksum {expected:#010x}, found {found:#010x}", 0)


def _until_incomplete(pieces: Iterator[bytes]) -> Iterator[bytes]:
    with suppress(IncompleteStream):
        yield from pieces


def shifted(data: memoryview, bits: int) -> memoryview:
    """Return the data without its first `bits` bits, padded with zeros to the same length."""
    return memoryview((int.from_bytes(data, "little") >> bits).to_bytes(len(data), "little"))


def widened(data: memoryview) -> memoryview:
    """Return a byte for each seven bits, which is how bitcode stores a C string of ASCII characters."""
    import numpy

    bits = numpy.unpackbits(numpy.frombuffer(data, numpy.uint8), count=8 * len(data) // 7 * 7, bitorder="little")
    return memoryview(numpy.packbits(bits.reshape(-1, 7), axis=1, bitorder="little").tobytes())


def crc32(data: memoryview) -> int:
    """Return the CRC-32 of the data, releasing mapped pages along the way."""
    step, crc = 1 << 24, 0
    for start in range(0, len(data), step):
        crc = fast_zlib().crc32(data[start : start + step], crc)
        release(data)
    return crc
