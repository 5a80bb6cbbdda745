"""Reads host compile units. Host DWARF can be gigabytes, so only the start of each unit with an image is read."""

from collections.abc import Mapping
from functools import cached_property

from ..binary.cursor import Cursor
from ..binary.files import release
from ..context import ReadContext
from ..formats import elf
from ..formats.dwarf.lines import LineProgram, read_programs
from ..formats.dwarf.sections import ElfDwarfSections
from ..formats.dwarf.units import Abbreviations, DW_AT_name, DW_AT_producer, DW_AT_stmt_list, Unit
from ..images.dwarf.compile_units import UnitInfoReader
from ..images.dwarf.debug_files import DebugFile
from ..model import HostUnit
from ..paths import C_FAMILY_ENDINGS, base_name, stem_of
from ..provenance import KnownProducer, OptionsOrigin, RecordedOptions, Tool, split_arguments
from .nvcc_names import nvcc_stem, source_for
from .unit_ranges import UnitRanges

_UNITS_PER_RELEASE = 256
_NVCC_GENERATED = (".cudafe1.cpp", ".cudafe1.stub.c", ".fatbin.c")


class HostDwarf:
    """The compile units of a host, identified by their offsets. A unit's name is "" if it lies in a missing file."""

    def __init__(self, debug: DebugFile, context: ReadContext) -> None:
        self._file = debug.file
        self._units = UnitInfoReader(ElfDwarfSections(debug.file, context.limits), context, debug.path)
        self._sections = self._units.sections
        self._described: dict[int, HostUnit] = {}
        self._may_launch_kernels: set[int] = set()
        self._tables: dict[int, Abbreviations] = {}
        self.names: dict[int, str] = {}
        self.by_base_name: dict[str, list[int]] = {}
        self._owned_programs: set[int | None] = set()
        for count, unit in enumerate(self._units, 1):
            self._owned_programs.add(unit.number(DW_AT_stmt_list))
            name = self.names[unit.offset] = self._name(unit)
            # GCC's own units launch no kernel, so their ranges need not be read.
            if not name or nvcc_stem(name) or not (unit.text(DW_AT_producer) or "").startswith("GNU "):
                self._may_launch_kernels.add(unit.offset)
            self.by_base_name.setdefault(base_name(name), []).append(unit.offset)
            if count % _UNITS_PER_RELEASE == 0:
                release(self._file.data)

    @cached_property
    def files_with_lines_only(self) -> set[str]:
        """The base names in line programs that no unit owns, as `-gline-directives-only` leaves them."""
        programs = (program for program in read_programs(self._sections) if program.offset not in self._owned_programs)
        return {base_name(path) for program in programs for path in program.files.by_number.values()}

    def unit(self, offset: int) -> HostUnit:
        """Return the source, debug level and producer of the compile unit at `offset`."""
        if offset not in self._described:
            self._described[offset] = self._describe(Unit(self._sections, self._cursor("info", offset), self._tables))
            if len(self._described) % _UNITS_PER_RELEASE == 0:
                release(self._file.data)
        return self._described[offset]

    def unit_at(self, address: int) -> int | None:
        """Return the offset of the unit whose code includes `address`, among the units that can launch kernels."""
        return self._ranges.unit_at(address)

    @cached_property
    def _ranges(self) -> UnitRanges:
        return UnitRanges(unit for unit in self._units if unit.offset in self._may_launch_kernels)

    def _name(self, unit: Unit) -> str:
        if name := unit.text(DW_AT_name) or self._units.dies_of(unit).text(DW_AT_name):
            return name
        # From DWARF 5 on, a line table has a file 0, which is the unit's own.
        own = self._files(unit).get(0, "")
        return own if base_name(own) else ""

    def _describe(self, unit: Unit) -> HostUnit:
        found = self._units.describe(unit)
        name = self.names[unit.offset]
        stem = nvcc_stem(name)
        sources = self._nvcc_sources(unit) if stem else []
        source = next((path for path in sources if stem_of(path) == stem), source_for(stem)) if stem else name
        recorded = found.recorded or self._command_line
        return HostUnit(
            source=source,
            level=found.level,
            producer=found.producer,
            recorded=recorded,
            generated_by=KnownProducer.NVCC if stem else None,
            included_sources=tuple(path for path in sources if path != source),
        )

    def _nvcc_sources(self, unit: Unit) -> list[str]:
        """Return the real sources from the line table, since the unit is named after a file that nvcc generated."""
        paths = dict.fromkeys(self._files(unit).values())
        return [path for path in paths if path.endswith(C_FAMILY_ENDINGS) and not path.endswith(_NVCC_GENERATED)]

    def _files(self, unit: Unit) -> Mapping[int, str]:
        offset = unit.number(DW_AT_stmt_list)
        return {} if offset is None else LineProgram(self._sections, self._cursor("line", offset)).files.by_number

    def _cursor(self, section: str, offset: int) -> Cursor:
        return Cursor(self._sections.get(section), f".debug_{section}", offset, order=self._file.order)

    @cached_property
    def _command_line(self) -> RecordedOptions | None:
        """The options from `-frecord-command-line`. A link merges these, so they count only if there is one unit."""
        lines = self._file.strings_in(elf.COMMAND_LINES)
        if len(lines) == len(self.names) == 1:
            return RecordedOptions(Tool.DRIVER, OptionsOrigin.COMMAND_LINE_SECTION, split_arguments(lines[0]))
        return None
