"""Reads the level, source and producer of each compile unit, following split DWARF and dwz's imports."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from ...context import ReadContext
from ...formats.dwarf.sections import DwarfSections, ElfDwarfSections, SectionsWithSupplement
from ...formats.dwarf.units import (
    DW_AT_APPLE_flags,
    DW_AT_APPLE_optimized,
    DW_AT_comp_dir,
    DW_AT_name,
    DW_AT_producer,
    DW_AT_stmt_list,
    Unit,
    read_units,
)
from ...model import Level
from ...provenance import OptionsOrigin, RecordedOptions, Tool, split_arguments

if TYPE_CHECKING:
    from .imported_units import ImportedUnits
    from .split_units import SplitUnits


class UnitInfo(NamedTuple):
    """The facts about one compile unit, with the units that hold its attributes and its DIEs."""

    skeleton: Unit  # This is the unit in the file itself, which names the line program.
    die_unit: Unit  # This is the split unit in the .dwo if one was found, and otherwise `skeleton` itself.
    level: Level
    source: str | None
    folder: str | None
    producer: str | None
    recorded: RecordedOptions | None
    optimized: bool | None
    missing_dwo: str | None  # This names the .dwo if the unit has one that was not found.


def describe_units(sections: DwarfSections, context: ReadContext) -> list[UnitInfo]:
    """Return the facts about each compile unit in the input's sections."""
    units = UnitInfoReader(sections, context, context.input_path)
    return list(map(units.describe, units))


class UnitInfoReader:
    """A reader for the compile units of the file at `path`, which is the input or its debug file."""

    def __init__(self, sections: DwarfSections, context: ReadContext, path: str) -> None:
        self._context, self._path = context, path
        self._supplement = _supplement(sections, context, path) if isinstance(sections, ElfDwarfSections) else None
        self.sections = SectionsWithSupplement(sections, self._supplement) if self._supplement else sections

    def __iter__(self) -> Iterator[Unit]:
        """Yield the compile units, and then each partial unit whose line program no compile unit names.

        dwz moves what several units share into partial units, which borrow the line program of one of them.
        """
        partial, programs = [], set[int | None]([None])
        for unit in read_units(self.sections):
            if unit.is_partial:
                partial.append(unit)
            else:
                programs.add(unit.number(DW_AT_stmt_list))
                yield unit
        yield from (unit for unit in partial if unit.number(DW_AT_stmt_list) not in programs)

    def dies_of(self, unit: Unit) -> Unit:
        """Return the unit that holds this unit's DIEs: its split unit if that is found, or else the unit itself."""
        return (unit.dwo_name and self._split_units.of(unit)) or unit

    def describe(self, unit: Unit) -> UnitInfo:
        """Return the facts about a unit. Its level is `full` if it, or a unit it imports, has a variable or a type."""
        die_unit = self.dies_of(unit)
        is_full = die_unit.describes_data or (die_unit.may_import and self._imported_units.describe_data(die_unit))
        producer, recorded = split_producer(die_unit.text(DW_AT_producer), die_unit.text(DW_AT_APPLE_flags))
        return UnitInfo(
            skeleton=unit,
            die_unit=die_unit,
            level=Level.FULL if is_full else Level.LINE_TABLES,
            source=die_unit.text(DW_AT_name),
            folder=unit.text(DW_AT_comp_dir),
            producer=producer,
            recorded=recorded,
            optimized=True if die_unit.number(DW_AT_APPLE_optimized) else None,
            missing_dwo=unit.dwo_name if die_unit is unit else None,
        )

    @cached_property
    def _split_units(self) -> "SplitUnits":
        from .split_units import SplitUnits

        return SplitUnits(self._context, self._path)

    @cached_property
    def _imported_units(self) -> "ImportedUnits":
        from .imported_units import ImportedUnits

        return ImportedUnits(self.sections, self._supplement)


def _supplement(sections: ElfDwarfSections, context: ReadContext, path: str) -> DwarfSections | None:
    """Return the sections of dwz's supplementary file, if the file names one and it is found."""
    if not (sections.file.section(".gnu_debugaltlink") or sections.file.section(".debug_sup")):
        return None
    from .debug_files import find_supplement

    found = find_supplement(sections.file, path, context)
    return found and ElfDwarfSections(found.file, context.limits)


def split_producer(producer: str | None, flags: str | None = None) -> tuple[str | None, RecordedOptions | None]:
    """Split DW_AT_producer into the compiler's name and its recorded options, for which `flags` is the fallback.

    GCC always appends its options to the producer, and clang does with `-grecord-command-line`.
    """
    name, dash, options = (producer or "").partition(" -")
    head, _, last = name.rpartition(" ")
    if dash and last.startswith("/"):  # clang starts the command line with its own path.
        name, options = head, f"{last} -{options}"
    elif dash:
        options = "-" + options
    options = options or flags or ""
    return name or None, RecordedOptions(
        Tool.DRIVER, OptionsOrigin.DWARF_PRODUCER, split_arguments(options)
    ) if options else None
