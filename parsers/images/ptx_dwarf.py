"""Assembles the DWARF that PTX spells out in `.section` blocks, and finds the compile unit of each function."""

import re
from bisect import bisect
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ..context import ReadContext
from ..formats.dwarf.sections import PlainSections
from ..formats.dwarf.units import DW_TAG_subprogram
from ..formats.ptx.assembler import assemble
from ..formats.ptx.module import PtxBlock, PtxModule
from ..model import Format, Level, UnreachableReason
from ..paths import has_suffix
from .dwarf.compile_units import UnitInfo, describe_units
from .dwarf.image_dwarf import compile_unit
from .dwarf.line_reachability import reachability_of
from .fast_paths import first_dies
from .view import CompileUnit

DW_AT_decl_line = 0x3B
# LLVM and NVVM put these labels around the code of each function, and its DIE names them.
_BEGIN = b"func_begin"
_BEGIN_OR_END = re.compile(rb"func_(begin|end)(\d{1,9}+)\b")
_TABLES = ("str", "abbrev", "ranges")


class OwningUnit(NamedTuple):
    """The compile unit of a function. It is not certain if neither a DIE nor the file's name led to it."""

    unit: CompileUnit
    is_certain: bool = True
    unreachable: UnreachableReason | None = None


class PtxDwarf:
    """The DWARF of one PTX module."""

    def __init__(self, module: PtxModule, context: ReadContext) -> None:
        self._module, self._context = module, context
        self._labels: dict[bytes, int] = {}
        self._tables = {name: self._assemble(self._text_of(name), name, self._labels) for name in _TABLES}
        self._info = self._blocks("info")
        self._headers = list(self._find_in_info(b".debug_abbrev"))  # Each unit's header names it once.

    @cached_property
    def units(self) -> list[CompileUnit]:
        """The compile units. A single large one is judged by its first DIEs if they show that it is `full`."""
        block, first = self._info[0], None
        if (
            self._context.read_options.may_shortcut
            and len(self._headers) == 1
            and block.end - block.start > first_dies.PREFIX
        ):
            start = self._module.text.plain(block.start + 1, block.start + first_dies.PREFIX)
            first = first_dies.full_unit(start, self._assemble_info, self._units_in)
        return list(map(compile_unit, first or self.descriptions))

    @cached_property
    def descriptions(self) -> list[UnitInfo]:
        """The compile units with their DIEs, for which all of `.debug_info` is assembled."""
        return self._units_in(self._assemble_info(self._text_of("info")))

    def address_of(self, function: PtxBlock) -> int:
        """Return the made-up address that the function and its DIE share, or 0 if it has no label."""
        label = next(self._module.text.find(_BEGIN, function.start, function.end), None)
        return 0 if label is None else self._address_at(label)

    def unit_of(self, function: PtxBlock, file: str) -> OwningUnit | None:
        """Return the unit of a function whose first line is in `file`, or None if it has only line directives."""
        if not self._unit_by_address:
            return self._unit_by_file(list(range(len(self.units))), file)
        index = self._unit_by_address.get(self.address_of(function))
        return self._unit_by_file(self._line_tables_units, file) if index is None else OwningUnit(self.units[index])

    def _unit_by_file(self, indexes: list[int], file: str) -> OwningUnit | None:
        if not indexes:
            return None
        named = [index for index in indexes if has_suffix(file, self.units[index].source or "")]
        index = (named or indexes)[0]
        return OwningUnit(self.units[index], bool(named), self._unreachable_reasons[index])

    @cached_property
    def _unit_by_address(self) -> dict[int, int]:
        """The index of each function's unit, found without assembling.

        It is empty if the text does not show where each unit starts.
        """
        if len(self._headers) != len(self.units):
            return {}
        labels = self._find_in_info(_BEGIN)
        return {self._address_at(label): max(0, bisect(self._headers, label) - 1) for label in labels}

    @cached_property
    def _line_tables_units(self) -> list[int]:
        """The indexes of the line-tables-only units, where a function has a DIE only if a call was inlined in it."""
        below_full = (index for index, unit in enumerate(self.units) if unit.level is not Level.FULL)
        return [index for index in below_full if not _declares_functions(self.descriptions[index])]

    @cached_property
    def _unreachable_reasons(self) -> list[UnreachableReason | None]:
        return [
            None if unit.level is Level.FULL else reachability_of(self.descriptions[index], Format.PTX, True).reason
            for index, unit in enumerate(self.units)
        ]

    def _blocks(self, name: str) -> list[PtxBlock]:
        return [section for section in self._module.sections if section.name == f".debug_{name}"]

    def _text_of(self, name: str) -> bytes:
        return b"\n".join(self._module.text.plain(block.start + 1, block.end) for block in self._blocks(name))

    def _find_in_info(self, what: bytes) -> Iterator[int]:
        return (at for block in self._info for at in self._module.text.find(what, block.start, block.end))

    def _address_at(self, label: int) -> int:
        return _address(bytes(self._module.text.data[label : label + len(_BEGIN) + 10]))

    def _assemble(self, text: bytes, name: str, labels: dict[bytes, int]) -> bytearray:
        return assemble(text, labels, _address, f".debug_{name}")

    def _assemble_info(self, text: bytes) -> bytearray:
        return self._assemble(text, "info", dict(self._labels))

    def _units_in(self, info: bytearray) -> list[UnitInfo]:
        return describe_units(PlainSections({**self._tables, "info": info}), self._context)


def _address(symbol: bytes) -> int:
    """Return a made-up address that gives each function one byte. Other symbols are 0, as a section's name must be."""
    label = _BEGIN_OR_END.search(symbol)
    return 1 + int(label[2]) + (label[1] == b"end") if label else 0


def _declares_functions(description: UnitInfo) -> bool:
    unit = description.die_unit
    return any(DW_AT_decl_line in unit.attributes(kind, at) for _, kind, at in unit.dies({DW_TAG_subprogram}))
