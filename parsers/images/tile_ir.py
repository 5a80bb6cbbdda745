"""Reads CUDA Tile IR. It has no attribute for a variable or a type, so no function is above line tables."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache
from typing import TypeVar

from ..context import ReadContext
from ..formats.tile_ir import module as tile
from ..model import Defect, DefectKind, Format, Image, Level
from ..paths import absolute_folders
from ..provenance import KnownProducer, ToolVersion
from ..sentences import SymbolName, sentence
from .summarize import distinct
from .view import CompileUnit, DebugView, DefinedFunction, LineTableRow, SourceFile

_DEEPEST = 1024  # This ends a walk through damaged attributes that form a cycle.
_LINES_NOT_ASKED_FOR = "Tile IR ships its lines, but tileiras drops them under the options that are stored with it"
_SCOPES, _LOCATIONS = (tile.TileSubprogram, tile.TileLexicalBlock), (tile.TileLocation, tile.TileCallSite)
_REFERENCES: dict[type, dict[str, tuple[type, ...]]] = {
    tile.TileCompileUnit: {"file": (tile.TileFile,)},
    tile.TileSubprogram: {"file": (tile.TileFile,), "unit": (tile.TileCompileUnit,)},
    tile.TileLexicalBlock: {"scope": _SCOPES},
    tile.TileLocation: {"scope": _SCOPES},
}

_Kind = TypeVar("_Kind")


def view(data: memoryview, context: ReadContext) -> DebugView:
    """Return a view of a Tile IR module."""
    return _TileView(tile.TileModule(data), context)


class _TileView(DebugView):
    def __init__(self, module: tile.TileModule, context: ReadContext) -> None:
        self._module, self._label = module, context.label
        self._definitions = {function.name: function for function in module.functions}
        self._innermost = cache(self._find_innermost)

    def facts(self) -> Image:
        module = self._module
        folders = distinct(module.string(file.directory) for file in self._all(tile.TileFile))
        release = re.match(r"Cuda compilation tools, release [\d.]+, V([\d.]+)", module.producer)
        return Image(
            Format.TILE_IR,
            arch=self._label.arch,
            size=module.size,
            debug_bytes=module.debug_bytes if module.attributes else 0,
            producers=() if release else distinct([module.producer]),
            tool_versions=(ToolVersion(KnownProducer.NVCC, release[1]),) if release else (),
            absolute_paths=absolute_folders((file.path for file in self.files()), map(posixpath.normpath, folders)),
            has_debug_unit=bool(self.units()),
            remarks=(_LINES_NOT_ASKED_FOR,) if self.units() and self._is_entry_without_lines() else (),
        )

    def functions(self) -> list[DefinedFunction]:
        return [self._function(function) for function in self._module.functions]

    def units(self) -> list[CompileUnit]:
        return [self._unit(unit) for unit in self._all(tile.TileCompileUnit)]

    def files(self) -> list[SourceFile]:
        return list(map(SourceFile, sorted(set(map(self._path, self._all(tile.TileLocation))))))

    def rows(self, function: DefinedFunction) -> list[LineTableRow]:
        located = map(self._innermost, set(self._definitions[function.name].operations))
        return sorted({LineTableRow(0, self._path(at), at.line, at.column) for at in located if at})

    def line_coverage(self, function: DefinedFunction) -> float:
        operations = self._definitions[function.name].operations
        return sum(self._innermost(number) is not None for number in operations) / max(1, len(operations))

    def defects(self) -> Iterator[Defect]:
        attributes = self._module.attributes
        for number, attribute in attributes.items():
            for field, kinds in _REFERENCES.get(type(attribute), {}).items():
                if not isinstance(attributes.get(getattr(attribute, field)), kinds):
                    seen = f"the {field} of debug attribute {number} leads to nothing of that kind"
                    yield Defect(DefectKind.DANGLING_REFERENCE, seen)
        for function in self._module.functions:
            numbers = {function.location, *function.operations} - {0}
            if not all(isinstance(attributes.get(number), _LOCATIONS) for number in numbers):
                yield Defect(
                    DefectKind.DANGLING_REFERENCE,
                    sentence("a location in {} leads to no location", SymbolName(function.name)),
                )

    def _is_entry_without_lines(self) -> bool:
        options = {option for recorded in self._label.recorded for option in recorded.arguments}
        return self._label.format is Format.TILE_IR and options.isdisjoint(("--lineinfo", "--device-debug", "-g"))

    def _function(self, function: tile.TileFunction) -> DefinedFunction:
        if not any(map(self._innermost, function.operations)):
            return DefinedFunction(function.name, function.is_kernel, Level.NONE)
        own = self._as(tile.TileLocation, function.location)
        subprogram = own and self._subprogram(own.scope)
        unit = subprogram and self._as(tile.TileCompileUnit, subprogram.unit)
        if not unit:
            return DefinedFunction(function.name, function.is_kernel, Level.LINE_DIRECTIVES)
        return DefinedFunction(function.name, function.is_kernel, Level.LINE_TABLES, self._unit(unit).source)

    def _unit(self, unit: tile.TileCompileUnit) -> CompileUnit:
        file = self._as(tile.TileFile, unit.file)
        source, folder = map(self._module.string, file) if file else (None, None)
        return CompileUnit(Level.LINE_TABLES, source, folder)

    def _path(self, location: tile.TileLocation) -> str:
        return posixpath.normpath(self._module.string(location.file_name))

    def _find_innermost(self, number: int) -> tile.TileLocation | None:
        """Return the location of an operation's own code, inside any inlined calls, or None if it has no line."""
        for _ in range(_DEEPEST):
            call = self._as(tile.TileCallSite, number)
            if call is None:
                break
            number = call.callee
        location = self._as(tile.TileLocation, number)
        return location if location and location.line else None

    def _subprogram(self, scope: int) -> tile.TileSubprogram | None:
        for _ in range(_DEEPEST):
            block = self._as(tile.TileLexicalBlock, scope)
            if block is None:
                break
            scope = block.scope
        return self._as(tile.TileSubprogram, scope)

    def _as(self, kind: type[_Kind], number: int) -> _Kind | None:
        attribute = self._module.attributes.get(number)
        return attribute if isinstance(attribute, kind) else None

    def _all(self, kind: type[_Kind]) -> list[_Kind]:
        return [attribute for attribute in self._module.attributes.values() if isinstance(attribute, kind)]
