"""Reads the top level of a bitcode file: its blocks, its size and its triple."""

from collections.abc import Iterator
from contextlib import suppress

from ...binary.cursor import text_of
from ...errors import ReadError
from ..signatures import BITCODE_MAGIC
from .stream import ENTER_SUBBLOCK, BitReader, Block, BlockReader, Record

MODULE_BLOCK, CONSTANTS_BLOCK, IDENTIFICATION_BLOCK, METADATA_BLOCK, STRTAB_BLOCK = 8, 11, 13, 15, 23
MODULE_CODE_TRIPLE = 2
_SYMTAB_BLOCK = 25


def top_blocks(data: memoryview, offset: int = 0) -> Iterator[Block]:
    """Yield the top-level blocks of the file at `offset`, up to the end, padding, or the magic of the next file."""
    if data[offset : offset + 4] != BITCODE_MAGIC:
        raise ReadError(f"expected the bitcode magic, found {bytes(data[offset : offset + 4]).hex(' ')}", offset)
    bits = BitReader(data[offset:], 32)
    while _starts_a_block(data[offset + bits.position // 8 :][:4]) and bits.fixed(2) == ENTER_SUBBLOCK:
        yield bits.block()


def _starts_a_block(word: memoryview) -> bool:
    """Return whether the word is truncated, or holds a block id and a width padded with zeros.

    The first two bits alone prove nothing, as other files can start with the same ones.
    """
    return 0 < len(word) < 4 or 1 << 10 <= int.from_bytes(word, "little") < 1 << 14


def file_extent(data: memoryview, offset: int) -> int:
    """Return the size of the bitcode file at `offset`, or raise a `ReadError` if it has no module."""
    blocks = list(top_blocks(data, offset))
    if not any(block.id == MODULE_BLOCK for block in blocks):
        raise ReadError("expected a module", offset, "bitcode")
    return blocks[-1].end // 8


def embedded_size(data: memoryview) -> int | None:
    """Return the size of the file at the start of `data`, whatever follows it, or None if it has no whole module."""
    size = None
    with suppress(ReadError):
        for block in top_blocks(data):
            if block.id == MODULE_BLOCK or (size and block.id in (STRTAB_BLOCK, _SYMTAB_BLOCK)):
                size = block.end // 8
            elif block.id not in (IDENTIFICATION_BLOCK, 0):  # Old writers put the block info, number 0, first.
                break
    return size


def triple_of(data: memoryview) -> str:
    """Return the module's target triple, or an empty string if it has none."""
    module = next(block for block in top_blocks(data) if block.id == MODULE_BLOCK)
    records = BlockReader(data, module, {}).records()
    return next((characters(record) for record in records if record.code == MODULE_CODE_TRIPLE), "")


def characters(record: Record, start: int = 0) -> str:
    """Return the record's operands from `start` on as text."""
    return text_of(bytes(value & 0xFF for value in record.operands[start:]))
