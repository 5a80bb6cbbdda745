"""Reads the address ranges of scopes, and measures in how much of its scope a variable has a location."""

from bisect import bisect
from collections.abc import Iterable
from functools import cached_property

from ...errors import ReadError
from ...formats.dwarf import forms
from ...formats.dwarf.die_layouts import DieLayout
from ...formats.dwarf.locations import located_ranges
from ...formats.dwarf.ranges import DW_AT_high_pc, code_ranges
from ...formats.dwarf.units import Attributes, DW_AT_const_value, DW_AT_location, DW_AT_low_pc, DW_AT_ranges, Unit

Bounds = list[int]  # The start and the end of each range alternate.
_OF_SCOPE = (DW_AT_low_pc, DW_AT_high_pc, DW_AT_ranges)


def is_range_attribute(attribute: int, form: int) -> bool:
    """Return whether the attribute gives a scope's addresses, or a variable's location or value."""
    return attribute in _OF_SCOPE or attribute in (DW_AT_location, DW_AT_const_value)


class PcRangeReader:
    """A reader of one unit's range and location lists.

    An unreadable list counts as empty, and `broken` keeps the first such error.
    """

    def __init__(self, unit: Unit, skeleton: Unit, has_addresses: bool = True) -> None:
        """Prepare to read `unit`, which is its own `skeleton` unless the DWARF is split."""
        self._unit, self._skeleton = unit, skeleton
        self._has_addresses = has_addresses
        self.broken: ReadError | None = None

    def of_scope(self, layout: DieLayout, values: tuple[int, ...]) -> Bounds:
        """Return the address ranges of a scope's DIE."""
        try:
            die: Attributes = {name: (form, values[index]) for name, (form, index) in layout.where.items()}
            return _flat(code_ranges(self._unit, self._skeleton, die))
        except ReadError as error:
            self.broken = self.broken or error
            return []

    def covered(self, scope: "DwarfScope", layout: DieLayout, values: tuple[int, ...]) -> int | None:
        """Return in how many bytes of its scope a variable has a value, or None if it has none anywhere."""
        if DW_AT_const_value in layout.where:
            return scope.size
        if DW_AT_location not in layout.where:
            return None
        form, index = layout.where[DW_AT_location]
        if form in forms.BLOCK_FORMS:
            return scope.size if values[index] else None
        if not self._has_addresses:
            return 0
        bounds = self._located(form, values[index])
        return scope.overlap(bounds) if bounds[::2] != bounds[1::2] else None

    def _located(self, form: int, value: int) -> Bounds:
        try:
            return _flat(located_ranges(self._unit, self._skeleton, form, value))
        except ReadError as error:
            self.broken = self.broken or error
            return []


class DwarfScope:
    """A function, an inlined call or a block. Its ranges are read when first needed, as many hold no variable."""

    def __init__(self, ranges: PcRangeReader, layout: DieLayout, values: tuple[int, ...]) -> None:
        self._die = ranges, layout, values

    @cached_property
    def _bounds(self) -> Bounds:
        ranges, layout, values = self._die
        return ranges.of_scope(layout, values)

    @property
    def start(self) -> int | None:
        """The start of the scope's first range, or None if it has no code."""
        return self._bounds[0] if self._bounds else None

    @cached_property
    def size(self) -> int:
        """The number of bytes of code in the scope."""
        return max(0, sum(self._bounds[1::2]) - sum(self._bounds[::2]))

    def overlap(self, bounds: Bounds) -> int:
        """Return how many bytes of the given ranges lie inside the scope."""
        ordered, bytes_below = self._steps
        # Between the bounds of a piece the index is odd, and the count grows with the address.
        counts = [bytes_below[(index := bisect(ordered, at))] + (index & 1) * at for at in bounds]
        return max(0, min(self.size, sum(counts[1::2]) - sum(counts[::2])))

    @cached_property
    def _steps(self) -> tuple[Bounds, list[int]]:
        """The sorted bounds and their running sums, from which `overlap` gets the scope's bytes below an address."""
        ordered, bytes_below = sorted(self._bounds), [0]
        for index, bound in enumerate(ordered):
            bytes_below.append(bytes_below[-1] + (bound if index & 1 else -bound))
        return ordered, bytes_below


def _flat(pieces: Iterable[range]) -> Bounds:
    return [bound for piece in pieces for bound in (piece.start, max(piece.start, piece.stop))]
