"""Finds attributes that refer to no DIE or string. One of them makes gdb drop the DWARF of the whole image."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from ...binary.cursor import Bytes, Cursor
from ...errors import ReadError
from ...formats.dwarf import forms
from ...formats.dwarf.die_layouts import DieLayout, DieValues
from ...formats.dwarf.units import Unit

DW_AT_sibling = 0x01  # It may lead to the null entry that ends a list of siblings.
STRING_FORMS = forms.STRING_INDEX_FORMS | {forms.DW_FORM_strp, forms.DW_FORM_line_strp}
_REFERENCE_FORMS = forms.UNIT_REFERENCE_FORMS | {forms.DW_FORM_ref_addr}
_BATCH = 4096


def is_reference(attribute: int, form: int) -> bool:
    """Return whether an attribute of this form must lead to a DIE or a string."""
    return form in STRING_FORMS or (form in _REFERENCE_FORMS and attribute != DW_AT_sibling)


class ReferenceCheck:
    """A check of the references in one `.debug_info` section.

    It observes a walk over the DIEs that is made anyway, since a second walk would cost as much as the first.
    """

    def __init__(self, section: Bytes) -> None:
        self._data = section
        self.has_values = bytearray(len(section) + 1)  # It is 1 right after each DIE's abbreviation code.
        self.targets: set[int] = set()
        self._found: list[str] = []

    def watch(self, unit: Unit, dies: Iterable[DieValues]) -> Iterator[DieValues]:
        """Yield the DIEs unchanged, while recording where each is and what it refers to."""
        batches: defaultdict[DieLayout, list[tuple[int, ...]]] = defaultdict(list)
        has_values = self.has_values
        for die in dies:
            _, offset, layout, values = die
            has_values[offset] = 1
            batch = batches[layout]
            batch.append(values)
            if len(batch) == _BATCH:
                self._check_batch(unit, layout, batches.pop(layout))
            yield die
        for layout, batch in batches.items():
            self._check_batch(unit, layout, batch)

    def dangling(self) -> Iterator[str]:
        """Yield a message for each dangling reference. Call this after all units have been walked."""
        yield from self._found
        for target in sorted(self.targets):
            if not self._is_die(target):
                yield f"a DIE refers to offset {target:#x} of .debug_info, where no DIE starts"

    def _check_batch(self, unit: Unit, layout: DieLayout, batch: list[tuple[int, ...]]) -> None:
        """Check or record the references of several DIEs that have the same layout."""
        columns = list(zip(*batch, strict=True))
        for attribute, (form, index) in layout.where.items():
            if not is_reference(attribute, form):
                continue
            column = set(columns[index])
            if form == forms.DW_FORM_ref_addr:
                self.targets |= column
            elif form in STRING_FORMS:
                try:
                    unit.string(form, max(column))
                except ReadError:
                    self._found.append(f"a DIE of the unit at {unit.offset:#x} names a string outside its table")
            elif unit.offset + max(column) >= unit.end:
                self._found.append(f"a DIE of the unit at {unit.offset:#x} refers past its end, to {max(column):#x}")
            else:
                self.targets.update(unit.offset + offset for offset in column)

    def _is_die(self, offset: int) -> bool:
        cursor = Cursor(self._data, ".debug_info", offset)
        try:
            return bool(cursor.uleb() and self.has_values[cursor.offset])
        except ReadError:
            return False
