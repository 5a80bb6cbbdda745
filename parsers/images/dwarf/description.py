"""What one unit says of itself: its level, source and producer. Split units are followed to their .dwo."""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from ...errors import ReadError
from ...formats.dwarf.sections import ElfSections
from ...formats.dwarf.units import (
    DW_AT_APPLE_flags,
    DW_AT_APPLE_optimized,
    DW_AT_comp_dir,
    DW_AT_name,
    DW_AT_producer,
    Unit,
    read_units,
)
from ...formats.elf import MAGIC, Elf
from ...limits import Limits
from ...model import Level
from ...paths import base_name
from ...provenance import Origin, Recorded, Tool, split_arguments

SideFiles = Callable[[Iterable[str]], Iterator[memoryview]]


class Description(NamedTuple):
    skeleton: Unit
    entries: Unit  # the unit in the .dwo, or the same unit
    level: Level
    source: str | None
    folder: str | None
    producer: str | None
    recorded: Recorded | None
    optimized: bool | None
    missing_dwo: str | None


def describe(unit: Unit, side_files: SideFiles, limits: Limits) -> Description:
    split = find_split_unit(unit, side_files, limits)
    entries = split or unit
    producer, recorded = split_producer(entries.text(DW_AT_producer), entries.text(DW_AT_APPLE_flags))
    return Description(
        unit,
        entries,
        Level.FULL if entries.describes_data else Level.LINE_TABLES,
        entries.text(DW_AT_name),
        unit.text(DW_AT_comp_dir),
        producer,
        recorded,
        True if entries.number(DW_AT_APPLE_optimized) else None,
        None if split else unit.dwo_name,
    )


def find_split_unit(unit: Unit, side_files: SideFiles, limits: Limits) -> Unit | None:
    name = unit.dwo_name
    if name is None or unit.dwo_id is None:
        return None
    for data in side_files([posixpath.join(unit.text(DW_AT_comp_dir) or "", name), name, base_name(name)]):
        with suppress(ReadError):  # a stale or damaged file is as good as a missing one
            if data[:4] == MAGIC:
                for split in read_units(ElfSections(Elf(data), limits, suffix=".dwo")):
                    if split.dwo_id == unit.dwo_id:
                        return split
    return None


def split_producer(producer: str | None, flags: str | None = None) -> tuple[str | None, Recorded | None]:
    """GCC always appends its options to the producer, and clang does with `-grecord-command-line`."""
    name, dash, options = (producer or "").partition(" -")
    head, _, last = name.rpartition(" ")
    if dash and last.startswith("/"):  # clang starts the command line with its own path
        name, options = head, f"{last} -{options}"
    elif dash:
        options = "-" + options
    options = options or flags or ""
    return name or None, Recorded(Tool.DRIVER, Origin.DWARF_PRODUCER, split_arguments(options)) if options else None
