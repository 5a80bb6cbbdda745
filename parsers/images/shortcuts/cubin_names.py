"""Tells from the first few percent of a compressed cubin that it lacks a function.

ptxas and nvlink put the section names and the symbol names first. For one lookup in libxgboost.so this takes 0.02 s,
where unpacking and outlining every cubin of the target takes 0.2 s.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from ...binary.codecs import Codec, Stream
from ...binary.cursor import bytes_of
from ...errors import ReadError
from ...formats import elf
from ...unpack.loader import Loader
from ...unpack.payload import Payload

_ELF_HEADER_SIZE = 64
_NAME_TABLE = b"\0.shstrtab\0"  # starts the section names, and is among the first of the symbol names after them
_FIRST_SYMBOL = bytes(24)
_SHARES = (16, 4)  # the names take about a fortieth of a cubin with lines, and up to a fifth of one without


def lacks(texts: Sequence[str], loader: Loader, payload: Payload) -> bool:
    """True only if no symbol's name has any of `texts` in it."""
    span = payload.source.spans[-1]
    size = span.unpacked or 0
    with suppress(ReadError):
        loader.limits.check_unpacked(size, span.size)
        heads = _lz4_heads if span.codec is Codec.LZ4 else _zstd_heads
        for head in heads(loader.load_packed(payload.source), size):
            if not head.startswith(elf.MAGIC) or not head.startswith(_NAME_TABLE, _ELF_HEADER_SIZE):
                break
            start = head.find(_NAME_TABLE, _ELF_HEADER_SIZE + 1)
            if start > 0 and (end := head.find(_FIRST_SYMBOL, start)) > 0:
                return all(head.find(bytes_of(text), 0, end) < 0 for text in texts)
    return False


def _zstd_heads(packed: memoryview, size: int) -> Iterator[bytearray]:
    head, pieces = bytearray(), iter(Stream(Codec.ZSTD, packed, piece=128 << 10))
    for share in _SHARES:
        while len(head) < size // share and (piece := next(pieces, None)):
            head += piece
        yield head


def _lz4_heads(packed: memoryview, size: int) -> Iterator[bytearray]:
    """The library has no call for a part of a block, but fills a buffer that is too small before it gives up."""
    import cramjam

    for share in _SHARES:
        head = bytearray(b"\xff") * (size // share)  # so that what stays unwritten cannot pass for the first symbol
        with suppress(cramjam.DecompressionError):
            cramjam.lz4.decompress_block_into(packed, head, output_len=len(head))
        yield head
