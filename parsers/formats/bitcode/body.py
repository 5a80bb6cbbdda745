"""Reads a function block, which holds local metadata and then instructions, each followed by its location and debug
records.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import takewhile, tee
from typing import NamedTuple, Protocol

from .. import llvm_ir as ir
from . import last_block
from .layout import CONSTANTS_BLOCK, METADATA_BLOCK
from .metadata import Metadata
from .nodes import ARG_LIST, VALUE, BitcodeNodes
from .stream import Block, BlockReader, Record, operand
from .values import CALL, FunctionType, ValueTable, absolute_value_id, callee_type_at, constant_codes, has_result

_ATTACHMENT_BLOCK, _ATTACHMENT, _DBG = 16, 11, 0
_DECLAREBLOCKS, _DEBUG_LOC_AGAIN, _DEBUG_LOC, _OPERAND_BUNDLE, _BLOCKADDR_USERS = 1, 33, 35, 55, 60
_RECORD_VALUE, _RECORD_DECLARE, _RECORD_ASSIGN, _RECORD_VALUE_SIMPLE, _RECORD_LABEL, _RECORD_DECLARE_VALUE = range(
    61, 67
)
_OF_VARIABLES = frozenset({_RECORD_VALUE, _RECORD_DECLARE, _RECORD_ASSIGN, _RECORD_VALUE_SIMPLE, _RECORD_DECLARE_VALUE})
_IGNORED = frozenset({_DECLAREBLOCKS, _OPERAND_BUNDLE, _BLOCKADDR_USERS, _RECORD_LABEL})


class FunctionDefinition(NamedTuple):
    """A defined function's name, type id and block."""

    name: str
    type: int
    block: Block


class BodyContext(Protocol):
    """The parts of `BitcodeModule` that a function body needs."""

    data: memoryview
    shortcuts: bool
    defined: dict[int, str]
    debug_intrinsic_types: set[int]

    @property
    def nodes(self) -> BitcodeNodes:
        """The module-level metadata nodes."""

    @property
    def values(self) -> ValueTable:
        """The numbering of the module-level values."""

    def reader(self, block: Block) -> BlockReader:
        """Return a reader for one of the module's blocks."""


def leading_blocks(items: Iterable[Record | Block]) -> list[Block]:
    """Return the sub-blocks that precede a function's first instruction."""
    leading = takewhile(lambda item: isinstance(item, Block) or item.code == _DECLAREBLOCKS, items)
    return [item for item in leading if isinstance(item, Block)]


class BitcodeBody:
    """An `IrBody` that is read from bitcode."""

    def __init__(self, module: BodyContext, definition: FunctionDefinition) -> None:
        self._module = module
        self._definition = definition
        self._unread: Iterator[Record | Block] = iter(module.reader(definition.block))
        self._leading = leading_blocks(self._items())
        self._own = BitcodeNodes(Metadata(self._readers(METADATA_BLOCK), module.nodes.metadata), module.defined)
        self._last_shared = module.nodes.metadata.count()

    def node(self, reference: ir.NodeReference) -> ir.Node:
        assert isinstance(reference, int)
        return (self._module.nodes if reference <= self._last_shared else self._own).node(reference)

    @cached_property
    def subprogram(self) -> int:
        module = self._module
        if old := module.nodes.old_subprograms.get(self._definition.name):
            return old
        block = (
            last_block.find_last(module.data, self._definition.block, _ATTACHMENT_BLOCK) if module.shortcuts else None
        )
        block = block or next((b for b in self._items() if isinstance(b, Block) and b.id == _ATTACHMENT_BLOCK), None)
        # The function's own attachments come first. They are pairs, and an instruction's start with its number.
        first = next(module.reader(block).records(), None) if block else None
        if first is None or first.code != _ATTACHMENT or len(first.operands) % 2:
            return 0
        return dict(zip(first.operands[::2], first.operands[1::2], strict=True)).get(_DBG, -1) + 1

    def locations(self) -> Iterator[ir.DILocation | None]:
        for record, location in self._located():
            if record.code not in _OF_VARIABLES and not self._is_debug_intrinsic(record):
                yield location

    def bindings(self) -> Iterator[ir.DebugRecord]:
        values = self._module.values
        constants = sum(len(constant_codes(block.records())) for block in self._readers(CONSTANTS_BLOCK))
        next_value = values.total + values.signatures.get(self._definition.type, FunctionType()).parameters + constants
        for record, location in self._located():
            if record.code in _OF_VARIABLES:
                yield self._of_record(record, next_value)
                continue
            # A call of llvm.dbg.label has fewer operands.
            if self._is_debug_intrinsic(record) and len(record.operands) >= 7:
                arguments = [absolute_value_id(distance, next_value) + 1 for distance in record.operands[4:]]
                variable = arguments[2 if len(arguments) == 4 else 1]  # Before LLVM 6, an offset came first.
                yield ir.DebugRecord(variable, location, any(map(self._has_value, [arguments[0], *arguments[4:5]])))
            next_value += has_result(record, values)

    def _of_record(self, record: Record, next_value: int) -> ir.DebugRecord:
        location, variable, value = (operand(record, index) for index in (0, 1, 3))
        if record.code == _RECORD_VALUE_SIMPLE:
            has_value = absolute_value_id(value, next_value) not in self._module.values.undefined
        else:
            address = operand(record, 6) if record.code == _RECORD_ASSIGN else value
            has_value = self._has_value(value + 1) or self._has_value(address + 1)
        node = self.node(location + 1)
        return ir.DebugRecord(variable + 1, node if isinstance(node, ir.DILocation) else None, has_value)

    def _has_value(self, reference: int) -> bool:
        metadata = self._own.metadata
        record = metadata.record(reference)
        parts = [metadata.record(number + 1) for number in record.operands] if record.code == ARG_LIST else [record]
        return all(part.code == VALUE and operand(part, 1) not in self._module.values.undefined for part in parts)

    def _is_debug_intrinsic(self, record: Record) -> bool:
        """Return whether the record calls a debug intrinsic.

        Only those have such a function type, so the callee need not be resolved.
        """
        types = self._module.debug_intrinsic_types
        return bool(types) and record.code == CALL and operand(record, callee_type_at(record) or 0) in types

    def _located(self) -> Iterator[tuple[Record, ir.DILocation | None]]:
        """Yield each instruction and debug record with the location that follows it, or None."""
        pending, location = None, None
        for item in self._items():
            if isinstance(item, Block):
                continue
            if item.code in (_DEBUG_LOC, _DEBUG_LOC_AGAIN):
                if item.code == _DEBUG_LOC:
                    location = ir.DILocation(*(operand(item, index) for index in range(4)))
                if pending:
                    yield pending, location
                pending = None
            elif item.code not in _IGNORED:
                if pending:
                    yield pending, None
                pending = item
        if pending:
            yield pending, None

    def _items(self) -> Iterator[Record | Block]:
        """Iterate over the block from its start. Each item is decoded once, when it is first needed."""
        self._unread, items = tee(self._unread)
        return items

    def _readers(self, block_id: int) -> list[BlockReader]:
        return [self._module.reader(block) for block in self._leading if block.id == block_id]
