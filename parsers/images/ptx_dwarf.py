"""Assembles the DWARF that PTX spells as `.b8`, `.b16`, `.b32` and `.b64` lists, and reads it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..dwarf.description import describe
from ..dwarf.sections import PlainSections
from ..dwarf.units import read_units
from ..dwarf.variables import count_variables
from ..errors import ReadError
from ..model import Level, Recorded, Variables
from .context import Context
from .ptx_text import Body, Text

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
    contents = {}
    for name in ("str", "abbrev", "info"):
        blocks = (code[b.start + 1 : code.find(b"}", b.start)] for b in sections if b.name == f".debug_{name}")
        contents[name] = _assemble(b"\n".join(blocks), symbols, f".debug_{name}")
    units = [describe(unit, context.side_files, context.limits) for unit in read_units(PlainSections(contents))]
    if not units:
        return None
    variables = {
        functions[number - 1].name: counts
        for unit in units
        if context.detail.deep and unit.level is Level.FULL
        for number, counts in count_variables(unit.entries, unit.skeleton)
        if 0 < number <= len(functions)
    }
    unit = max(units, key=lambda unit: unit.level)  # all share the one line table that ptxas makes
    return PtxDwarf(unit.level, unit.source, unit.folder, unit.producer, unit.recorded, variables)


def _code_labels(code: bytes, functions: list[Body]) -> Iterator[tuple[bytes, int]]:
    for number, body in enumerate(functions, 1):
        for label in re.compile(rb"[\w$]{0,8}func_begin\d++(?=:)").findall(code, body.start, body.end):
            yield label, number


def _assemble(block: bytes, symbols: dict[bytes, int], what: str) -> bytearray:
    """Labels defined so far have their offset. Any other symbol is 0, which is right for section names."""
    data = bytearray()
    position = 0
    try:
        for found in _WIDE_OR_LABEL.finditer(block):
            words = block[position : found.start()].replace(b",", b" ").replace(b".b8", b" ").split()
            label = words.pop() if found[1] is None else None
            data += _bytes_of(words)
            position = found.end()
            if label:
                symbols[label] = len(data)
                continue
            size = int(found[1]) // 8
            for expression in found[2].split(b","):
                data += (_evaluate(expression, symbols) % (1 << 8 * size)).to_bytes(size, "little")
        data += _bytes_of(block[position:].replace(b",", b" ").replace(b".b8", b" ").split())
    except (IndexError, ValueError):
        raise ReadError("expected a list of numbers", position, f"PTX {what}") from None
    return data


def _bytes_of(words: list[bytes]) -> bytes:
    try:
        return bytes(map(_DECIMAL_BYTES.__getitem__, words))
    except KeyError:
        return bytes(_number(word) for word in words)


def _evaluate(expression: bytes, symbols: dict[bytes, int]) -> int:
    if expression.isdigit():
        return _number(expression)
    terms = _TERM.findall(expression)
    return sum((_number(t) if t[:1].isdigit() else symbols.get(t, 0)) * (-1 if s == b"-" else 1) for s, t in terms)


def _number(word: bytes) -> int:
    return int(word, 8) if word[:1] == b"0" and word.isdigit() else int(word.rstrip(b"U"), 0)
