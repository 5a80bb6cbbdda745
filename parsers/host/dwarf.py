"""Host units. Host DWARF can be gigabytes, so only the units that have an image are read, and only their start."""

import posixpath
from bisect import bisect_right
from functools import cached_property
from typing import TYPE_CHECKING

from ..binary.cursor import Cursor
from ..binary.files import release
from ..context import Context
from ..formats import elf
from ..formats.dwarf.lines import LineProgram, read_programs
from ..formats.dwarf.sections import ElfSections
from ..formats.dwarf.units import DW_AT_name, DW_AT_stmt_list, Unit, read_units
from ..images.dwarf.description import describe, split_producer
from ..model import HostUnit
from ..paths import base_name
from ..provenance import Origin, Recorded, Tool, Writer, split_arguments
from .ties import nvcc_stem

if TYPE_CHECKING:
    from .elftools_units import ElftoolsUnits

# pyelftools parses a unit's whole abbreviation table to read its first entry, which takes 10 ms or more.
# Past this many units the lean reader, which gives the same facts, takes over.
UNITS_FOR_ELFTOOLS = 16
_UNITS_PER_RELEASE = 256


class HostDwarf:
    """Units are known by their offset."""

    def __init__(self, file: elf.Elf, context: Context) -> None:
        self._file, self._context = file, context
        self._sections = ElfSections(file, context.limits)
        self._described: dict[int, HostUnit] = {}
        self.names: dict[int, str] = {}
        self.by_base_name: dict[str, list[int]] = {}
        self._owned_programs: set[int | None] = set()
        for count, unit in enumerate(read_units(self._sections), 1):
            self._owned_programs.add(unit.number(DW_AT_stmt_list))
            name = self.names[unit.offset] = self._name(unit)
            self.by_base_name.setdefault(base_name(name), []).append(unit.offset)
            if count % _UNITS_PER_RELEASE == 0:
                release(file.data)

    @cached_property
    def files_with_lines_only(self) -> set[str]:
        """Base names from line programs that no unit owns, as `-gline-directives-only` leaves them."""
        programs = (program for program in read_programs(self._sections) if program.offset not in self._owned_programs)
        return {base_name(path) for program in programs for path in program.files.by_number.values()}

    def unit(self, offset: int) -> HostUnit:
        if offset not in self._described:
            self._described[offset] = self._describe(self._lean_unit(offset))
        return self._described[offset]

    def unit_at(self, address: int) -> int | None:
        index = bisect_right(self._ranges, (address, float("inf"))) - 1
        return self._ranges[index][2] if index >= 0 and address < self._ranges[index][1] else None

    @cached_property
    def _elftools(self) -> "ElftoolsUnits":
        from .elftools_units import ElftoolsUnits

        return ElftoolsUnits(self._file, self._sections)

    @cached_property
    def _ranges(self) -> list[tuple[int, int, int]]:
        # A function that the linker dropped keeps its range, at address 0 or 1.
        return sorted((low, high, unit) for unit in self.names for low, high in self._elftools.ranges(unit) if low > 1)

    def _lean_unit(self, offset: int) -> Unit:
        return Unit(
            self._sections, Cursor(self._sections.get("info"), ".debug_info", offset, order=self._file.order), {}
        )

    def _name(self, unit: Unit) -> str:
        name = unit.text(DW_AT_name)
        if name is None and unit.dwo_name:
            name = describe(unit, self._context.side_files, self._context.limits).source
        return name or ""

    def _describe(self, unit: Unit) -> HostUnit:
        is_one_of_few = len(self._described) < UNITS_FOR_ELFTOOLS or not self._context.detail.may_shortcut
        facts = (
            self._elftools.facts(unit.offset, unit.may_describe_data) if is_one_of_few and not unit.dwo_name else None
        )
        if facts:
            level, (producer, recorded) = facts[0], split_producer(facts[1])
        else:
            lean = describe(unit, self._context.side_files, self._context.limits)
            level, producer, recorded = lean.level, lean.producer, lean.recorded
        name = self.names[unit.offset]
        stem = nvcc_stem(name)
        source = self._nvcc_source(unit, stem) if stem else name
        return HostUnit(source, level, producer, recorded or self._command_line(), Writer.NVCC if stem else None)

    def _nvcc_source(self, unit: Unit, stem: str) -> str:
        """The unit bears the name of nvcc's generated file. The real one is in its line table."""
        offset = unit.number(DW_AT_stmt_list)
        paths = {}
        if offset is not None:
            cursor = Cursor(self._sections.get("line"), ".debug_line", offset, order=self._file.order)
            paths = LineProgram(self._sections, cursor).files.by_number
        own = (
            p
            for p in paths.values()
            if posixpath.splitext(base_name(p))[0] == stem and p.endswith((".cu", ".cpp", ".cc"))
        )
        return next(own, f"{stem}.cu")

    def _command_line(self) -> Recorded | None:
        """From `-frecord-command-line`. A link merges these, so one counts only where there is one unit."""
        lines = self._file.strings_in(elf.COMMAND_LINES)
        return (
            Recorded(Tool.DRIVER, Origin.COMMAND_LINE_SECTION, split_arguments(lines[0]))
            if len(lines) == len(self.names) == 1
            else None
        )
