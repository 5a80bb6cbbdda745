"""Which host unit holds an address, by pyelftools over our mapped sections.

By itself it would copy every section into memory, and it cannot read zstd.
"""

import inspect
import io
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from elftools.dwarf.abbrevtable import AbbrevTable
from elftools.dwarf.dwarfinfo import DebugSectionDescriptor, DwarfConfig, DWARFInfo
from elftools.dwarf.ranges import BaseAddressEntry

from ..binary.view_file import file_over
from ..formats import elf
from ..formats.dwarf.sections import Sections

_NEEDED = ("info", "abbrev", "str", "str_offsets", "line_str", "addr", "ranges", "rnglists", "loclists")


class UnitRanges:
    def __init__(self, file: elf.Elf, sections: Sections, root_abbreviations: Mapping[int, tuple[int, int]]) -> None:
        """For each unit's offset, `root_abbreviations` has the place in `.debug_abbrev` of its first entry's."""
        dwarf, abbreviations = _FirstEntries(file, sections), sections.get("abbrev")
        self._pieces: list[tuple[int, int, int]] = []
        for unit, (start, end) in root_abbreviations.items():
            # On damaged DWARF pyelftools raises almost anything. That costs evidence only.
            with suppress(Exception):
                pieces = dwarf.pieces(unit, bytes(abbreviations[start:end]))
                # A function that the linker dropped keeps its range, at address 0 or 1.
                self._pieces += [(low, high, unit) for low, high in pieces if 1 < low < high]
        self._pieces.sort()

    def unit_at(self, address: int) -> int | None:
        index = bisect_right(self._pieces, address, key=lambda piece: piece[0]) - 1
        return self._pieces[index][2] if index >= 0 and address < self._pieces[index][1] else None


class _FirstEntries(DWARFInfo):
    """Is given one abbreviation of each unit. To parse and keep the whole table takes 7 ms and 100 kB for each."""

    def __init__(self, file: elf.Elf, sections: Sections) -> None:
        # The constructor wants every section by name, and gains one in most releases.
        arguments: dict[str, Any] = dict.fromkeys(inspect.signature(DWARFInfo).parameters)
        arguments["config"] = DwarfConfig(file.order == "little", "", file.word_size)
        for name in _NEEDED:
            if data := memoryview(sections.get(name)):
                descriptor = DebugSectionDescriptor(file_over(data), f".debug_{name}", 0, len(data), 0)
                arguments[f"debug_{name}_sec"] = descriptor
        super().__init__(**arguments)
        self._abbreviation = b""
        self._tables: dict[bytes, AbbrevTable] = {}

    def get_abbrev_table(self, offset: int) -> AbbrevTable:
        if self._abbreviation not in self._tables:
            self._tables[self._abbreviation] = AbbrevTable(self.structs, io.BytesIO(self._abbreviation + b"\0"), 0)
        return self._tables[self._abbreviation]

    def pieces(self, offset: int, abbreviation: bytes) -> Iterator[tuple[int, int]]:
        self._abbreviation = abbreviation
        unit = self.get_CU_at(offset)
        attributes: Any = unit.get_top_DIE().attributes
        base = attributes["DW_AT_low_pc"].value if "DW_AT_low_pc" in attributes else 0
        if high := attributes.get("DW_AT_high_pc"):
            yield base, high.value if high.form.startswith("DW_FORM_addr") else base + high.value
        elif (listed := attributes.get("DW_AT_ranges")) and (lists := self.range_lists()):
            for entry in lists.get_range_list_at_offset(listed.value, unit):
                if isinstance(entry, BaseAddressEntry):
                    base = entry.base_address
                else:
                    start = 0 if entry.is_absolute else base
                    yield start + entry.begin_offset, start + entry.end_offset
