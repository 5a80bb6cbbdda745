"""Reads a .dwp package, which holds the .dwo files of a link with an index by unit id (DWARF 5, section 7.3.5)."""

from ...binary.cursor import Bytes, Cursor, records, window
from .sections import DwarfSections, ElfDwarfSections

_WHAT = ".debug_cu_index"
# These are the DW_SECT_* numbers of the sections that a unit's DIEs refer to. Version 2 is GNU's, for DWARF 4.
_COLUMNS = {
    2: {1: "info", 3: "abbrev", 4: "line", 5: "loc", 6: "str_offsets"},
    5: {1: "info", 3: "abbrev", 4: "line", 5: "loclists", 6: "str_offsets", 8: "rnglists"},
}


class DwarfPackage:
    """The compile unit index of a .dwp file."""

    def __init__(self, sections: ElfDwarfSections, index: Bytes) -> None:
        self._sections = sections
        cursor, prefix = Cursor(index, _WHAT, order=sections.order), sections.file.header.prefix
        # Version 5 has two bytes and two of padding where version 2 has four.
        version = max(cursor.uint(2), cursor.uint(2))
        if version not in _COLUMNS:
            raise cursor.error(f"expected version 2 or 5, found {version}")
        columns, units, slots = cursor.fields(prefix + "III")
        ids = records(prefix + "Q", memoryview(cursor.take(8 * slots)))
        rows = records(prefix + "I", memoryview(cursor.take(4 * slots)))
        self._rows = {unit_id: row - 1 for (unit_id,), (row,) in zip(ids, rows, strict=True) if row}
        self._names = [_COLUMNS[version].get(cursor.uint(4)) for _ in range(columns)]
        self._offsets, self._sizes = cursor.take(4 * columns * units), cursor.take(4 * columns * units)

    @property
    def unit_ids(self) -> list[int]:
        """The ids of the split units in the package."""
        return list(self._rows)

    def sections_of(self, unit_id: int) -> DwarfSections | None:
        """Return the sections as the unit's own .dwo held them, or None if the package lacks the unit."""
        if unit_id not in self._rows:
            return None
        start = 4 * len(self._names) * self._rows[unit_id]
        offsets, sizes = (
            Cursor(table, _WHAT, start, order=self._sections.order) for table in (self._offsets, self._sizes)
        )
        spans = {name: (offsets.uint(4), sizes.uint(4)) for name in self._names}
        return _Contributions(self._sections, spans)


class _Contributions:
    def __init__(self, whole: DwarfSections, spans: dict[str | None, tuple[int, int]]) -> None:
        self.order = whole.order
        self._whole, self._spans = whole, spans

    def get(self, name: str, /) -> Bytes:
        data = self._whole.get(name)
        if name == "str":  # All units share the string section.
            return data
        return window(memoryview(data), *self._spans.get(name, (0, 0)), f".debug_{name}.dwo")
