"""Follows DW_TAG_imported_unit. dwz moves the DIEs that several compile units share into partial units."""

from bisect import bisect_right
from collections.abc import Iterator

from ...formats.dwarf.sections import DwarfSections
from ...formats.dwarf.units import DW_TAG_imported_unit, Unit, read_units

DW_AT_import, DW_FORM_ref_addr = 0x18, 0x10
DW_FORM_ref_sup4, DW_FORM_ref_sup8, DW_FORM_GNU_ref_alt = 0x1C, 0x24, 0x1F20
_SUPPLEMENT_FORMS = (DW_FORM_ref_sup4, DW_FORM_ref_sup8, DW_FORM_GNU_ref_alt)


class _Partials:
    """The partial units of one file."""

    def __init__(self, sections: DwarfSections | None) -> None:
        self._units = [unit for unit in read_units(sections) if unit.is_partial] if sections else []
        self._starts = [unit.offset for unit in self._units]

    def holding(self, offset: int) -> Unit | None:
        """Return the last partial unit that starts at or before this offset."""
        index = bisect_right(self._starts, offset) - 1
        return self._units[index] if index >= 0 else None


class ImportedUnits:
    """The partial units that compile units can import, from their own file and from its supplementary file."""

    def __init__(self, sections: DwarfSections, supplement: DwarfSections | None) -> None:
        self._own, self._shared = _Partials(sections), _Partials(supplement)
        self._without_data: set[Unit] = set()

    def describe_data(self, unit: Unit) -> bool:
        """Return whether a unit that this one imports, directly or not, has a variable or a type."""
        pending, seen = [(unit, self._own)], set[Unit]()
        while pending:
            for imported, file in self._imports(*pending.pop()):
                if imported.describes_data:
                    return True
                if imported not in seen and imported not in self._without_data:
                    seen.add(imported)
                    pending.append((imported, file))
        self._without_data |= seen
        return False

    def _imports(self, unit: Unit, home: _Partials) -> Iterator[tuple[Unit, _Partials]]:
        for _, abbreviation, offset in unit.dies({DW_TAG_imported_unit}):
            form, target = unit.attributes(abbreviation, offset).get(DW_AT_import, (0, None))
            if isinstance(target, int) and form in (DW_FORM_ref_addr, *_SUPPLEMENT_FORMS):
                file = home if form == DW_FORM_ref_addr else self._shared
                if imported := file.holding(target):
                    yield imported, file
