"""A bitcode module: its functions, attributes and metadata. Function bodies are left undecoded."""

from functools import cached_property
from typing import NamedTuple

from ...binary.cursor import text_of, window
from ...errors import ReadError, Unsupported
from . import layout
from .layout import characters
from .metadata import Metadata, operand
from .stream import Abbreviation, Block, BlockReader, read_block_info

BLOCKINFO_BLOCK, PARAMATTR_BLOCK, PARAMATTR_GROUP_BLOCK, FUNCTION_BLOCK, METADATA_BLOCK = 0, 9, 10, 12, 15
_VERSION, _SECTION_NAME, _FUNCTION, _SOURCE_FILENAME = 1, 5, 8, 16
_GLOBAL_VALUES = frozenset({7, _FUNCTION, 9, 14, 15})  # variable, function, two kinds of alias, ifunc
_KERNEL_CONVENTIONS = frozenset({71, 76, 91})  # ptx_kernel, spir_kernel, amdgpu_kernel
_ENTRY, _GROUP_ENTRY, _FUNCTION_INDEX = 2, 3, 0xFFFFFFFF
_OPTIMIZE_NONE = 37
_IDENTIFICATION_STRING, _EPOCH = 1, 2


class Function(NamedTuple):
    name: str
    value: int  # its number among the module's values
    is_kernel: bool  # by its calling convention
    attributes: int
    body: Block


class Attributes(NamedTuple):
    target_cpu: str | None = None
    optnone: bool = False


class Module:
    def __init__(self, data: memoryview, use_index: bool = True) -> None:
        self.data = data
        self._use_index = use_index
        self._shared: dict[int, list[Abbreviation]] = {}
        self._blocks: dict[int, list[Block]] = {}
        self.triple = self.source_name = ""
        self.section_names: list[str] = []
        top = list(layout.top_blocks(data))
        self._top = {block.id: block for block in reversed(top)}
        if layout.MODULE_BLOCK not in self._top:
            raise ReadError("expected a module", 0, "bitcode")
        self.has_siblings = sum(block.id == layout.MODULE_BLOCK for block in top) > 1
        self.writer = self._read_identification()
        self.functions = self._read_module()

    def reader(self, block: Block) -> BlockReader:
        return BlockReader(self.data, block, self._shared)

    @property
    def metadata_bytes(self) -> int:
        return sum(block.end - block.start for block in self._blocks.get(METADATA_BLOCK, ())) // 8

    @cached_property
    def metadata(self) -> Metadata:
        metadata = Metadata()
        blocks = self._blocks.get(METADATA_BLOCK, ())
        for block in blocks:
            metadata.load(self.reader(block), self._use_index and len(blocks) == 1)
        return metadata

    @cached_property
    def attributes(self) -> dict[int, Attributes]:
        """By the number that a function record holds."""
        groups = {
            record.operands[0]: _function_attributes(record.operands[2:])
            for block in self._blocks.get(PARAMATTR_GROUP_BLOCK, ())
            for record in self.reader(block).records()
            if record.code == _GROUP_ENTRY and operand(record, 1) == _FUNCTION_INDEX
        }
        lists = (r for b in self._blocks.get(PARAMATTR_BLOCK, ()) for r in self.reader(b).records() if r.code == _ENTRY)
        return {
            number: groups[group]
            for number, entry in enumerate(lists, 1)
            for group in entry.operands
            if group in groups
        }

    def _read_identification(self) -> str | None:
        """The writer, such as `LLVM19.1.7`. LLVM raises the epoch when old readers must give up."""
        block = self._top.get(layout.IDENTIFICATION_BLOCK)
        records = {record.code: record for record in self.reader(block).records()} if block else {}
        if _EPOCH in records and (epoch := operand(records[_EPOCH], 0)):
            raise Unsupported(f"bitcode epoch {epoch} is newer than epoch 0, the last that can be read")
        return characters(records[_IDENTIFICATION_STRING]) if _IDENTIFICATION_STRING in records else None

    def _read_module(self) -> list[Function]:
        reader = self.reader(self._top[layout.MODULE_BLOCK])
        defined = []
        values = 0
        for item in reader:
            if isinstance(item, Block):
                self._blocks.setdefault(item.id, []).append(item)
                if item.id == BLOCKINFO_BLOCK:
                    self._shared = read_block_info(self.data, item)
            elif item.code in _GLOBAL_VALUES:
                if item.code == _FUNCTION and not operand(item, 4):
                    defined.append((values, item))
                values += 1
            elif item.code == layout.MODULE_CODE_TRIPLE:
                self.triple = characters(item)
            elif item.code == _SOURCE_FILENAME:
                self.source_name = characters(item)
            elif item.code == _SECTION_NAME:
                self.section_names.append(characters(item))
            elif item.code == _VERSION and operand(item, 0) != 2:
                raise Unsupported(f"bitcode module version {operand(item, 0)} is not version 2, of LLVM 5 and later")
        bodies = self._blocks.get(FUNCTION_BLOCK, [])
        if len(bodies) != len(defined):
            raise reader.error(f"expected {len(defined)} function bodies, found {len(bodies)}")
        names = self._string_table()
        if sum(operand(record, 1) for _, record in defined) > 4 * len(names):
            raise reader.error("the function names do not fit the string table")
        return [
            Function(
                text_of(window(names, operand(record, 0), operand(record, 1), "bitcode string table")) or f"@{value}",
                value,
                operand(record, 3) in _KERNEL_CONVENTIONS,
                operand(record, 6),
                body,
            )
            for (value, record), body in zip(defined, bodies, strict=True)
        ]

    def _string_table(self) -> memoryview:
        block = self._top.get(layout.STRTAB_BLOCK)
        table = next((record.blob for record in self.reader(block).records()), None) if block else None
        if table is None:
            raise ReadError("expected a string table after the module", len(self.data), "bitcode")
        return table


def _function_attributes(values: list[int]) -> Attributes:
    """Each attribute is a kind and then a key, or a key and a value; kinds 3 and 4 have NUL-terminated text."""
    found = Attributes()
    rest = iter(values)
    for kind in rest:
        if kind in (3, 4):
            key, *value = (bytes(c & 0xFF for c in iter(lambda: next(rest, 0), 0)) for _ in range(kind - 2))
            if key == b"target-cpu" and value:
                found = found._replace(target_cpu=text_of(value[0]))
        elif kind in (0, 5):
            found = found._replace(optnone=True) if next(rest, 0) == _OPTIMIZE_NONE else found
        elif kind in (1, 6):
            next(rest, 0), next(rest, 0)
        else:
            break  # ranges, which only parameters have
    return found
