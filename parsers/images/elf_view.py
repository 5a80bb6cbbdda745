"""Reads what all ELF images have in common: functions from the symbol table, and everything else from DWARF."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import stringzilla

from ..binary.cursor import Bytes, bytes_of, text_of
from ..context import ReadContext
from ..errors import Problem, ReadError
from ..formats import elf
from ..model import Defect, Format, Image, Level, ParameterCounts, ScopeBytes, SeparateDebugFile, VariableCounts
from ..paths import base_name
from ..provenance import OptionsOrigin, RecordedOptions, Tool, split_arguments
from . import openmp_locations
from .debug_parts import DebugExtent, part_of_section
from .summarize import distinct
from .view import (
    CodeExtent,
    CompileUnit,
    DebugView,
    DefinedFunction,
    FileTest,
    InlineRange,
    LineTableRow,
    SourceFile,
    functions_at,
)

if TYPE_CHECKING:
    from ..formats.dwarf.sections import ElfDwarfSections
    from .dwarf.image_dwarf import ImageDwarf

# Two sections with such names are not debug data: `.debug_frame` is written without any debug flag, and
# `.nv_debug.shared` (with a dot, so no prefix matches it) reserves shared memory at run time. From sm_100 on, a cubin
# has a second set of sections, whose names begin with `.nv.merc`.
_NVIDIA_PREFIXES = (".debug_", ".nv_debug_", ".nv.tileir.debug_")
_DEBUG_PREFIXES = (".zdebug_", *_NVIDIA_PREFIXES, *(f".nv.merc{prefix}" for prefix in _NVIDIA_PREFIXES))
_DWARF_SECTIONS = (".debug_line", ".zdebug_line", ".debug_info")


class FunctionSymbol(NamedTuple):
    """A defined function, as the symbol table has it."""

    name: str
    kernel: bool
    symbol: elf.ElfSymbol


class ElfView(DebugView):
    """A view of an ELF image. The formats with peculiarities of their own subclass it."""

    relocation_types: tuple[int, ...] = (elf.SHT_REL, elf.SHT_RELA)

    def __init__(
        self, image_format: Format, file: elf.Elf, code: Iterable[FunctionSymbol], context: ReadContext
    ) -> None:
        self.file, self.context = file, context
        self.code = list(code)
        self._format = image_format
        self._file_size = file.extent()
        _check_named(file)
        self._problem: Problem | None = None
        self.debug_sections = [
            section
            for section in file.sections
            if section.name.startswith(_DEBUG_PREFIXES) and not section.name.endswith("debug_frame")
        ]
        self._has_dwarf = any(section.name in _DWARF_SECTIONS for section in self.debug_sections)
        self.dwarf_file = file  # A separate debug file replaces this below, if one is found.
        self._debug_link = None if self._has_dwarf else _debug_link(file)
        if self._debug_link:
            from .dwarf.debug_files import find_debug_file

            if found := find_debug_file(file, context):
                self.dwarf_file, self._has_dwarf = found.file, True

    @cached_property
    def dwarf(self) -> "ImageDwarf | None":
        """The image's DWARF, or None if it is absent or unreadable. If unreadable, the functions are `unknown`."""
        if not self._has_dwarf:
            return None
        from .dwarf.image_dwarf import ImageDwarf

        try:
            symbols = [self._for_dwarf(code.symbol) for code in self.code]
            kernels = [symbol for symbol, code in zip(symbols, self.code, strict=True) if code.kernel]
            without_source = map(self._for_dwarf, self.without_source())
            return ImageDwarf(self._format, self.dwarf_sections(), symbols, kernels, without_source, self.context)
        except ReadError as error:
            self._problem = error.problem
            return None

    def dwarf_sections(self) -> "ElfDwarfSections":
        """Return the DWARF sections, which a subclass may relocate in its own way."""
        from ..formats.dwarf.sections import ElfDwarfSections

        return ElfDwarfSections(self.dwarf_file, self.context.limits)

    def without_source(self) -> list[elf.ElfSymbol]:
        """Return the functions that the assembler itself wrote, which no row can describe."""
        return []

    def facts(self) -> Image:
        facts = self.dwarf.facts() if self.dwarf else Image(self._format, problem=self._problem)
        # A linked image has a command line for each source, in no known order, so only a lone one is used.
        commands = self.file.strings_in(elf.COMMAND_LINES)
        if len(commands) == 1:
            command = RecordedOptions(Tool.DRIVER, OptionsOrigin.COMMAND_LINE_SECTION, split_arguments(commands[0]))
            facts = facts._replace(recorded=(*facts.recorded, command))
        if self._debug_link and self.dwarf_file is self.file:
            facts = facts._replace(companion=SeparateDebugFile(self._debug_link))
        elif self._debug_link:
            facts = facts._replace(remarks=("its debug info is in the file that its .gnu_debuglink names",))
        facts = openmp_locations.with_folders(facts, openmp_locations.strings_in_elf(self.file))
        return facts._replace(
            size=len(self.file.data),
            debug_bytes=min(self._file_size, sum(extent.size for extent in self._debug_extents)),
            producers=distinct([*facts.producers, *self.file.compilers()]),
        )

    def functions(self) -> Sequence[DefinedFunction]:
        return self._functions

    def function_names(self) -> Sequence[str]:
        return [code.name for code in self.code]

    def symbol_summary(self) -> DebugView:
        if not self._has_dwarf:
            return self
        from copy import copy

        summary = copy(self)
        summary.dwarf = None
        summary._has_dwarf = False
        summary._functions = functions_at(Level.UNKNOWN, (code[:2] for code in self.code))
        return summary

    def debug_size(self) -> int:
        return sum(section.size for section in map(self.dwarf_file.section, _DWARF_SECTIONS) if section)

    def debug_extents(self) -> list[DebugExtent]:
        return self._debug_extents

    def may_have_inlined(self, text: str) -> bool:
        if not self._has_dwarf:
            return False
        sections, needle = self._sections_with_names, bytes_of(text)
        return sections is None or not needle or any(stringzilla.contains(section, needle) for section in sections)

    def marks_inlining_in_rows(self) -> bool:
        return bool(self.dwarf and self.dwarf.marks_inlining_in_rows())

    def has_addresses(self) -> bool:
        return self.file.is_linked and self.file.header.machine != elf.EM_CUDA

    def extent(self, function: DefinedFunction) -> CodeExtent:
        symbol = self.symbol_of(function)
        section = self.file.section_at(symbol.section)
        is_address = self.has_addresses()
        rest_of_section = (section.address if is_address else 0) + section.size - symbol.value
        return CodeExtent(symbol.section, symbol.value, symbol.size or rest_of_section, is_address)

    def units(self) -> Sequence[CompileUnit]:
        return self.dwarf.compile_units() if self.dwarf else ()

    def files(self) -> Sequence[SourceFile]:
        return self.dwarf.files() if self.dwarf else ()

    def rows(self, function: DefinedFunction) -> Sequence[LineTableRow]:
        return self.dwarf.rows(self._dwarf_symbol_of(function)) if self.dwarf else ()

    def last_lines(self, functions: Iterable[DefinedFunction], needs_line: FileTest) -> dict[SourceFile, int]:
        return self.dwarf.last_lines(map(self._dwarf_symbol_of, functions), needs_line) if self.dwarf else {}

    def scopes(self, function: DefinedFunction) -> Sequence[InlineRange]:
        return self.dwarf.scopes(function.name, self._dwarf_symbol_of(function)) if self.dwarf else ()

    def line_coverage(self, function: DefinedFunction) -> float:
        return self.dwarf.line_coverage(self._dwarf_symbol_of(function)) if self.dwarf else 0.0

    def distinct_lines(self, function: DefinedFunction) -> int:
        return self.dwarf.distinct_lines(self._dwarf_symbol_of(function)) if self.dwarf else 0

    def variables(self, function: DefinedFunction) -> VariableCounts | None:
        found = self.dwarf and self.dwarf.statistics_of(self._dwarf_symbol_of(function))
        return found.variables if found else None

    def own_parameters(self, function: DefinedFunction) -> ParameterCounts | None:
        found = self.dwarf and self.dwarf.statistics_of(self._dwarf_symbol_of(function))
        return found.own_parameters if found else None

    def scope_bytes(self, function: DefinedFunction) -> ScopeBytes | None:
        found = self.dwarf and self.dwarf.statistics_of(self._dwarf_symbol_of(function))
        return found.scope_bytes if found else None

    def gone_variables(self, function: DefinedFunction) -> Sequence[str]:
        named = self.dwarf.named_variables(self._dwarf_symbol_of(function)) if self.dwarf else ()
        return [variable.full_name for variable in named if not variable.is_located]

    def defects(self) -> Iterable[Defect]:
        return self.dwarf.defects() if self.dwarf else ()

    def symbol_of(self, function: DefinedFunction) -> elf.ElfSymbol:
        """Return the ELF symbol of a function that `functions` returned."""
        return self._symbols[id(function)]

    def relocations_of(self, section: int) -> list[elf.Relocation]:
        """Return the relocations that apply to the section with this index."""
        return [entry for table in self._relocation_tables.get(section, ()) for entry in self.file.relocations(table)]

    @cached_property
    def _sections_with_names(self) -> list[Bytes] | None:
        """The DWARF sections that hold the names of inlined functions, or None if split DWARF has some of them."""
        sections = list(map(self.dwarf_sections().get, ("str", "info")))
        is_split = any(section.name.endswith(".dwo") for section in self.dwarf_file.sections)
        return None if is_split or any(stringzilla.contains(section, b".dwo") for section in sections) else sections

    @cached_property
    def _relocation_tables(self) -> dict[int, list[elf.ElfSection]]:
        tables: dict[int, list[elf.ElfSection]] = {}
        for table in self.file.sections_of_type(elf.SHT_REL, elf.SHT_RELA):
            tables.setdefault(table.info, []).append(table)
        return tables

    def _dwarf_symbol_of(self, function: DefinedFunction) -> elf.ElfSymbol:
        return self._for_dwarf(self.symbol_of(function))

    def _for_dwarf(self, symbol: elf.ElfSymbol) -> elf.ElfSymbol:
        """Return the symbol with its section numbered as in the debug file."""
        if self.dwarf_file is self.file:
            return symbol
        section = self.dwarf_file.section(self.file.section_at(symbol.section).name)
        return symbol._replace(section=section.number if section else 0)

    @cached_property
    def _symbols(self) -> dict[int, elf.ElfSymbol]:
        """The symbols by the `id` of their function, since static functions can differ in nothing but address."""
        return {id(function): code.symbol for function, code in zip(self._functions, self.code, strict=True)}

    @cached_property
    def _functions(self) -> list[DefinedFunction]:
        if dwarf := self.dwarf:
            return [
                DefinedFunction._make((name, kernel, *dwarf.origin_of(self._for_dwarf(symbol))))
                for name, kernel, symbol in self.code
            ]
        return functions_at(Level.UNKNOWN if self._problem else Level.NONE, (code[:2] for code in self.code))

    @cached_property
    def _debug_extents(self) -> list[DebugExtent]:
        """The debug sections and their relocations, which count towards the part that they apply to."""
        if not self.debug_sections:
            return []
        parts = {section.number: part_of_section(section.name) for section in self.debug_sections}
        own = ((parts[section.number], section) for section in self.debug_sections)
        tables = self.file.sections_of_type(*self.relocation_types)
        relocations = ((parts[section.info], section) for section in tables if section.info in parts)
        extents = (DebugExtent(part, s.offset, s.size) for part, s in (*own, *relocations) if s.type != elf.SHT_NOBITS)
        # From sm_100 on, a `.nv.merc` section may be a second header for the same bytes.
        return list({(extent.offset, extent.size): extent for extent in extents}.values())


def _debug_link(file: elf.Elf) -> str | None:
    """Return the name of the file into which the DWARF was moved."""
    return base_name(text_of(file.named(".gnu_debuglink")).partition("\0")[0]) or None


def _check_named(file: elf.Elf) -> None:
    """Raise `ReadError` if a section has no name. Debug data is found by name, so the image would read as `none`."""
    if unnamed := next((s for s in file.sections[1:] if not s.name and s.size and s.type != elf.SHT_NULL), None):
        raise ReadError(f"expected a name for section {unnamed.number}", file.header.shoff, "section table")


def symbol_table(file: elf.Elf) -> elf.SymbolTable:
    """Return the symbol table, or else the dynamic one. Raise `ReadError` if there is neither."""
    table = file.symbols or file.dynamic_symbols
    if table is None:
        raise ReadError("expected a symbol table", file.header.shoff, "section table")
    return table


def defined_functions(
    file: elf.Elf, is_kernel: Callable[[str, elf.ElfSymbol], bool], types: tuple[int, ...] = (elf.STT_FUNC,)
) -> list[FunctionSymbol]:
    """Return the defined symbols of the given types, each marked by `is_kernel`."""
    table = symbol_table(file)
    symbols = [symbol for symbol in table.of_types(*types) if symbol.section > 0]
    names = table.names_of(symbols)
    return list(map(FunctionSymbol._make, zip(names, map(is_kernel, names, symbols), symbols, strict=True)))
