"""Finds the DIEs that `-gsplit-dwarf` moved out of a file, in a .dwp package beside it or in each unit's .dwo.

A file counts only if it holds the unit's id. A stale or damaged one is treated as missing.
"""

import os
import posixpath
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain

from ...binary.files import open_any
from ...context import ReadContext
from ...errors import ReadError
from ...formats.dwarf.package import DwarfPackage
from ...formats.dwarf.sections import DwarfSections, ElfDwarfSections
from ...formats.dwarf.units import DW_AT_comp_dir, Unit, read_units
from ...formats.elf import MAGIC, Elf
from ...limits import Limits
from ...model import Level
from ...paths import base_name


class SplitUnits:
    """A finder for the split units of one input."""

    def __init__(self, context: ReadContext, dwarf_path: str) -> None:
        self._context = context
        self._owners = (context.input_path, dwarf_path)

    def of(self, skeleton: Unit) -> Unit | None:
        """Return the split unit that belongs to a skeleton unit, or None if it is not found."""
        name, unit_id = skeleton.dwo_name, skeleton.dwo_id
        if name is None or unit_id is None:
            return None
        for package in self._packages:
            with suppress(ReadError):
                if (sections := package.sections_of(unit_id)) and (unit := _unit_with(unit_id, sections)):
                    return unit
        recorded = posixpath.join(skeleton.text(DW_AT_comp_dir) or "", name)
        for data in self._context.side_files([recorded, name, base_name(name)]):
            with suppress(ReadError):
                if data[:4] == MAGIC and (unit := _unit_with(unit_id, self._sections(data))):
                    return unit
        return None

    @cached_property
    def _packages(self) -> list[DwarfPackage]:
        return list(self._open_packages())

    def _open_packages(self) -> Iterator[DwarfPackage]:
        member = self._context.member
        on_disk = open_any(f"{name}.dwp" for path in self._owners for name in (path, os.path.realpath(path)))
        for data in chain(self._context.in_package(f"{member}.dwp") if member else (), on_disk):
            with suppress(ReadError):
                if data[:4] == MAGIC:
                    yield _package(self._sections(data), self._context.limits)

    def _sections(self, data: memoryview) -> ElfDwarfSections:
        return ElfDwarfSections(Elf(data), self._context.limits, suffix=".dwo")


def level_of_split_file(file: Elf, limits: Limits) -> Level:
    """Return the level of a .dwo or .dwp file that is read without the binary that names it."""
    whole = ElfDwarfSections(file, limits, suffix=".dwo")
    parts: Iterable[DwarfSections | None] = [whole]
    if file.section(".debug_cu_index"):
        package = _package(whole, limits)
        parts = map(package.sections_of, package.unit_ids)
    is_full = any(unit.describes_data for part in parts if part for unit in read_units(part))
    return Level.FULL if is_full else Level.LINE_TABLES


def _package(sections: ElfDwarfSections, limits: Limits) -> DwarfPackage:
    return DwarfPackage(sections, ElfDwarfSections(sections.file, limits).get("cu_index"))


def _unit_with(unit_id: int, sections: DwarfSections) -> Unit | None:
    return next((unit for unit in read_units(sections) if unit.dwo_id == unit_id), None)
