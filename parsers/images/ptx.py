"""Reads PTX. `.loc` gives a function lines, and the DWARF in `.section` blocks says whether there is more."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from ..binary.cursor import text_of
from ..context import ReadContext
from ..errors import ReadError
from ..formats.ptx import locations
from ..formats.ptx.module import BOM, GCC_BANNER, PtxBlock, PtxModule
from ..model import DebugTarget, Defect, EmbeddedText, Format, Image, Level, ParameterCounts, VariableCounts
from ..paths import absolute_folders, has_suffix, main_source
from ..provenance import KnownProducer, ToolVersion
from . import openmp_locations
from .cubin import asks_unoptimized
from .debug_parts import DebugExtent, DebugPart, part_of_section
from .summarize import distinct
from .view import CompileUnit, DebugView, DefinedFunction, LineTableRow, SourceFile

if TYPE_CHECKING:
    from .dwarf.die_statistics import DieStatistics
    from .ptx_dwarf import PtxDwarf

_RELEASE = re.compile(rb"Cuda compilation tools, release [\d.]+, V([\d.]+)")
# These producers declare a telltale global right after the banner.
_GLOBALS = {
    b"NumbaEnv": KnownProducer.NUMBA,
    b"SLANG_globalParams": KnownProducer.SLANG,
}
_STUB_BODY = "$impl"  # GCC's OpenMP entry only sets up a stack and calls the function with this suffix.
_BANNER = 512


def view(data: memoryview, context: ReadContext) -> DebugView:
    """Return a view of a PTX module."""
    return _PtxView(without_padding(data), context)


class _PtxView(DebugView):
    def __init__(self, raw: memoryview, context: ReadContext) -> None:
        self._raw, self._context = raw, context
        self._module = module = PtxModule(raw)
        self._has_locs = locations.has_any(module)
        self._bodies = {body.name: body for body in module.functions}

    def facts(self) -> Image:
        module = self._module
        units = self.units() or self._dropped_units()
        facts = Image(
            Format.PTX,
            arch=module.arch,
            size=len(self._raw),
            debug_bytes=sum(extent.debug_bytes for extent in self._debug_extents),
            optimized=not (module.is_debug or asks_unoptimized(self._context.label.recorded)),
            producers=distinct(unit.producer for unit in units),
            tool_versions=_tool_versions(bytes(self._raw[:_BANNER]).removeprefix(BOM)),
            recorded=tuple(dict.fromkeys(unit.recorded for unit in units if unit.recorded)),
            absolute_paths=absolute_folders(module.files.values(), distinct(unit.folder for unit in units)),
            embedded_text=(EmbeddedText.SOURCE_TEXT,) if module.text.quotes_source else (),
            dated_files=tuple((path, time) for path, time in module.file_times.items() if time),
            debug_target=DebugTarget(distinct(unit.source for unit in units)) if module.is_debug else None,
        )
        return openmp_locations.with_folders(facts, openmp_locations.strings_in_ptx(self._raw))

    def functions(self) -> list[DefinedFunction]:
        return self._functions

    def units(self) -> list[CompileUnit]:
        return self._dwarf.units if self._dwarf else []

    def units_with_data(self) -> list[CompileUnit]:
        return [unit for unit in self.units() or self._dropped_units() if unit.level is Level.FULL]

    def files(self) -> list[SourceFile]:
        return [SourceFile(path, size) for path, size in self._module.file_sizes.items() if path]

    def rows(self, function: DefinedFunction) -> list[LineTableRow]:
        files = self._module.files
        positions = locations.positions_in(self._module.code_of(self._body_of(function)))
        return sorted(
            LineTableRow(0, files[file], line, column) for file, line, column in positions if line and file in files
        )

    def lines_of(self, functions: Iterable[DefinedFunction]) -> list[tuple[str, int]]:
        files, lines = self._module.files, locations.lines_in(self._module, map(self._body_of, functions))
        return [(files[file], line) for file, line in lines if file in files]

    def defining_file(self, function: DefinedFunction) -> str | None:
        first = locations.first_with_line(self._module, self._body_of(function))
        return self._module.files.get(first.file) if first else None

    def line_coverage(self, function: DefinedFunction) -> float:
        if function.level is Level.NONE:
            return 0.0
        return locations.coverage_of(self._module.code_of(self._body_of(function)))

    def variables(self, function: DefinedFunction) -> VariableCounts | None:
        data = self._die_statistics and self._die_statistics.function_at(self._address_of(function))
        return data.variables if data else None

    def own_parameters(self, function: DefinedFunction) -> ParameterCounts | None:
        data = self._die_statistics and self._die_statistics.function_at(self._address_of(function))
        return data.own_parameters if data else None

    def gone_variables(self, function: DefinedFunction) -> list[str]:
        named = self._die_statistics.named_variables(self._address_of(function)) if self._die_statistics else []
        return [variable.full_name for variable in named if not variable.is_located]

    def defects(self) -> Iterator[Defect]:
        from .ptx_defects import defects_of

        yield from defects_of(self._module)
        yield from self._die_statistics.defects() if self._die_statistics else ()

    @cached_property
    def _functions(self) -> list[DefinedFunction]:
        return [self._function(body) for body in self._module.functions]

    def _function(self, body: PtxBlock) -> DefinedFunction:
        name, is_kernel = body.name, body.directive == b".entry"
        body = self._bodies.get(name + _STUB_BODY, body)
        first = locations.first_with_line(self._module, body) if self._has_locs else None
        if first is None:
            return DefinedFunction(name, is_kernel, Level.NONE)
        file = self._module.files.get(first.file, "")
        owner = self._dwarf.unit_of(body, file) if self._dwarf else None
        if owner is None:
            return DefinedFunction(name, is_kernel, Level.LINE_DIRECTIVES, main_source([file, self._fallback_source]))
        source = owner.unit.source if owner.is_certain else main_source([file, owner.unit.source or ""])
        return DefinedFunction(
            name=name, kernel=is_kernel, level=owner.unit.level, source=source, unreachable=owner.unreachable
        )

    @cached_property
    def _fallback_source(self) -> str:
        """The source to assume for code that starts in a header and that no unit describes."""
        taken = distinct(unit.source for unit in self.units())
        files = self._module.files.values()
        return main_source(file for file in files if not any(has_suffix(file, name) for name in taken)) or ""

    def _body_of(self, function: DefinedFunction) -> PtxBlock:
        return self._bodies.get(function.name + _STUB_BODY) or self._bodies[function.name]

    def _address_of(self, function: DefinedFunction) -> int:
        return self._dwarf.address_of(self._body_of(function)) if self._dwarf else 0

    @cached_property
    def _dwarf(self) -> "PtxDwarf | None":
        # Without `debug` in the target, ptxas drops it.
        return self._read_dwarf() if self._module.is_debug else None

    def _dropped_units(self) -> list[CompileUnit]:
        """Return the units that ptxas will drop, which still name the producer.

        Triton keeps the section but takes `debug` out of the target.
        """
        with suppress(ReadError):
            if dwarf := self._read_dwarf():
                return dwarf.units
        return []

    def _read_dwarf(self) -> "PtxDwarf | None":
        if not any(section.name == ".debug_info" for section in self._module.sections):
            return None
        from .ptx_dwarf import PtxDwarf

        return PtxDwarf(self._module, self._context)

    @cached_property
    def _die_statistics(self) -> "DieStatistics | None":
        if not self._dwarf:
            return None
        from .dwarf.die_statistics import DieStatistics

        # ptxas makes one line program, at offset 0.
        programs = dict.fromkeys(filter(None, map(self._dwarf.address_of, self._module.functions)), 0)
        return DieStatistics(self._dwarf.descriptions, programs, shortcuts=False, has_addresses=False)

    def debug_extents(self) -> list[DebugExtent]:
        return self._debug_extents

    @cached_property
    def _debug_extents(self) -> list[DebugExtent]:
        module = self._module
        if not self._has_locs and not module.is_debug:
            return []
        sections = (body for body in module.sections if "debug" in body.name)
        extents = [DebugExtent(part_of_section(body.name), body.start, body.end - body.start) for body in sections]
        if loc_bytes := locations.size_of_all(module):
            start, end = module.functions[0].start, module.functions[-1].end
            extents.append(DebugExtent(DebugPart.LINE_TABLES, start, end - start, loc_bytes))
        return extents


def without_padding(data: memoryview) -> memoryview:
    """Return the text without the NUL bytes that end it in a fatbin."""
    size = len(data)
    while size and (tail := bytes(data[max(0, size - 4096) : size])).endswith(b"\0"):
        size -= len(tail) - len(tail.rstrip(b"\0"))
    return data[:size]


def _tool_versions(banner: bytes) -> tuple[ToolVersion, ...]:
    if banner.startswith(GCC_BANNER):
        return (ToolVersion(KnownProducer.GCC),)
    if release := _RELEASE.search(banner):
        users = (ToolVersion(producer) for mark, producer in _GLOBALS.items() if mark in banner)
        return (ToolVersion(KnownProducer.NVCC, text_of(release[1])), *users)
    return (ToolVersion(KnownProducer.LLVM_NVPTX),) if b"Generated by LLVM NVPTX Back-End" in banner else ()
