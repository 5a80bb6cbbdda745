"""Decodes LZ4 and Snappy files in blocks of bounded size, because cramjam by itself decodes only whole files."""

from collections.abc import Iterator

import cramjam

from ..errors import IncompleteStream, ReadError
from ..limits import MIB
from .cursor import Cursor

_LZ4_MAGIC, _LZ4_LEGACY_MAGIC = 0x184D2204, 0x184C2102
_SKIPPABLE_MAGICS = range(0x184D2A50, 0x184D2A60)
_HAS_DICTIONARY, _HAS_CHECKSUM, _HAS_SIZE, _HAS_BLOCK_CHECKSUMS, _IS_INDEPENDENT = 0x1, 0x4, 0x8, 0x10, 0x20
_IS_STORED = 1 << 31
_LZ4_WINDOW, _LEGACY_BLOCK = 64 << 10, 8 * MIB
# This frame header allows blocks of up to 4 MB that may refer to earlier ones.
_LINKED_FRAME = bytes.fromhex("04224d18 4070df")
_SNAPPY_HEADER = b"\xff\x06\0\0sNaPpY"


class FramedStream:
    """One LZ4 or Snappy stream, with the interface of `codecs.DecompressionStream`."""

    def __init__(self, packed: memoryview, start: int, what: str) -> None:
        self._cursor = Cursor(packed, what, start)

    @property
    def end(self) -> int:
        """The offset after the bytes that have been decoded so far."""
        return self._cursor.offset

    def __iter__(self) -> Iterator[bytes]:
        cursor = self._cursor
        try:
            if cursor.data[cursor.offset : cursor.offset + len(_SNAPPY_HEADER)] == _SNAPPY_HEADER:
                yield from self._snappy()
            elif (magic := self._uint(4)) == _LZ4_MAGIC:
                yield from self._lz4()
            elif magic == _LZ4_LEGACY_MAGIC:
                yield from self._legacy_lz4()
            elif magic in _SKIPPABLE_MAGICS:
                self._take(self._uint(4))
                yield b""
            else:
                raise cursor.error("expected a frame")
        except cramjam.DecompressionError as error:
            raise cursor.error(str(error)) from error

    def _lz4(self) -> Iterator[bytes]:
        flags = self._uint(1)
        self._take(2 + (8 if flags & _HAS_SIZE else 0) + (4 if flags & _HAS_DICTIONARY else 0))
        history = b""
        while size := self._uint(4):
            block = size.to_bytes(4, "little") + self._take(size & ~_IS_STORED)
            self._take(4 if flags & _HAS_BLOCK_CHECKSUMS else 0)
            # What the block may refer to goes before it, as a stored block.
            before = (len(history) | _IS_STORED).to_bytes(4, "little") + history if history else b""
            plain = bytes(cramjam.lz4.decompress(_LINKED_FRAME + before + block + bytes(4)))
            yield plain[len(history) :]
            history = b"" if flags & _IS_INDEPENDENT else plain[-_LZ4_WINDOW:]
        self._take(4 if flags & _HAS_CHECKSUM else 0)
        yield b""

    def _legacy_lz4(self) -> Iterator[bytes]:
        """Yield the blocks of a legacy frame. It has no end mark, but only its last block is short."""
        buffer, size = memoryview(bytearray(_LEGACY_BLOCK)), _LEGACY_BLOCK
        while size == _LEGACY_BLOCK and self.end < self._cursor.end:
            size = cramjam.lz4.decompress_block_into(self._take(self._uint(4)), buffer, output_len=_LEGACY_BLOCK)
            yield bytes(buffer[:size])

    def _snappy(self) -> Iterator[bytes]:
        """Yield the chunks of a stream. It has no end mark, so it ends with the data."""
        while self.end < self._cursor.end:
            header = self._take(4)
            chunk = header + self._take(int.from_bytes(header[1:], "little"))
            yield bytes(cramjam.snappy.decompress(_SNAPPY_HEADER + chunk))

    def _take(self, size: int) -> bytes:
        try:
            return bytes(self._cursor.take(size))
        except ReadError as error:
            raise IncompleteStream("is cut short", self.end, self._cursor.what) from error

    def _uint(self, size: int) -> int:
        return int.from_bytes(self._take(size), "little")
