"""Assembles the DWARF that PTX spells as `.b8`, `.b16`, `.b32` and `.b64` lists, and reads it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..context import Context
from ..errors import ReadError
from ..formats.dwarf.sections import PlainSections
from ..formats.dwarf.units import read_units
from ..formats.ptx.text import Body, Text, number
from ..model import Level, Variables
from ..provenance import Recorded
from .dwarf.description import Description, describe
from .dwarf.variables import count_variables
from .shortcuts import first_entries

_WIDE_OR_LABEL = re.compile(rb"\.b(16|32|64)\s++([^\s,]++(?:\s*+[,+-]\s*+[^\s,]++)*+)|:")
_TERM = re.compile(rb"([+-]?)\s*+([\w$.]++)")
_DECIMAL_BYTES = {b"%d" % value: value & 0xFF for value in range(-128, 256)}


class PtxDwarf(NamedTuple):
    level: Level
    source: str | None
    folder: str | None
    producer: str | None
    recorded: Recorded | None
    variables: dict[str, Variables]


def read_sections(text: Text, sections: list[Body], functions: list[Body], context: Context) -> PtxDwarf | None:
    code = text.code
    # A label in a function's body stands for that function: its number is the "address".
    symbols = dict(_code_labels(code, functions)) if context.detail.deep else {}
    contents = {name: _assemble(_block(code, sections, name), symbols, f".debug_{name}") for name in ("str", "abbrev")}
    info = _block(code, sections, "info")

    def units_in(assembled: bytearray) -> list[Description]:
        found = read_units(PlainSections({**contents, "info": assembled}))
        return [describe(unit, context.side_files, context.limits) for unit in found]

    units = None
    if context.detail.may_shortcut and len(info) > first_entries.PREFIX:
        units = first_entries.full_unit(info, lambda part: _assemble(part, dict(symbols), ".debug_info"), units_in)
    if not (units := units or units_in(_assemble(info, symbols, ".debug_info"))):
        return None
    variables = {
        functions[address - 1].name: counts
        for unit in units
        if context.detail.deep and unit.level is Level.FULL
        for address, counts in count_variables(unit.entries, unit.skeleton)
        if 0 < address <= len(functions)
    }
    unit = max(units, key=lambda unit: unit.level)  # all share the one line table that ptxas makes
    return PtxDwarf(unit.level, unit.source, unit.folder, unit.producer, unit.recorded, variables)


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
