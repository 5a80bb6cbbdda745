"""Looks up metadata records by id. Ids count strings and nodes from 0, and a function's ids continue the module's."""

from collections.abc import Iterator
from itertools import accumulate, islice, pairwise

from ...binary.cursor import text_of
from . import metadata_index
from .layout import characters
from .stream import BitReader, BlockReader, Record, operand

_STRING_OLD, _NAME, _KIND, _NAMED_NODE = 1, 4, 6, 10
_STRINGS, _GLOBAL_DECL_ATTACHMENT, _INDEX_OFFSET = 35, 36, 38
_WITHOUT_ID = frozenset({_KIND, _GLOBAL_DECL_ATTACHMENT, _INDEX_OFFSET, metadata_index.INDEX})
_NOTHING = Record(0, [])

# An item is a string, a node, or the position of a node that has not been decoded yet.
_Item = memoryview | Record | int


class Metadata:
    """The metadata of a module or function, decoded only as far as the highest id that is asked for."""

    def __init__(self, blocks: list[BlockReader], outer: "Metadata | None" = None, use_index: bool = False) -> None:
        self._outer = outer
        self._first: int = outer.count() if outer else 0
        self._items: list[_Item] = []
        self._named: dict[str, list[int]] = {}
        self._indexed = blocks[0] if use_index and len(blocks) == 1 else None
        self._unread = (item for block in blocks for item in self._read(block))

    def count(self) -> int:
        """Return the number of ids in use, including those of the enclosing module."""
        self._items.extend(self._unread)
        return self._first + len(self._items)

    def named(self) -> dict[str, list[int]]:
        """Return the references that each named metadata node lists."""
        self._items.extend(self._unread)
        return self._named

    def record(self, reference: int) -> Record:
        """Return the node that an operand refers to, or an empty record.

        An operand holds the id plus one, or 0 for none.
        """
        item = self.item(reference)
        return item if isinstance(item, Record) else _NOTHING

    def string(self, reference: int) -> str:
        """Return the string that an operand refers to, or an empty string."""
        item = self.item(reference)
        return text_of(item) if isinstance(item, memoryview) else ""

    def item(self, reference: int) -> memoryview | Record | None:
        """Return the string or node that an operand refers to, or None."""
        index = reference - 1 - self._first
        if index < 0:
            return self._outer.item(reference) if self._outer else None
        if index >= len(self._items):
            self._items.extend(islice(self._unread, min(index + 1 - len(self._items), 1 << 32)))
        item = self._items[index] if index < len(self._items) else None
        if isinstance(item, int):
            assert self._indexed is not None
            self.count()  # This finishes the sequential read before the reader is moved.
            self._indexed.position = item
            item = self._items[index] = next(self._indexed.records(), _NOTHING)
        return item

    def _read(self, reader: BlockReader) -> Iterator[_Item]:
        name = ""
        for record in reader.records():
            if record.code == _STRINGS:
                yield from _strings(record, reader)
            elif record.code == _INDEX_OFFSET and self._indexed:
                yield from metadata_index.node_positions(reader, record) or ()
            elif record.code == _STRING_OLD:
                yield memoryview(bytes(value & 0xFF for value in record.operands))
            elif record.code == _NAME:
                name = characters(record)
            elif record.code == _NAMED_NODE:
                self._named[name] = [number + 1 for number in record.operands]
            elif record.code not in _WITHOUT_ID:
                yield record


def _strings(record: Record, reader: BlockReader) -> list[memoryview]:
    count, offset, blob = operand(record, 0), operand(record, 1), record.blob
    if blob is None or offset > len(blob) or 6 * count > 8 * offset:
        raise reader.error("expected the lengths of the metadata strings")
    ends = accumulate(BitReader(blob[:offset]).vbr6_list(count), initial=offset)
    return [blob[start:end] for start, end in pairwise(ends)]
