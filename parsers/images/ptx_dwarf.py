"""Assembles the DWARF that PTX spells as `.b8`, `.b16`, `.b32` and `.b64` lists, and reads it."""

import re
from collections.abc import Iterator
from functools import cached_property

from ..context import Context
from ..errors import ReadError
from ..formats.dwarf.sections import PlainSections
from ..formats.ptx.text import Body, Text, number
from ..model import Level, Variables
from .dwarf.description import Description, describe_units
from .dwarf.image_dwarf import compile_unit
from .dwarf.variables import count_variables
from .shortcuts import first_entries
from .view import CompileUnit

_WIDE_OR_LABEL = re.compile(rb"\.b(16|32|64)\s++([^\s,]++(?:\s*+[,+-]\s*+[^\s,]++)*+)|:")
_TERM = re.compile(rb"([+-]?)\s*+([\w$.]++)")
_DECIMAL_BYTES = {b"%d" % value: value & 0xFF for value in range(-128, 256)}


class PtxDwarf:
    def __init__(self, text: Text, sections: list[Body], functions: list[Body], context: Context) -> None:
        self._code, self._functions, self._context = text.code, functions, context
        self._labels: dict[bytes, int] = {}
        self._tables = {
            name: _assemble(_block(text.code, sections, name), self._labels, f".debug_{name}")
            for name in ("str", "abbrev")
        }
        self._info = _block(text.code, sections, "info")

    def units(self) -> list[CompileUnit]:
        first = None
        if self._context.detail.may_shortcut and len(self._info) > first_entries.PREFIX:
            first = first_entries.full_unit(self._info, self._assemble_start, self._units_in)
        return list(map(compile_unit, first or self._whole_units))

    @cached_property
    def variables(self) -> dict[str, Variables]:
        return {
            self._functions[address - 1].name: counts
            for unit in self._whole_units
            if unit.level is Level.FULL
            for address, counts in count_variables(unit.entries, unit.skeleton)
            if 0 < address <= len(self._functions)
        }

    @cached_property
    def _whole_units(self) -> list[Description]:
        # A label in a function's body stands for that function: its number is the "address".
        labels = dict(_code_labels(self._code, self._functions)) | self._labels
        return self._units_in(_assemble(self._info, labels, ".debug_info"))

    def _assemble_start(self, text: bytes) -> bytearray:
        return _assemble(text, dict(self._labels), ".debug_info")

    def _units_in(self, info: bytearray) -> list[Description]:
        return describe_units(PlainSections({**self._tables, "info": info}), self._context)


def _block(code: bytearray, sections: list[Body], name: str) -> bytes:
    return b"\n".join(code[b.start + 1 : b.end].partition(b"}")[0] for b in sections if b.name == f".debug_{name}")


def _code_labels(code: bytearray, functions: list[Body]) -> Iterator[tuple[bytes, int]]:
    for address, body in enumerate(functions, 1):
        for label in re.compile(rb"[\w$]{0,8}func_begin\d++(?=:)").findall(code, body.start, body.end):
            yield label, address


def _assemble(block: bytes, symbols: dict[bytes, int], what: str) -> bytearray:
    """Labels of this section and earlier ones have their offset. Any other symbol is 0, as section names should be."""
    data = bytearray()
    position = 0
    pending = []  # a length can be the difference of labels that come later
    for found in _WIDE_OR_LABEL.finditer(block):
        words = block[position : found.start()].replace(b",", b" ").replace(b".b8", b" ").split()
        position = found.end()
        if found[1] is None:
            if not words:
                raise ReadError("expected a label before the colon", found.start(), f"PTX {what}")
            data += _bytes_of(words[:-1])
            symbols[words[-1]] = len(data)
            continue
        data += _bytes_of(words)
        size = int(found[1]) // 8
        for expression in found[2].split(b","):
            if expression.isdigit():
                data += _stored(number(expression), size)
            else:
                pending.append((len(data), size, expression))
                data += bytes(size)
    data += _bytes_of(block[position:].replace(b",", b" ").replace(b".b8", b" ").split())
    for offset, size, expression in pending:
        data[offset : offset + size] = _stored(_evaluate(expression, symbols), size)
    return data


def _stored(value: int, size: int) -> bytes:
    return (value % (1 << 8 * size)).to_bytes(size, "little")


def _bytes_of(words: list[bytes]) -> bytes:
    try:
        return bytes(map(_DECIMAL_BYTES.__getitem__, words))
    except KeyError:
        return bytes(number(word) & 0xFF for word in words)


def _evaluate(expression: bytes, symbols: dict[bytes, int]) -> int:
    terms = _TERM.findall(expression)
    return sum((number(t) if t[:1].isdigit() else symbols.get(t, 0)) * (-1 if s == b"-" else 1) for s, t in terms)
