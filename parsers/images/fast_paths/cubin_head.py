"""Decompresses a zstd-compressed cubin only as far as it is searched."""

import stringzilla

from ...binary.codecs import Codec, DecompressionStream
from ...errors import ReadError
from ...formats import elf
from ...unpack.loader import Loader
from ...unpack.payload import Payload

ELF_HEADER_SIZE = 64
NAME_TABLE = b"\0.shstrtab\0"  # This starts the section names, and recurs early in the symbol names after them.
_PIECE = 128 << 10
_LONGEST = 64 << 20


class CubinHead:
    """The start of a cubin. It raises `ReadError` if the section names are not first, or a search goes too far."""

    def __init__(self, loader: Loader, payload: Payload) -> None:
        span = payload.source.spans[-1]
        self.whole_size = span.unpacked or 0
        loader.limits.check_unpacked(self.whole_size, span.size)
        packed = loader.load_packed(payload.source)
        self._pieces = iter(DecompressionStream(Codec.ZSTD, packed, piece=_PIECE))
        self.data = bytearray()
        self.grow_to(ELF_HEADER_SIZE + len(NAME_TABLE))
        if not self.data.startswith(elf.MAGIC) or not self.data.startswith(NAME_TABLE, ELF_HEADER_SIZE):
            raise ReadError("expected the section names first", ELF_HEADER_SIZE)

    def grow_to(self, size: int) -> None:
        """Decompress until `data` has at least `size` bytes."""
        while len(self.data) < size:
            piece = next(self._pieces, None) if size <= _LONGEST else None
            if piece is None:
                raise ReadError("expected the tables near the start", len(self.data))
            self.data += piece

    def find(self, needle: bytes, start: int) -> int:
        """Return the offset of `needle` at or after `start`, decompressing more as needed."""
        while (found := int(stringzilla.find(self.data, needle, start))) < 0:
            start = max(start, len(self.data) - len(needle))
            self.grow_to(len(self.data) + 1)
        return found
