"""Matches the functions of an ELF image with their line programs and compile units.

A function has the level of the compile unit that owns its rows, which is the unit whose DW_AT_stmt_list names their
line program. The function's own DIE can lower that level and never raise it: when a link keeps one copy of a template,
it relocates the DIE of the dropped copy against the kept code.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

from ...context import ReadContext
from ...errors import ReadError
from ...formats import elf
from ...formats.dwarf.lines import ENDS_PROLOGUE, IS_STATEMENT, LineProgram, LineRow, read_programs
from ...formats.dwarf.sections import ElfDwarfSections
from ...formats.dwarf.units import DW_AT_stmt_list
from ...model import Defect, EmbeddedText, Format, Image, Level, StaleDebugData, UnreachableReason, highest
from ...paths import absolute_folders, main_source
from ..fast_paths import sequence_starts
from ..summarize import distinct
from ..view import CompileUnit, FileTest, InlineRange, LineTableRow, SourceFile
from .compile_units import UnitInfo, describe_units
from .line_attribution import CodeMap, FilteredRowIndex, FullRowIndex, FunctionRows, RowIndex
from .line_reachability import reachability_of

if TYPE_CHECKING:
    from .die_statistics import DieStatistics
    from .discarded_copies import DiscardedCopies
    from .inlining import Inlining
    from .line_statistics import LineStatistics
    from .variable_names import NamedVariable
    from .variables import FunctionStatistics

# `FullRowIndex` keeps every row in memory, at 60 times its encoded size. If `.debug_line` has more bytes than this,
# even --deep uses the index that decodes on demand.
_MOST_LINES_KEPT = 128 << 10
_WHOLE_PROGRAM = ".nv_debug_ptx_txt"  # In relocatable code, ptxas adds a number to this name.


class ImageDwarf:
    """The DWARF of one ELF image, queried by function symbol.

    Internally a function is identified by its start address, and a line program by its offset in `.debug_line`.
    """

    def __init__(
        self,
        image_format: Format,
        sections: ElfDwarfSections,
        symbols: Sequence[elf.ElfSymbol],
        kernels: Sequence[elf.ElfSymbol],
        without_source: Iterable[elf.ElfSymbol],
        context: ReadContext,
    ) -> None:
        self._format, self.sections = image_format, sections
        self._shortcuts = context.read_options.shortcuts
        self._has_functions, self._kernels = bool(symbols), kernels
        self.units = describe_units(sections, context)
        self.programs = list(read_programs(sections))
        self.owners = _owners(self.units, self.programs)
        self._origins = {program.offset: _origin(program, self.owners.get(program.offset)) for program in self.programs}
        self.code = _code_map(sections, symbols, without_source)
        is_quick = self._shortcuts and (not context.read_options.deep or len(sections.get("line")) > _MOST_LINES_KEPT)
        if is_quick and context.read_options.decides:
            is_quick = all(map(sequence_starts.is_well_formed, self.programs))
        quick = sequence_starts.index(self.programs, self.code) if is_quick else None
        self.row_index: RowIndex = quick or FullRowIndex(self.programs, self.code)
        self._copies = self._discarded_copies() if image_format is Format.CUBIN else {}
        if self._copies:
            stale = {start: [self.programs[at] for at in copies.stale] for start, copies in self._copies.items()}
            self.row_index = FilteredRowIndex(self.row_index, stale)
        # This maps each function that has lines to its line program. Of several, that with the highest level wins.
        self.program_of = {
            start: (programs[0] if len(programs) == 1 else max(programs, key=self._level_of)).offset
            for start, programs in self.row_index.programs().items()
        }
        self._die_origins = self._origins_by_die() if image_format is Format.CUBIN else {}
        self._reachability = {
            program: reachability_of(self.owners.get(program), image_format, bool(self.units))
            for program in set(self.program_of.values())
        }
        self._paths = [path for program in self.programs for path in program.files.by_number.values()]

    def origin_of(
        self, symbol: elf.ElfSymbol
    ) -> tuple[Level, str | None, StaleDebugData | None, UnreachableReason | None]:
        """Return the function's level and source, any stale debug data, and why a debugger would miss its rows."""
        start = self.sections.address_of(symbol)
        program = self.program_of.get(start)
        if program is None:
            return Level.NONE, None, self._staleness(start, Level.NONE), None
        level, source = self._die_origins.get(start) or self._origins[program]
        reason, exempt = self._reachability[program]
        return level, source, self._staleness(start, level), None if start in exempt else reason

    def _level_of(self, program: LineProgram) -> Level:
        return self._origins[program.offset][0]

    def _is_sure_match(self, start: int) -> bool | None:
        """Return whether matching the function to its line sequence by size was unambiguous.

        That is done only in a loaded cubin without relocations, whose DIEs then point at no code. Return None for a
        function that was matched by address.
        """
        matched = self.sections.matched_by_size
        code = self.code.section_of(start) if matched else None
        return matched.get(code) if code else None

    def _covered(self, start: int) -> Sequence[FunctionRows]:
        """Return the function's rows, or none if its match by size was ambiguous: that gives a level, but no lines."""
        return () if self._is_sure_match(start) is False else self.row_index.covered(start)

    def _origins_by_die(self) -> dict[int, tuple[Level, str | None]]:
        """Return levels and sources from the functions' DIEs, where a full unit may not describe all of its program."""
        starts_in: dict[int, set[int]] = {}
        for start, offset in self.program_of.items():
            if self._origins[offset][0] is Level.FULL and self._is_sure_match(start) is None:
                starts_in.setdefault(offset, set()).add(start)
        units_of: dict[int | None, list[UnitInfo]] = {}
        for unit in self.units:
            units_of.setdefault(unit.skeleton.number(DW_AT_stmt_list), []).append(unit)
        # Walking the DIEs triples the time of a -G cubin, so skip it if a single unit refers to every function.
        mentioned = self.sections.targets.get(".debug_info", set()) if self._shortcuts else set()
        origins: dict[int, tuple[Level, str | None]] = {}
        for program in self.programs:
            units, starts = units_of.get(program.offset, []), starts_in.get(program.offset)
            if starts and (len(units) > 1 or not starts <= mentioned):
                from .shared_programs import function_origins

                origins |= function_origins(units, program.files.by_number.values(), starts)
        return origins

    def _discarded_copies(self) -> "dict[int, DiscardedCopies]":
        cubin = self.sections.file
        if cubin.header.type != elf.ET_EXEC or cubin.section(_WHOLE_PROGRAM):  # No device link has made it.
            return {}
        from .discarded_copies import discarded_copies

        found = discarded_copies(cubin, list(map(self._level_of, self.programs)))
        return {self.sections.address_of(symbol): copies for symbol, copies in found}

    def _staleness(self, start: int, level: Level) -> StaleDebugData | None:
        if (copies := self._copies.get(start)) is None:
            return None
        if copies.is_undecided:
            return StaleDebugData.UNDECIDED
        has_higher_level = any(self._level_of(self.programs[at]) > level for at in copies.stale)
        return StaleDebugData.MISLEADING if has_higher_level else StaleDebugData.SPARE

    def facts(self) -> Image:
        """Return what the DWARF says about the image as a whole."""
        used = set(self.program_of.values())
        with_code = [unit for program, unit in self.owners.items() if program in used]
        has_source_text = any(program.files.has_source_text for program in self.programs)
        return Image(
            self._format,
            producers=distinct(unit.producer for unit in self.units),
            unit_producers=distinct(unit.producer for unit in with_code),
            recorded=tuple(dict.fromkeys(unit.recorded for unit in with_code if unit.recorded)),
            optimized=True if with_code and all(unit.optimized for unit in with_code) else None,
            absolute_paths=absolute_folders(self._paths, distinct(unit.folder for unit in self.units)),
            embedded_text=(EmbeddedText.SOURCE_TEXT,) if has_source_text else (),
            unused_level=highest(unit.level for unit in self.units) if self._has_functions and not used else Level.NONE,
            missing_dwo=distinct(unit.missing_dwo for unit in with_code),
            dated_files=tuple(dict.fromkeys(file for program in self.programs for file in _dated_files(program))),
        )

    def marks_inlining_in_rows(self) -> bool:
        """Return whether a line program records inlined calls itself, by NVIDIA's extension."""
        return any(program.files.name_base is not None for program in self.programs)

    def compile_units(self) -> list[CompileUnit]:
        """Return the compile units in the form that all image formats share."""
        return list(map(compile_unit, self.units))

    def files(self) -> list[SourceFile]:
        """Return the distinct files that the line programs name."""
        return list(map(SourceFile, distinct(self._paths)))

    def rows(self, symbol: elf.ElfSymbol) -> list[LineTableRow]:
        """Return the function's line table, with offsets from its start."""
        start = self.sections.address_of(symbol)
        return [row for part in self._covered(start) for row in view_rows(part.program, part.rows, start)]

    def last_lines(self, symbols: Iterable[elf.ElfSymbol], needs_line: FileTest) -> dict[SourceFile, int]:
        """Return each file in which these functions have lines, with the highest line, or 0 if that is not needed."""
        from .last_lines import last_lines

        starts = list(map(self.sections.address_of, symbols))
        return last_lines(self.row_index, starts, self.programs, self.owners, needs_line)

    def scopes(self, name: str, symbol: elf.ElfSymbol) -> list[InlineRange]:
        """Return the function's code as ranges, each with its chain of inlined calls."""
        start = self.sections.address_of(symbol)
        parts = [part for part in self._covered(start) if part.program.offset == self.program_of.get(start)]
        ranges = self._inlining.inline_ranges(name, parts, start in self._kernel_starts)
        if self._is_sure_match(start) and self.program_of.get(start) in self.owners:
            return [inline_range._replace(is_whole=False) for inline_range in ranges]
        return ranges

    @cached_property
    def _inlining(self) -> "Inlining":
        from .inlining import Inlining

        return Inlining(self.units, self.code.at_or_after)

    def line_coverage(self, symbol: elf.ElfSymbol) -> float:
        """Return the fraction of the function's bytes that have a source line."""
        start = self.sections.address_of(symbol)
        covered = self._line_statistics.counts_at(start).covered_bytes
        return min(1.0, covered / max(1, self.code.ends.get(start, start) - start))

    def distinct_lines(self, symbol: elf.ElfSymbol) -> int:
        """Return how many different source lines the function has."""
        return self._line_statistics.counts_at(self.sections.address_of(symbol)).distinct_lines

    def statistics_of(self, symbol: elf.ElfSymbol) -> "FunctionStatistics | None":
        """Return the function's variable statistics, or None if no full unit describes it."""
        return self._die_statistics.function_at(self.sections.address_of(symbol)) if self.units else None

    def named_variables(self, symbol: elf.ElfSymbol) -> "list[NamedVariable]":
        """Return the function's variables, with those of its inlined calls."""
        return self._die_statistics.named_variables(self.sections.address_of(symbol))

    def defects(self) -> Iterator[Defect]:
        """Yield the defects in the DIEs and then those in the line programs."""
        yield from self._die_statistics.defects() if self.units else ()
        yield from self._line_statistics.defects(self.program_of)

    @cached_property
    def _kernel_starts(self) -> set[int]:
        return set(map(self.sections.address_of, self._kernels))

    @cached_property
    def _line_statistics(self) -> "LineStatistics":
        from .line_statistics import LineStatistics

        return LineStatistics(self.row_index, self._kernel_starts)

    @cached_property
    def _die_statistics(self) -> "DieStatistics":
        from .die_statistics import DieStatistics

        return DieStatistics(self.units, self.program_of, self._shortcuts)


def compile_unit(unit: UnitInfo) -> CompileUnit:
    """Convert a DWARF unit to the form that all image formats share."""
    return CompileUnit(
        level=unit.level,
        source=unit.source,
        folder=unit.folder,
        producer=unit.producer,
        recorded=unit.recorded,
        optimized=unit.optimized,
    )


def view_rows(program: LineProgram, rows: Iterable[LineRow], start: int) -> list[LineTableRow]:
    """Convert DWARF rows to the form that all image formats share, with offsets from `start`."""
    paths = program.files.by_number
    return [
        LineTableRow(
            offset=address - start,
            file=paths.get(file, ""),
            line=line,
            column=column,
            is_statement=bool(flags & IS_STATEMENT),
            ends_prologue=bool(flags & ENDS_PROLOGUE),
        )
        for address, file, line, column, flags, _ in rows
    ]


def _dated_files(program: LineProgram) -> Iterator[tuple[str, int]]:
    """Yield the path and modification time of each file for which the program records one."""
    files = program.files
    return ((files.by_number[number], entry.time) for number, entry in files.entries.items() if entry.time)


def _owners(units: list[UnitInfo], programs: list[LineProgram]) -> dict[int, UnitInfo]:
    """Map each line program's offset to the unit with the highest level among those that name it."""
    offsets = {program.offset for program in programs}
    owners: dict[int, UnitInfo] = {}
    for unit in units:
        offset = unit.skeleton.number(DW_AT_stmt_list)
        if offset is None:
            continue
        if offsets and offset not in offsets:
            raise ReadError(f"expected a line program at {offset:#x}", unit.skeleton.offset, ".debug_info")
        if offset not in owners or unit.level > owners[offset].level:
            owners[offset] = unit
    return owners


def _origin(program: LineProgram, unit: UnitInfo | None) -> tuple[Level, str | None]:
    """Return the level and the source of the functions that a line program describes."""
    is_named = unit is not None and unit.source is not None and not unit.source.startswith("<")
    source = unit.source if unit and is_named else main_source(program.files.by_number.values())
    return unit.level if unit else Level.LINE_DIRECTIVES, source


def _code_map(
    sections: ElfDwarfSections, symbols: Iterable[elf.ElfSymbol], without_source: Iterable[elf.ElfSymbol]
) -> CodeMap:
    """Return the address range of each function, leaving out those in `without_source`.

    A function ends where the next begins at the latest, because a cubin kernel's size includes the helpers after it.
    """
    ends: dict[int, int] = {}
    for symbol in symbols:
        start = sections.address_of(symbol)
        end = start + symbol.size if symbol.size else sections.code.get(symbol.section, range(start)).stop
        ends[start] = max(end, ends.get(start, start))
    for start, following in pairwise(sorted(ends)):
        ends[start] = min(ends[start], following)
    for symbol in without_source:
        ends.pop(sections.address_of(symbol), None)
    return CodeMap(ends, sections.code.values())
