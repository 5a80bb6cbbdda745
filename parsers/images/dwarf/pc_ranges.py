"""Where in the code a scope lies, and where a variable has a value."""

from bisect import bisect
from collections.abc import Iterable
from functools import cached_property

from ...errors import ReadError
from ...formats.dwarf import forms
from ...formats.dwarf.die_layouts import DieLayout
from ...formats.dwarf.locations import located_ranges
from ...formats.dwarf.ranges import DW_AT_high_pc, code_ranges
from ...formats.dwarf.units import Attributes, DW_AT_const_value, DW_AT_location, DW_AT_low_pc, DW_AT_ranges, Unit

Bounds = list[int]  # the start and the end of each piece, in turn
_OF_SCOPE = (DW_AT_low_pc, DW_AT_high_pc, DW_AT_ranges)


def is_range_attribute(attribute: int, form: int) -> bool:
    return attribute in _OF_SCOPE or attribute in (DW_AT_location, DW_AT_const_value)


class PcRangeReader:
    """For one unit. A list that cannot be read is empty, and `broken` says why the first such one was."""

    def __init__(self, unit: Unit, skeleton: Unit, has_addresses: bool = True) -> None:
        """`skeleton` is `unit` itself unless the DWARF is split."""
        self._unit, self._skeleton = unit, skeleton
        self._has_addresses = has_addresses
        self.broken: ReadError | None = None

    def of_scope(self, layout: DieLayout, values: tuple[int, ...]) -> Bounds:
        try:
            entry: Attributes = {name: (form, values[index]) for name, (form, index) in layout.where.items()}
            return _flat(code_ranges(self._unit, self._skeleton, entry))
        except ReadError as error:
            self.broken = self.broken or error
            return []

    def covered(self, scope: "DwarfScope", layout: DieLayout, values: tuple[int, ...]) -> int | None:
        """The bytes of its scope in which a variable has a value, or None if it has none anywhere."""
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
    """A function, an inlined call or a block. Its pieces are read when first needed, as many hold no variable."""

    def __init__(self, places: PcRangeReader, layout: DieLayout, values: tuple[int, ...]) -> None:
        self._entry = places, layout, values

    @cached_property
    def _bounds(self) -> Bounds:
        places, layout, values = self._entry
        return places.of_scope(layout, values)

    @property
    def start(self) -> int | None:
        return self._bounds[0] if self._bounds else None

    @cached_property
    def size(self) -> int:
        return max(0, sum(self._bounds[1::2]) - sum(self._bounds[::2]))

    def overlap(self, bounds: Bounds) -> int:
        ordered, bytes_below = self._steps
        # Between the bounds of a piece the index is odd, and the count grows with the address.
        counts = [bytes_below[(index := bisect(ordered, at))] + (index & 1) * at for at in bounds]
        return max(0, min(self.size, sum(counts[1::2]) - sum(counts[::2])))

    @cached_property
    def _steps(self) -> tuple[Bounds, list[int]]:
        ordered, bytes_below = sorted(self._bounds), [0]
        for index, bound in enumerate(ordered):
            bytes_below.append(bytes_below[-1] + (bound if index & 1 else -bound))
        return ordered, bytes_below


def _flat(pieces: Iterable[range]) -> Bounds:
    return [bound for piece in pieces for bound in (piece.start, max(piece.start, piece.stop))]
