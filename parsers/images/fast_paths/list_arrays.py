"""Decodes DWARF 5 range and location lists into arrays. Anything that LLVM does not write raises `NeedsSlowPath`."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...formats.dwarf.ranges import ListEntry, offset_table
from ...formats.dwarf.units import DW_AT_addr_base, Unit
from .arrays import LEB_BLOCK, ByteArray, IntArray, NeedsSlowPath, checked, read, uleb

_PIECES_AT_ONCE = 1 << 13
_HEADER_SIZE, _LENGTH_SIZE = 12, 4
_LONGEST_NUMBER = 10
_NO_BASE = -1
_SETS_BASE = ListEntry.BASE_ADDRESSX.value
# For each of some list entries, this holds its list, its offset, and the offset of the base address in force.
_Step = tuple[IntArray, IntArray, IntArray]


class RangeArrays(NamedTuple):
    """Parallel arrays with one element for each address range."""

    owner: IntArray  # This is the index of the range's list among those that were asked for.
    start: IntArray
    end: IntArray


def addresses(skeleton: Unit, indexes: IntArray) -> IntArray:
    """Return the addresses at these indexes of `.debug_addr`."""
    data = np.frombuffer(skeleton.cursor_in("addr", 0).data, np.uint8)
    return checked(read(data, (skeleton.number(DW_AT_addr_base) or 0) + 8 * checked(indexes), 8)[0])


def list_ranges(
    unit: Unit, skeleton: Unit, section: str, base_attribute: int, indexes: IntArray
) -> Iterator[RangeArrays]:
    """Yield the ranges of the lists at these indexes, in batches. A location without an expression is left out."""
    if not len(indexes):
        return
    table = offset_table(unit, base_attribute)
    header = unit.cursor_in(section, table - _HEADER_SIZE)
    length, count = header.fields("<I4xI")
    data = np.frombuffer(header.data, np.uint8)[table : table - _HEADER_SIZE + _LENGTH_SIZE + length]
    if 4 * count > len(data):
        raise NeedsSlowPath
    offsets = read(data, 4 * np.arange(count), 4)[0]
    starts = offsets[checked(indexes)]
    first, end = starts.min(), offsets[offsets > starts.max()].min(initial=len(data))
    yield from _Lists(data[first:end], skeleton, has_expressions=section == "loclists").pieces(starts - first)


class _Lists:
    """A contiguous run of range lists or location lists."""

    def __init__(self, data: ByteArray, skeleton: Unit, has_expressions: bool) -> None:
        self._data, self._skeleton, self._has_expressions = data, skeleton, has_expressions

    def pieces(self, starts: IntArray) -> Iterator[RangeArrays]:
        batch: list[_Step] = []
        in_batch = 0
        for step in self._steps(starts):
            batch.append(step)
            if (in_batch := in_batch + len(step[0])) >= _PIECES_AT_ONCE:
                yield self._resolved(batch)
                batch, in_batch = [], 0
        if batch:
            yield self._resolved(batch)

    def _steps(self, at: IntArray) -> Iterator[_Step]:
        """Yield the first entry of all lists, then the second, and so on.

        A few lists have hundreds of entries, so a step does no more than it takes to find the next ones.
        """
        data, sizes = self._data, _number_sizes(self._data)
        owner, base, room = np.arange(len(at)), np.full(len(at), _NO_BASE), len(data)
        while len(goes_on := (kind := data.take(at)).nonzero()[0]):
            if len(goes_on) < len(at):
                owner, at, base, kind = owner[goes_on], at[goes_on], base[goes_on], kind[goes_on]
            if (room := room - len(at)) < 0:  # Lists are shared, and the plain reader has a budget for that.
                raise NeedsSlowPath
            is_base = kind == _SETS_BASE
            base = np.where(is_base, at, base)
            yield owner, at, base
            second = at + 1
            second += sizes.take(second)
            following = second + sizes.take(second)
            if self._has_expressions:
                lengths = data.take(following, mode="clip")
                lengths[is_base] = 0
                if lengths.max() < 0x80:
                    following += lengths + 1
                else:
                    following[~is_base] = read(data, following[~is_base], LEB_BLOCK)[1]
            at = np.where(is_base, second, following)

    def _resolved(self, batch: list[_Step]) -> RangeArrays:
        data, skeleton = self._data, self._skeleton
        owner, at, base = map(np.concatenate, zip(*batch, strict=True))
        origin, is_based = checked(np.full(len(at), skeleton.base_address)), base != _NO_BASE
        origin[is_based] = addresses(skeleton, uleb(data, base[is_based] + 1)[0])
        these = np.flatnonzero(at != base)
        owner, at, origin = owner[these], at[these], origin[these]
        first, following = uleb(data, at + 1)
        second, following = uleb(data, following)
        is_indexed = data.take(at) != ListEntry.OFFSET_PAIR
        if (data.take(at[is_indexed]) != ListEntry.STARTX_LENGTH).any():
            raise NeedsSlowPath
        origin[is_indexed] = addresses(skeleton, first[is_indexed])
        first[is_indexed] = 0
        pieces = RangeArrays(owner, checked(origin + checked(first)), checked(origin + checked(second)))
        if self._has_expressions and not (has_value := uleb(data, following)[0] > 0).all():
            return RangeArrays._make(column[has_value] for column in pieces)
        return pieces


def _number_sizes(data: ByteArray) -> ByteArray:
    """Return for each offset the size of a LEB128 number that starts there."""
    is_high = data > 0x7F
    sizes, goes_on = np.ones(len(data), np.uint8), is_high.copy()
    for size in range(1, _LONGEST_NUMBER):
        sizes[: len(goes_on)] += goes_on.view(np.uint8)
        goes_on = goes_on[:-1]
        goes_on &= is_high[size:]
    return sizes
