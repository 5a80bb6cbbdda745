"""Follows a DIE to its abstract origin and specification, because an inlined or out-of-line instance has no name
itself.
"""

from bisect import bisect_right
from collections.abc import Iterable

from . import forms
from .units import Attributes, Unit

DW_AT_abstract_origin, DW_AT_specification = 0x31, 0x47
DW_AT_linkage_name, DW_AT_MIPS_linkage_name = 0x6E, 0x2007
_LONGEST_CHAIN = 4  # A chain usually has a concrete instance, an abstract instance and a declaration.


class DieReferences:
    """A resolver of references between DIEs."""

    def __init__(self, units: Iterable[Unit]) -> None:
        """Take all the units of one section, since link-time optimisation inlines from one unit into another."""
        self._units = sorted(units, key=lambda unit: unit.offset)
        self._starts = [unit.offset for unit in self._units]

    def text(self, unit: Unit, die: Attributes, *attributes: int) -> str | None:
        """Return the value of the first of these string attributes that the DIE has or inherits, or None."""
        chain = [(unit, die)]
        while len(chain) < _LONGEST_CHAIN and (origin := self._origin(*chain[-1])):
            chain.append(origin)
        found = (owner.string(*values[wanted]) for wanted in attributes for owner, values in chain if wanted in values)
        return next(filter(None, found), None)

    def target(self, unit: Unit, form: int, value: forms.Value) -> tuple[Unit, int] | None:
        """Return the unit and the offset of the DIE that an attribute value of `unit` refers to, or None."""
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
