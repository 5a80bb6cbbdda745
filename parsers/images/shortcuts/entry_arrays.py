"""The entries of a DWARF 5 unit, and its lists of addresses, as arrays. Whatever LLVM does not write is `Unusual`."""

from array import array
from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ...binary.cursor import Cursor
from ...formats.dwarf import forms
from ...formats.dwarf.ranges import ListEntry, offset_table
from ...formats.dwarf.units import Abbreviation, DW_AT_addr_base, DW_TAG_subprogram, Unit
from ...records import NamedTuple

Numbers = NDArray[np.int64]
Flags = NDArray[np.bool_]
Data = NDArray[np.uint8]
ADDRESS_BITS = 40  # so that an address and the number of a scope fit in one key
_LEB_BLOCK = -4
# All of a unit at once took 130 MB for the largest image of rocSPARSE.
ENTRIES_AT_ONCE, _PIECES_AT_ONCE = 1 << 14, 1 << 13


class Unusual(Exception):
    """The plain reader has to decide."""


class Values(NamedTuple):
    """Attributes. A block's value is its length."""

    entry: Numbers
    attribute: NDArray[np.uint16]
    form: NDArray[np.uint16]
    value: Numbers


class Pieces(NamedTuple):
    owner: Numbers  # the place of its list among those asked for
    start: Numbers
    end: Numbers


class Entries(NamedTuple):
    unit: Unit
    table: list[Abbreviation]
    kind: Numbers  # the place in `table`
    start: Numbers
    depth: Numbers

    @classmethod
    def of(cls, unit: Unit) -> "Entries":
        starts = np.frombuffer(_starts(unit), np.int64)
        codes = checked(_uleb(np.frombuffer(unit.data, np.uint8), starts)[0])
        is_entry = codes != 0
        used = np.flatnonzero(np.bincount(codes[is_entry]))
        table = [unit.abbreviation(code, unit.offset) for code in used.tolist()]
        kind = np.searchsorted(used, codes[is_entry])
        step = np.full(len(starts), -1, np.int8)
        step[is_entry] = np.array([own.has_children for own in table])[kind]
        return cls(unit, table, kind, starts[is_entry], (np.cumsum(step, dtype=np.int64) - step)[is_entry])

    @property
    def tag(self) -> Numbers:
        return np.array([own.tag for own in self.table])[self.kind]

    @property
    def offset(self) -> Numbers:
        """That of the values."""
        code_sizes: Numbers = np.array([own.code_size for own in self.table])
        return self.start + code_sizes[self.kind]

    def parts(self) -> Iterator["Entries"]:
        """Each holds whole functions, after the entries that are around its first."""
        if self.depth[1:].min(initial=1) < 1:
            raise Unusual
        is_function, cuts = self.tag == DW_TAG_subprogram, set()
        for at in range(0, len(self.depth), ENTRIES_AT_ONCE):
            cuts.add(next((int(entry) for entry in self._around(at) if is_function[entry]), at))
        for first, end in pairwise([*sorted(cuts), len(self.depth)]):
            these = np.concatenate([self._around(first), np.arange(first, end)])
            yield self._replace(kind=self.kind[these], start=self.start[these], depth=self.depth[these])

    def _around(self, entry: int) -> Numbers:
        """Its ancestors, from the root on."""
        least_after = np.minimum.accumulate(self.depth[entry::-1])[::-1]
        return np.flatnonzero(self.depth[:entry] < least_after[1:])

    def parents(self) -> Numbers:
        """The root is its own."""
        count = len(self.depth)
        keys = self.depth * count + np.arange(count)
        ordered = np.sort(keys)
        parents: Numbers = ordered[np.searchsorted(ordered, keys - count) - 1] % count
        parents[0] = 0
        return parents

    def values(self, is_chosen: Callable[[int, int], bool]) -> Values:
        """Takes the first attribute of all entries at once, then the second, and so on."""
        data, found = np.frombuffer(self.unit.data, np.uint8), []
        specs = [[self._spec(attribute, form, is_chosen) for attribute, form, _ in kind.specs] for kind in self.table]
        counts = np.array([max((at for at, spec in enumerate(own, 1) if spec[3]), default=0) for own in specs])
        entry, kind, at = np.arange(len(self.kind)), self.kind, self.offset
        for place in range(counts.max()):
            goes_on = counts[kind] > place
            entry, kind, at = entry[goes_on], kind[goes_on], at[goes_on]
            attribute, form, sizes, is_kept = np.array([own[place] if place < len(own) else [0] * 4 for own in specs]).T
            size = sizes[kind]
            value, following = np.zeros_like(at), at + size
            for own_size in set(sizes[(sizes < 0) | (is_kept > 0)].tolist()):
                these = np.flatnonzero(size == own_size)
                value[these], following[these] = _read(data, at[these], own_size)
            kept = np.flatnonzero(is_kept[kind])
            labels = (column.astype(np.uint16)[kind[kept]] for column in (attribute, form))
            found.append((entry[kept], *labels, value[kept]))
            at = following
        if not found:
            raise Unusual
        return Values(*map(np.concatenate, zip(*found, strict=True)))

    def _spec(self, attribute: int, form: int, is_chosen: Callable[[int, int], bool]) -> list[int]:
        size = _LEB_BLOCK if form == forms.DW_FORM_exprloc else forms.size_of(form, self.unit.encoding)
        if size in (forms.STRING, forms.OTHER) or attribute > 0xFFFF:
            raise Unusual
        return [attribute, form, size, is_chosen(attribute, form)]


def _starts(unit: Unit) -> "array[int]":
    """Of every entry, the null ones included. This is the one part that has to go entry by entry."""
    data, offset, end, starts = unit.data, unit.first, unit.end, array("q")
    plans: dict[int, tuple[int, tuple[tuple[int, int, int], ...]]] = {}
    sizes = [1] + [0] * 0xFF  # by code, of the entries whose size is fixed
    while offset < end:
        starts.append(offset)
        code = data[offset]
        if size := sizes[code]:
            offset += size
            continue
        offset += 1
        if code > 0x7F:
            code += (data[offset] - 1) << 7
            offset += 1
        if code not in plans:
            plans[code] = unit.skip_plan(unit.abbreviation(code, offset))
            if code < 0x80 and not plans[code][1]:
                sizes[code] = 1 + plans[code][0]
        tail, steps = plans[code]
        for fixed, size, _ in steps:
            offset += fixed
            if size == forms.LEB:
                while data[offset] > 0x7F:
                    offset += 1
                offset += 1
            elif data[offset] < 0x80:  # `Entries.values` refuses all other forms but DW_FORM_exprloc
                offset += 1 + data[offset]
            else:
                cursor = Cursor(data, ".debug_info", offset)
                offset = cursor.uleb() + cursor.offset
        offset += tail
    if offset > end or max(plans, default=0) >> 14:
        raise Unusual
    return starts


def addresses(skeleton: Unit, indexes: Numbers) -> Numbers:
    return checked(_element(skeleton, "addr", skeleton.number(DW_AT_addr_base) or 0, indexes, 8))


def list_pieces(unit: Unit, skeleton: Unit, section: str, base_attribute: int, indexes: Numbers) -> Iterator[Pieces]:
    """Takes one step in all lists at once. A location without an expression is left out."""
    data, table = np.frombuffer(unit.cursor_in(section, 0).data, np.uint8), offset_table(unit, base_attribute)
    owner, at = np.arange(len(indexes)), table + _element(unit, section, table, indexes, 4)
    base, room = np.full(len(at), -1), len(data)
    batch: list[tuple[Numbers, ...]] = []
    in_batch = 0
    while len(owner := owner[goes_on := data[at] != ListEntry.END_OF_LIST]):
        if (room := room - len(owner)) < 0:  # lists are shared, and the plain reader has a budget for that
            raise Unusual
        at, base = at[goes_on], base[goes_on]
        kind = data[at]
        first, at = _uleb(data, at + 1)
        is_base = kind == ListEntry.BASE_ADDRESSX
        base = np.where(is_base, first, base)
        these = np.flatnonzero(~is_base)
        second, following = _uleb(data, at[these])
        at[these] = following
        if section == "loclists":
            length, at[these] = _read(data, following, _LEB_BLOCK)
            these, second = these[length > 0], second[length > 0]
        batch.append((owner[these], kind[these].astype(np.int64), base[these], first[these], second))
        if (in_batch := in_batch + len(these)) >= _PIECES_AT_ONCE:
            yield _resolved(skeleton, batch)
            batch, in_batch = [], 0
    if batch:
        yield _resolved(skeleton, batch)


def _resolved(skeleton: Unit, batch: list[tuple[Numbers, ...]]) -> Pieces:
    owner, kind, base, first, second = map(np.concatenate, zip(*batch, strict=True))
    is_pair = kind == ListEntry.OFFSET_PAIR
    if not (is_pair | (kind == ListEntry.STARTX_LENGTH)).all():
        raise Unusual
    index = np.where(is_pair, base, checked(first))
    origin = checked(np.full(len(index), skeleton.base_address))
    origin[index >= 0] = addresses(skeleton, index[index >= 0])
    return Pieces(owner, checked(origin + first * is_pair), checked(origin + checked(second)))


def checked(numbers: Numbers) -> Numbers:
    if (numbers >> ADDRESS_BITS).any():
        raise Unusual
    return numbers


def _element(unit: Unit, section: str, table: int, indexes: Numbers, size: int) -> Numbers:
    data = np.frombuffer(unit.cursor_in(section, 0).data, np.uint8)
    return _read(data, table + checked(indexes) * size, size)[0]


def _read(data: Data, at: Numbers, size: int) -> tuple[Numbers, Numbers]:
    """The value at each offset, and the offset after it."""
    if size >= 0:
        parts = (data[at + byte].astype(np.int64) << 8 * byte for byte in range(min(size, 8)))
        return sum(parts, np.zeros_like(at)), at + size
    value, following = _uleb(data, at)
    return value, following if size == forms.LEB else following + checked(value)


def _uleb(data: Data, at: Numbers) -> tuple[Numbers, Numbers]:
    value, following = data[at].astype(np.int64), at + 1
    longer = np.flatnonzero(value > 0x7F)
    for shift in range(7, 70, 7):
        if not len(longer):
            break
        byte = data[following[longer]].astype(np.int64)
        value[longer] += (byte - 1) << shift  # the - 1 clears the previous byte's continuation bit
        following[longer] += 1
        longer = longer[byte > 0x7F]
    if len(longer):
        raise Unusual
    return value, following
