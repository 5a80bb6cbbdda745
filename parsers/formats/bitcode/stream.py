"""Reads the blocks, abbreviations and records of the LLVM bitstream. Positions count in bits."""

from collections.abc import Iterator
from typing import NamedTuple

from ...errors import ReadError

END_BLOCK, ENTER_SUBBLOCK, DEFINE_ABBREV, UNABBREV_RECORD = range(4)
_LITERAL, _FIXED, _VBR, _ARRAY, _CHAR6, _BLOB = range(6)
_CHAR6_SET = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"
_BLOCKINFO_SETBID = 1
_WINDOW_BYTES = 64
# Literals take no bits, so an abbreviation with more operands could make huge records from little input.
_MOST_OPERANDS = 64

AbbreviationOperands = tuple[tuple[int, int], ...]  # Each operand has a kind, and a width or a value.


class Block(NamedTuple):
    """A block's id and the bit range of its content."""

    id: int
    width: int  # This is the width of the abbreviation ids inside the block.
    start: int
    end: int


class Record(NamedTuple):
    """A decoded record."""

    code: int
    operands: list[int]
    blob: memoryview | None = None


def operand(record: Record, index: int) -> int:
    """Return the operand at `index`, or 0 if the record is from an older writer that did not have it yet."""
    return record.operands[index] if index < len(record.operands) else 0


class BitReader:
    """A position in a bitstream that advances with each read."""

    def __init__(self, data: memoryview, position: int = 0, end: int | None = None) -> None:
        self.data = data
        self.position = position
        self.end = 8 * len(data) if end is None else end

    def error(self, reason: str) -> ReadError:
        """Return a `ReadError` at the current position."""
        return ReadError(reason, min(self.position, self.end) // 8, "bitcode")

    def fixed(self, width: int) -> int:
        """Read an unsigned integer of `width` bits."""
        position = self.position
        self.position += width
        if self.position > self.end:
            raise self.error("expected more bits before the end of the block")
        start = position >> 3
        return int.from_bytes(self.data[start : start + 9], "little") >> (position & 7) & ((1 << width) - 1)

    def vbr(self, width: int) -> int:
        """Read a variable-width integer whose chunks have `width` bits."""
        more = 1 << (width - 1)
        value = self.fixed(width)
        if value < more:
            return value
        value -= more
        for shift in range(width - 1, 70, width - 1):
            chunk = self.fixed(width)
            value |= (chunk & (more - 1)) << shift
            if chunk < more:
                return value
        raise self.error("expected the end of a number")

    def count(self, bits_each: int) -> int:
        """Read an element count, and check that so many elements of `bits_each` bits fit in the block."""
        count = self.vbr(6)
        if count * bits_each > self.end - self.position:
            raise self.error(f"expected a count that fits its block, found {count:,}")
        return count

    def vbr6_list(self, count: int) -> list[int]:
        """Read `count` VBR6 integers.

        They make up most of a module, so they are cut from a window of bits to save a call for each.
        """
        values: list[int] = []
        value = shift = 0
        position = self.position
        while count:
            start = position >> 3
            window = int.from_bytes(self.data[start : start + _WINDOW_BYTES], "little") >> (position & 7)
            if position > self.end or shift > 70:
                raise self.error("expected the end of a number")
            for _ in range(8 * (_WINDOW_BYTES - 1) // 6):
                chunk = window & 63
                window >>= 6
                position += 6
                if chunk < 32:
                    values.append(value | chunk << shift)
                    value = shift = 0
                    count -= 1
                    if not count:
                        break
                else:
                    value |= (chunk - 32) << shift
                    shift += 5
        self.position = position
        return values

    def align(self) -> None:
        """Advance to the next multiple of 32 bits."""
        self.position += -self.position % 32

    def block(self) -> Block:
        """Read the header after ENTER_SUBBLOCK, step over the block, and return it."""
        block_id, width = self.vbr(8), self.vbr(4)
        self.align()
        size = 32 * self.fixed(32)
        if self.position + size > self.end:
            raise self.error(f"expected a block of {size // 8:,} bytes, found {(self.end - self.position) // 8:,}")
        if not 2 <= width <= 32:
            raise self.error(f"expected an id width of 2 to 32 bits, found {width}")
        self.position += size
        return Block(block_id, width, self.position - size, self.position)


class BlockReader(BitReader):
    """An iterable over a block's records and its sub-blocks, which are left unread."""

    def __init__(self, data: memoryview, block: Block, shared: dict[int, list[AbbreviationOperands]]) -> None:
        super().__init__(data, block.start, block.end)
        self._width = block.width
        self.abbreviations = list(shared.get(block.id, ()))

    def __iter__(self) -> Iterator[Record | Block]:
        while (item := self.fixed(self._width)) != END_BLOCK:
            if item == UNABBREV_RECORD:
                yield Record(self.vbr(6), self.vbr6_list(self.count(6)))
            elif item == ENTER_SUBBLOCK:
                yield self.block()
            elif item == DEFINE_ABBREV:
                self.abbreviations.append(self._abbreviation())
            elif item - 4 < len(self.abbreviations):
                yield self._record(self.abbreviations[item - 4])
            else:
                raise self.error(f"expected a defined abbreviation, found number {item}")
        if self.end - self.position >= 32:
            raise self.error("the block ends before its stated length")

    def records(self) -> Iterator[Record]:
        """Yield the records from the current position on, skipping sub-blocks."""
        return (item for item in self if isinstance(item, Record))

    def _abbreviation(self) -> AbbreviationOperands:
        operands = []
        if (count := self.vbr(5)) > _MOST_OPERANDS:
            raise self.error(f"expected an abbreviation of at most {_MOST_OPERANDS} operands, found {count:,}")
        for _ in range(count):
            if self.fixed(1):
                operands.append((_LITERAL, self.vbr(8)))
                continue
            kind = self.fixed(3)
            width = self.vbr(5) if kind in (_FIXED, _VBR) else 6
            if not _FIXED <= kind <= _BLOB or width > 64 or (kind, width) == (_VBR, 1):
                raise self.error(f"expected an operand encoding, found kind {kind} of width {width}")
            operands.append((kind, width) if width else (_LITERAL, 0))
        kinds = [kind for kind, _ in operands]
        if not kinds or kinds[0] in (_ARRAY, _BLOB) or _ARRAY in (*kinds[:-2], kinds[-1]) or _BLOB in kinds[:-1]:
            raise self.error("expected an array or a blob only at the end of an abbreviation")
        if _ARRAY in kinds and kinds[-1] in (_LITERAL, _BLOB):
            raise self.error("expected an encoding for the elements of an array")
        return tuple(operands)

    def _record(self, abbreviation: AbbreviationOperands) -> Record:
        values, blob = [], None
        for kind, width in abbreviation:
            if kind == _ARRAY:
                values += self._array(*abbreviation[-1])
                break
            if kind == _BLOB:
                size = self.count(8)
                self.align()
                blob = self.data[self.position // 8 : self.position // 8 + size]
                self.position += 8 * size
                self.align()
            else:
                values.append(self._scalar(kind, width))
        return Record(values[0], values[1:], blob)

    def _array(self, kind: int, width: int) -> list[int]:
        count = self.count(width)
        return (
            self.vbr6_list(count) if (kind, width) == (_VBR, 6) else [self._scalar(kind, width) for _ in range(count)]
        )

    def _scalar(self, kind: int, width: int) -> int:
        if kind == _FIXED:
            return self.fixed(width)
        if kind == _VBR:
            return self.vbr(width)
        return width if kind == _LITERAL else _CHAR6_SET[self.fixed(6)]


def read_block_info(data: memoryview, block: Block) -> dict[int, list[AbbreviationOperands]]:
    """Return the abbreviations that a BLOCKINFO block defines, by block id.

    Each SETBID record names the block for the abbreviations that follow it.
    """
    reader = BlockReader(data, block, {})
    marks = [
        (r.operands[0], len(reader.abbreviations))
        for r in reader.records()
        if r.code == _BLOCKINFO_SETBID and r.operands
    ]
    shared: dict[int, list[AbbreviationOperands]] = {}
    for (block_id, start), (_, end) in zip(marks, [*marks[1:], (0, len(reader.abbreviations))], strict=False):
        shared.setdefault(block_id, []).extend(reader.abbreviations[start:end])
    return shared
