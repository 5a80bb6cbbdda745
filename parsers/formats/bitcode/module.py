"""Reads the functions, attributes and metadata of a bitcode module. Function bodies are decoded only on request."""

from collections.abc import Iterator
from functools import cached_property

from ...binary.cursor import text_of, window
from ...errors import ReadError, Unsupported
from .. import llvm_ir as ir
from . import layout
from .attributes import FunctionAttributes, read_attributes
from .body import BitcodeBody, FunctionDefinition, leading_blocks
from .layout import CONSTANTS_BLOCK, METADATA_BLOCK, characters
from .metadata import Metadata
from .nodes import BitcodeNodes
from .stream import AbbreviationOperands, Block, BlockReader, Record, operand, read_block_info
from .values import ValueTable, read_values

_BLOCKINFO_BLOCK, _PARAMATTR_BLOCK, _PARAMATTR_GROUP_BLOCK, _FUNCTION_BLOCK = 0, 9, 10, 12
_VALUE_SYMTAB_BLOCK, _TYPE_BLOCK = 14, 17
_VERSION, _SECTION_NAME, _VARIABLE, _FUNCTION, _SOURCE_FILENAME = 1, 5, 7, 8, 16
_GLOBAL_VALUES = frozenset({_VARIABLE, _FUNCTION, 9, 14, 15})  # 9 and 14 are aliases, and 15 is an ifunc.
_KERNEL_CONVENTIONS = frozenset({71, 76, 91})  # These are ptx_kernel, spir_kernel and amdgpu_kernel.
_IDENTIFICATION_STRING, _EPOCH = 1, 2
_WITH_STRING_TABLE = 2  # This is the module version from LLVM 5 on.
# These index a function record's operands, after the two that locate its name.
_TYPE, _CONVENTION, _IS_DECLARATION, _ATTRIBUTES = 0, 1, 2, 4
_INITIALIZER, _SECTION = 2, 5  # These index a variable record's operands. Both values count from 1.
_STRING_CONSTANTS = (8, 9)  # The second kind has a final zero, which is not stored.
_NAME_STARTS = {1: 1, 3: 2}  # This is the operand at which the name starts in VST_ENTRY and VST_FNENTRY.


class BitcodeModule:
    """An `IrModule` that is read from bitcode."""

    def __init__(self, data: memoryview, shortcuts: bool = True) -> None:
        self.data = data
        self.shortcuts = shortcuts
        self.triple = self.source_name = ""
        self.debug_intrinsic_types: set[int] = set()
        self.defined: dict[int, str] = {}  # This maps the value id of each defined function to its name.
        self._shared: dict[int, list[AbbreviationOperands]] = {}
        self._blocks: dict[int, list[Block]] = {}
        self._section_names: list[str] = []
        self._variables: list[Record] = []
        self._version = self._globals = 0
        top = list(layout.top_blocks(data))
        self._top = {block.id: block for block in reversed(top)}
        if layout.MODULE_BLOCK not in self._top:
            raise ReadError("expected a module", 0, "bitcode")
        self.has_siblings = sum(block.id == layout.MODULE_BLOCK for block in top) > 1
        self.producer = self._read_identification()
        self._definitions = self._read_definitions(self._read_module())

    @cached_property
    def functions(self) -> list[ir.IrFunction]:
        attributes = read_attributes(self._records(_PARAMATTR_GROUP_BLOCK), self._records(_PARAMATTR_BLOCK))
        return [
            ir.IrFunction(
                definition.name,
                operand(record, _CONVENTION) in _KERNEL_CONVENTIONS,
                *attributes.get(operand(record, _ATTRIBUTES), FunctionAttributes()),
            )
            for definition, record in self._definitions
        ]

    @cached_property
    def nodes(self) -> BitcodeNodes:
        """The module-level metadata nodes."""
        readers = [self.reader(block) for block in self._blocks.get(METADATA_BLOCK, ())]
        return BitcodeNodes(Metadata(readers, use_index=self.shortcuts), self.defined)

    @cached_property
    def values(self) -> ValueTable:
        """The numbering of the module-level values."""
        return read_values(self._globals, self._records(_TYPE_BLOCK), self._records(CONSTANTS_BLOCK))

    @property
    def data_sections(self) -> list[str]:
        """The sections in which the module defines a variable. A declaration that names one puts nothing there."""
        skip = 2 if self._version == _WITH_STRING_TABLE else 0
        used = {operand(record, skip + _SECTION) for record in self._variables if operand(record, skip + _INITIALIZER)}
        return [name for number, name in enumerate(self._section_names, 1) if number in used]

    @property
    def named(self) -> dict[str, list[int]]:
        return self.nodes.metadata.named()

    @property
    def metadata_bytes(self) -> int:
        """The size of all metadata blocks, including those inside functions, which hold what only one function uses."""
        own = (block for definition, _ in self._definitions for block in leading_blocks(self.reader(definition.block)))
        blocks = (*self._blocks.get(METADATA_BLOCK, ()), *own)
        return sum(block.end - block.start for block in blocks if block.id == METADATA_BLOCK) // 8

    def node(self, reference: ir.NodeReference) -> ir.Node:
        return self.nodes.node(reference)

    def body(self, index: int) -> ir.IrBody:
        return BitcodeBody(self, self._definitions[index][0])

    def strings(self) -> Iterator[str]:
        constants = self._records(CONSTANTS_BLOCK)
        return (characters(record).rstrip("\0") for record in constants if record.code in _STRING_CONSTANTS)

    def reader(self, block: Block) -> BlockReader:
        """Return a reader for one of the module's blocks."""
        return BlockReader(self.data, block, self._shared)

    def _records(self, block_id: int) -> Iterator[Record]:
        return (record for block in self._blocks.get(block_id, ()) for record in self.reader(block).records())

    def _read_identification(self) -> str | None:
        """Return the producer, such as `LLVM19.1.7`.

        A newer epoch is rejected, as LLVM raises it when old readers must give up.
        """
        block = self._top.get(layout.IDENTIFICATION_BLOCK)
        records = {record.code: record for record in self.reader(block).records()} if block else {}
        if _EPOCH in records and (epoch := operand(records[_EPOCH], 0)):
            raise Unsupported(f"bitcode epoch {epoch} is newer than epoch 0, the last that can be read")
        return characters(records[_IDENTIFICATION_STRING]) if _IDENTIFICATION_STRING in records else None

    def _read_module(self) -> dict[int, Record]:
        """Read the module block, and return the function records by value id."""
        functions = {}
        for item in self.reader(self._top[layout.MODULE_BLOCK]):
            if isinstance(item, Block):
                self._blocks.setdefault(item.id, []).append(item)
                if item.id == _BLOCKINFO_BLOCK:
                    self._shared = read_block_info(self.data, item)
            # In LLVM 3.8, the code of an ifunc marks a record that holds only a count.
            elif item.code in _GLOBAL_VALUES and len(item.operands) > 1:
                if item.code == _FUNCTION:
                    functions[self._globals] = item
                elif item.code == _VARIABLE:
                    self._variables.append(item)
                self._globals += 1
            elif item.code == layout.MODULE_CODE_TRIPLE:
                self.triple = characters(item)
            elif item.code == _SOURCE_FILENAME:
                self.source_name = characters(item)
            elif item.code == _SECTION_NAME:
                self._section_names.append(characters(item))
            elif item.code == _VERSION:
                self._version = operand(item, 0)
                if self._version > _WITH_STRING_TABLE:
                    raise Unsupported(
                        f"bitcode module version {self._version} is newer than 2, the last that can be read"
                    )
        return functions

    def _read_definitions(self, functions: dict[int, Record]) -> list[tuple[FunctionDefinition, Record]]:
        if self._version == _WITH_STRING_TABLE:
            names = self._names_in_string_table(functions)
            functions = {value: Record(record.code, record.operands[2:]) for value, record in functions.items()}
        else:
            entries = (record for record in self._records(_VALUE_SYMTAB_BLOCK) if record.code in _NAME_STARTS)
            names = {operand(record, 0): characters(record, _NAME_STARTS[record.code]) for record in entries}
        for value, record in functions.items():
            if not operand(record, _IS_DECLARATION):
                self.defined[value] = ir.symbol_name(names.get(value, "")) or f"@{value}"
            elif names.get(value, "").startswith("llvm.dbg."):
                self.debug_intrinsic_types.add(operand(record, _TYPE))
        bodies = self._blocks.get(_FUNCTION_BLOCK, [])
        if len(bodies) != len(self.defined):
            raise ReadError(f"expected {len(self.defined)} function bodies, found {len(bodies)}", part="bitcode")
        return [
            (FunctionDefinition(name, operand(functions[value], _TYPE), body), functions[value])
            for (value, name), body in zip(self.defined.items(), bodies, strict=True)
        ]

    def _names_in_string_table(self, functions: dict[int, Record]) -> dict[int, str]:
        block = self._top.get(layout.STRTAB_BLOCK)
        table = next((record.blob for record in self.reader(block).records()), None) if block else None
        if table is None:
            raise ReadError("expected a string table after the module", len(self.data), "bitcode")
        if sum(operand(record, 1) for record in functions.values()) > 4 * len(table):
            raise ReadError("the function names do not fit the string table", part="bitcode")
        return {
            value: text_of(window(table, operand(record, 0), operand(record, 1), "bitcode string table"))
            for value, record in functions.items()
        }
