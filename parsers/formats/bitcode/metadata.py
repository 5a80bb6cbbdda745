"""Metadata nodes by id. Ids count strings and nodes from 0, and a function's own ids continue the module's."""

from collections.abc import Iterator
from itertools import accumulate, pairwise

from ...binary.cursor import text_of
from .stream import Bits, BlockReader, Record

STRING_OLD, VALUE, NAME, KIND, NAMED_NODE = 1, 2, 4, 6, 10
COMPILE_UNIT, SUBPROGRAM, LEXICAL_BLOCK, LEXICAL_BLOCK_FILE = 20, 21, 22, 23
STRINGS, GLOBAL_DECL_ATTACHMENT, INDEX_OFFSET, INDEX = 35, 36, 38, 39
_WITHOUT_ID = frozenset({KIND, GLOBAL_DECL_ATTACHMENT, INDEX_OFFSET, INDEX})
_NOTHING = Record(0, [])


class Metadata:
    def __init__(self, outer: "Metadata | None" = None) -> None:
        self._outer = outer
        self._first: int = outer.count if outer else 0
        # A string, a node, or the position of a node that has not been decoded yet.
        self._items: list[memoryview | Record | int] = []
        self._reader: BlockReader | None = None
        self.named: dict[str, list[int]] = {}

    @property
    def count(self) -> int:
        return self._first + len(self._items)

    def load(self, reader: BlockReader, use_index: bool = False) -> None:
        name = ""
        for record in reader.records():
            if record.code == STRINGS:
                self._items.extend(_strings(record, reader))
            elif record.code == INDEX_OFFSET and use_index:
                from .metadata_index import node_positions

                self._items.extend(node_positions(reader, record) or ())
                self._reader = reader
            elif record.code in (NAME, STRING_OLD):
                text = bytes(value & 0xFF for value in record.operands)
                name = text_of(text)
                if record.code == STRING_OLD:
                    self._items.append(memoryview(text))
            elif record.code == NAMED_NODE:
                self.named[name] = record.operands
            elif record.code not in _WITHOUT_ID:
                self._items.append(record)

    def node(self, reference: int) -> Record:
        """The node that an operand refers to. Operands hold the id plus one, and 0 for none."""
        item = self._item(reference - 1)
        return item if isinstance(item, Record) else _NOTHING

    def string(self, reference: int) -> str:
        item = self._item(reference - 1)
        return text_of(item) if isinstance(item, memoryview) else ""

    def _item(self, number: int) -> memoryview | Record | None:
        if number < self._first:
            return self._outer._item(number) if self._outer else None
        index = number - self._first
        item = self._items[index] if index < len(self._items) else None
        if isinstance(item, int):
            assert self._reader is not None
            self._reader.position = item
            item = self._items[index] = next(self._reader.records(), _NOTHING)
        return item


def operand(record: Record, index: int) -> int:
    """0 for an operand that an older writer did not have yet."""
    return record.operands[index] if index < len(record.operands) else 0


def _strings(record: Record, reader: BlockReader) -> Iterator[memoryview]:
    count, offset, blob = operand(record, 0), operand(record, 1), record.blob
    if blob is None or offset > len(blob) or 6 * count > 8 * offset:
        raise reader.error("expected the lengths of the metadata strings")
    ends = list(accumulate(Bits(blob[:offset]).vbr6_list(count), initial=offset))
    return (blob[start:end] for start, end in pairwise(ends))
