"""Follows an entry to the ones that complete it: an inlined or out-of-line copy names nothing by itself."""

from bisect import bisect_right
from collections.abc import Iterable

from . import forms
from .units import Attributes, Unit

DW_AT_abstract_origin, DW_AT_specification = 0x31, 0x47
DW_AT_linkage_name, DW_AT_MIPS_linkage_name = 0x6E, 0x2007
_LONGEST_CHAIN = 4  # copy, abstract instance, declaration


class DieReferences:
    def __init__(self, units: Iterable[Unit]) -> None:
        """All the units of one section, since link-time optimisation inlines from one into another."""
        self._units = sorted(units, key=lambda unit: unit.offset)
        self._starts = [unit.offset for unit in self._units]

    def text(self, unit: Unit, die: Attributes, *attributes: int) -> str | None:
        """The first of these attributes that the entry has or inherits."""
        chain = [(unit, die)]
        while len(chain) < _LONGEST_CHAIN and (origin := self._origin(*chain[-1])):
            chain.append(origin)
        found = (owner.string(*values[wanted]) for wanted in attributes for owner, values in chain if wanted in values)
        return next(filter(None, found), None)

    def target(self, unit: Unit, form: int, value: forms.Value) -> tuple[Unit, int] | None:
        """The unit and the offset of the entry to which an attribute of `unit` leads."""
        if not isinstance(value, int):
            return None
        if form in forms.UNIT_REFERENCE_FORMS:
            return unit, unit.offset + value
        if form == forms.DW_FORM_ref_addr and (following := bisect_right(self._starts, value)):
            return self._units[following - 1], value
        return None

    def _origin(self, unit: Unit, die: Attributes) -> tuple[Unit, Attributes] | None:
        found = self.target(unit, *die.get(DW_AT_abstract_origin) or die.get(DW_AT_specification) or (0, 0))
        return found and (found[0], found[0].die_at(found[1]))
