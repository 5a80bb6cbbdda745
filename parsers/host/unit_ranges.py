"""Finds the host compile unit that holds an address."""

from bisect import bisect_right
from collections.abc import Iterable
from contextlib import suppress

from ..errors import ReadError
from ..formats.dwarf.ranges import code_ranges
from ..formats.dwarf.units import Unit


class UnitRanges:
    """The address ranges of some compile units, as their root DIEs give them."""

    def __init__(self, units: Iterable[Unit]) -> None:
        self._ranges: list[tuple[int, int, int]] = []
        for unit in units:
            # A unit whose range list is damaged holds no address, and the other units can still be found.
            with suppress(ReadError):
                ranges = code_ranges(unit, unit, unit.root)
                # A function that the linker dropped keeps its range, at address 0 or 1.
                self._ranges += [(code.start, code.stop, unit.offset) for code in ranges if 1 < code.start < code.stop]
        self._ranges.sort()

    def unit_at(self, address: int) -> int | None:
        """Return the offset of the unit whose code includes `address`, or None if there is none."""
        index = bisect_right(self._ranges, address, key=lambda item: item[0]) - 1
        return self._ranges[index][2] if index >= 0 and address < self._ranges[index][1] else None
