"""The start of a compressed cubin, unpacked only as far as it is searched."""

from collections.abc import Iterator
from contextlib import suppress

import stringzilla

from ...binary.codecs import Codec, Stream
from ...errors import ReadError
from ...formats import elf
from ...unpack.loader import Loader
from ...unpack.payload import Payload

ELF_HEADER_SIZE = 64
NAME_TABLE = b"\0.shstrtab\0"  # starts the section names, and is among the first of the symbol names after them
_PIECE = 128 << 10
_LONGEST = 64 << 20
_LZ4_SHARES = (16, 4)  # the names take about a fortieth of a cubin with lines, and often a fifth of one without
_UNWRITTEN, _LZ4_OVERRUN = b"\xaa", 64  # the decoder copies in wide steps, and may write past what it has decoded


class Head:
    """Raises `ReadError` where the section names do not come first, or a search would go too far."""

    def __init__(self, loader: Loader, payload: Payload) -> None:
        span = payload.source.spans[-1]
        self.whole_size = span.unpacked or 0
        loader.limits.check_unpacked(self.whole_size, span.size)
        packed = loader.load_packed(payload.source)
        self._pieces: Iterator[bytes | bytearray] = (
            _lz4_pieces(packed, self.whole_size)
            if span.codec is Codec.LZ4
            else iter(Stream(Codec.ZSTD, packed, piece=_PIECE))
        )
        self.data = bytearray()
        self.grow_to(ELF_HEADER_SIZE + len(NAME_TABLE))
        if not self.data.startswith(elf.MAGIC) or not self.data.startswith(NAME_TABLE, ELF_HEADER_SIZE):
            raise ReadError("expected the section names first", ELF_HEADER_SIZE)

    def grow_to(self, size: int) -> None:
        while len(self.data) < size:
            piece = next(self._pieces, None) if size <= _LONGEST else None
            if piece is None:
                raise ReadError("expected the tables near the start", len(self.data))
            self.data += piece

    def find(self, needle: bytes, start: int) -> int:
        while (found := int(stringzilla.find(self.data, needle, start))) < 0:
            start = max(start, len(self.data) - len(needle))
            self.grow_to(len(self.data) + 1)
        return found


def _lz4_pieces(packed: memoryview, size: int) -> Iterator[bytearray]:
    """The library has no call for a part of a block, but fills a buffer that is too small before it gives up."""
    import cramjam

    done = 0
    for share in _LZ4_SHARES:
        room = bytearray(_UNWRITTEN) * min(size // share, _LONGEST)
        with suppress(cramjam.DecompressionError):
            cramjam.lz4.decompress_block_into(packed, room, output_len=len(room))
        end = max(done, len(room.rstrip(_UNWRITTEN)) - _LZ4_OVERRUN)
        yield room[done:end]
        done = end
