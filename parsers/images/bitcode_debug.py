"""A module's compile units, and the unit and lines of each function."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from ..errors import ReadError, Unsupported
from ..formats.bitcode import metadata as md
from ..formats.bitcode.metadata import Metadata, operand
from ..formats.bitcode.module import METADATA_BLOCK, Function, Module
from ..formats.bitcode.stream import Block, Record
from ..model import Level
from ..provenance import Recorded
from .dwarf.description import split_producer

_EMISSION_KINDS = (Level.NONE, Level.FULL, Level.LINE_TABLES, Level.LINE_DIRECTIVES)
_ATTACHMENT_BLOCK, _ATTACHMENT, _DBG = 16, 11, 0
_DEBUG_LOC_AGAIN, _DEBUG_LOC = 33, 35
# DECLAREBLOCKS, OPERAND_BUNDLE, BLOCKADDR_USERS and the debug records
_NOT_INSTRUCTIONS = frozenset({1, 55, 60, 61, 62, 63, 64, 65})
_FILE_OPERANDS = {md.SUBPROGRAM: 4, md.LEXICAL_BLOCK: 2, md.LEXICAL_BLOCK_FILE: 2}
# LLVM 8 folded four operands of a subprogram into one, and marks that in the first.
_HAS_SP_FLAGS, _SUBPROGRAM_UNIT, _OLD_SUBPROGRAM_UNIT = 4, 12, 15


class CompileUnit(NamedTuple):
    level: Level
    source: str
    folder: str
    producer: str | None
    recorded: Recorded | None
    optimized: bool
    has_source_text: bool


class Described(NamedTuple):
    unit: CompileUnit | None
    lines: frozenset[tuple[str, int]] = frozenset()
    coverage: float = 0.0


def compile_units(module: Module) -> dict[int, CompileUnit]:
    """By the value of an operand that refers to them."""
    metadata = module.metadata
    return {number + 1: _unit(metadata, metadata.node(number + 1)) for number in metadata.named.get("llvm.dbg.cu", ())}


def _unit(metadata: Metadata, node: Record) -> CompileUnit:
    if node.code != md.COMPILE_UNIT:
        raise ReadError("expected a compile unit in llvm.dbg.cu", 0, "bitcode")
    if operand(node, 8) >= len(_EMISSION_KINDS):
        raise Unsupported(f"the emission kind {operand(node, 8)} is not a known one")
    file = metadata.node(operand(node, 2))
    producer, recorded = split_producer(metadata.string(operand(node, 3)), metadata.string(operand(node, 5)))
    source, folder, text = (metadata.string(operand(file, index)) for index in (1, 2, 5))
    level = _EMISSION_KINDS[operand(node, 8)]
    return CompileUnit(level, source, folder, producer, recorded, bool(operand(node, 4)), bool(text))


def describe(module: Module, function: Function, units: dict[int, CompileUnit]) -> Described:
    """Decodes the whole body."""
    local = Metadata(module.metadata)
    subprogram = instructions = lined = line = 0
    places = set()
    for item in module.reader(function.body):
        if isinstance(item, Block):
            if item.id == METADATA_BLOCK:
                local.load(module.reader(item))
            elif item.id == _ATTACHMENT_BLOCK:
                subprogram = _subprogram(module, item)
        elif item.code in (_DEBUG_LOC, _DEBUG_LOC_AGAIN):
            if item.code == _DEBUG_LOC:
                line = operand(item, 0)
                places.add((operand(item, 2), line))
            lined += bool(line)
        else:
            instructions += item.code not in _NOT_INSTRUCTIONS
    unit = _unit_of(local, subprogram, units)
    if unit is None or unit.level is Level.NONE:  # remarks make locations too, and none reaches the code
        return Described(unit)
    return Described(unit, frozenset(_lines(local, places)), min(1.0, lined / max(1, instructions)))


def describe_quickly(module: Module, function: Function, units: dict[int, CompileUnit]) -> Described | None:
    """The unit alone. None if the body has to be decoded after all."""
    from .shortcuts.last_block import find_last

    attachments = find_last(module.data, function.body, _ATTACHMENT_BLOCK)
    subprogram = _subprogram(module, attachments) if attachments else 0
    if not subprogram:
        return None
    if len(units) == 1:
        return Described(next(iter(units.values())))
    local = Metadata(module.metadata)
    for item in module.reader(function.body) if subprogram > local.count else ():
        if isinstance(item, Block) and item.id == METADATA_BLOCK:
            local.load(module.reader(item))
            break
    return Described(_unit_of(local, subprogram, units))


def _subprogram(module: Module, attachments: Block) -> int:
    """The function's own attachments come first. They are pairs, and an instruction's start with its number."""
    first = next(module.reader(attachments).records(), None)
    if first is None or first.code != _ATTACHMENT or len(first.operands) % 2:
        return 0
    return dict(zip(first.operands[::2], first.operands[1::2], strict=True)).get(_DBG, -1) + 1


def _unit_of(metadata: Metadata, subprogram: int, units: dict[int, CompileUnit]) -> CompileUnit | None:
    if not subprogram:
        return None
    node = metadata.node(subprogram)
    if node.code != md.SUBPROGRAM:
        raise ReadError("expected a subprogram as a function's !dbg", 0, "bitcode")
    reference = operand(node, _SUBPROGRAM_UNIT if operand(node, 0) & _HAS_SP_FLAGS else _OLD_SUBPROGRAM_UNIT)
    return units.get(reference) or _unit(metadata, metadata.node(reference))


def _lines(metadata: Metadata, places: set[tuple[int, int]]) -> Iterator[tuple[str, int]]:
    for reference, line in places:
        scope = metadata.node(reference)
        if line and scope.code in _FILE_OPERANDS:
            file = metadata.node(operand(scope, _FILE_OPERANDS[scope.code]))
            name, folder = metadata.string(operand(file, 1)), metadata.string(operand(file, 2))
            yield posixpath.normpath(posixpath.join(folder, name)), line
