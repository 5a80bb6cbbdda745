"""pyelftools over our mapped sections. By itself it would copy every section into memory, and it cannot read zstd."""

import inspect
from functools import cached_property
from typing import Any

from elftools.dwarf.dwarfinfo import DebugSectionDescriptor, DwarfConfig, DWARFInfo
from elftools.dwarf.enums import ENUM_DW_TAG
from elftools.dwarf.ranges import BaseAddressEntry

from ..binary.cursor import text_of
from ..binary.view_file import file_over
from ..formats import elf
from ..formats.dwarf.sections import ElfSections
from ..formats.dwarf.units import FULL_TAGS
from ..model import Level

_FULL_TAGS = frozenset(name for name, tag in ENUM_DW_TAG.items() if tag in FULL_TAGS)
_NEEDED = ("info", "abbrev", "str", "str_offsets", "line_str", "addr", "ranges", "rnglists", "loclists")


class ElftoolsUnits:
    """On damaged DWARF pyelftools raises almost anything. That costs evidence only, so it yields no facts."""

    def __init__(self, file: elf.Elf, sections: ElfSections) -> None:
        self._file, self._sections = file, sections

    def facts(self, offset: int, may_be_full: bool) -> tuple[Level, str | None] | None:
        """The level and DW_AT_producer."""
        try:
            unit = self._dwarf.get_CU_at(offset)
            producer = unit.get_top_DIE().attributes.get("DW_AT_producer")
            is_full = may_be_full and any(entry.tag in _FULL_TAGS for entry in unit.iter_DIEs())
            return Level.FULL if is_full else Level.LINE_TABLES, producer and text_of(producer.value)
        except Exception:
            return None

    def ranges(self, offset: int) -> list[tuple[int, int]]:
        try:
            return self._ranges(self._dwarf.get_CU_at(offset))
        except Exception:
            return []

    def _ranges(self, unit: Any) -> list[tuple[int, int]]:
        attributes = unit.get_top_DIE().attributes
        base = attributes["DW_AT_low_pc"].value if "DW_AT_low_pc" in attributes else 0
        if high := attributes.get("DW_AT_high_pc"):
            return [(base, high.value if high.form.startswith("DW_FORM_addr") else base + high.value)]
        found = []
        for entry in self._dwarf.range_lists().get_range_list_at_offset(attributes["DW_AT_ranges"].value, unit):
            if isinstance(entry, BaseAddressEntry):
                base = entry.base_address
            else:
                start = 0 if entry.is_absolute else base
                found.append((start + entry.begin_offset, start + entry.end_offset))
        return found

    @cached_property
    def _dwarf(self) -> Any:
        # The constructor wants every section by name, and gains one in most releases.
        arguments: dict[str, Any] = dict.fromkeys(inspect.signature(DWARFInfo).parameters)
        arguments["config"] = DwarfConfig(self._file.order == "little", "", self._file.word_size)
        for name in _NEEDED:
            if data := memoryview(self._sections.get(name)):
                arguments[f"debug_{name}_sec"] = DebugSectionDescriptor(
                    file_over(data), f".debug_{name}", 0, len(data), 0
                )
        return DWARFInfo(**arguments)
