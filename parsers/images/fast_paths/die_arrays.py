"""Decodes the DIEs of a DWARF 5 unit into arrays. Anything that LLVM does not write raises `NeedsSlowPath`."""

from array import array
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...binary.cursor import Cursor
from ...formats.dwarf import forms
from ...formats.dwarf.units import Abbreviation, DW_TAG_subprogram, Unit
from .arrays import LEB_BLOCK, IntArray, NeedsSlowPath, checked, read, uleb

# All of a unit at once took 130 MB for the largest image of rocSPARSE.
DIES_AT_ONCE = 1 << 14


class AttributeArrays(NamedTuple):
    """Parallel arrays with one element for each attribute of each DIE. A block's value is its length."""

    die: IntArray
    attribute: NDArray[np.uint16]
    form: NDArray[np.uint16]
    value: IntArray


class DieArrays(NamedTuple):
    """The DIEs of a unit. `kind`, `start` and `depth` have one element for each DIE."""

    unit: Unit
    table: list[Abbreviation]
    specs: IntArray  # Its axes are (attribute, form, size, is chosen), the position in the abbreviation, and the kind.
    kind: IntArray  # This is the index of the DIE's abbreviation in `table`.
    start: IntArray
    depth: IntArray

    @classmethod
    def of(cls, unit: Unit, is_chosen: Callable[[int, int], bool]) -> "DieArrays":
        """Find the DIEs of a unit. `is_chosen` selects, by attribute and form, what `values` will decode."""
        starts = np.frombuffer(_starts(unit), np.int64) + unit.first
        codes = checked(uleb(np.frombuffer(unit.data, np.uint8), starts)[0])
        is_die = codes != 0
        used = np.flatnonzero(np.bincount(codes[is_die]))
        table = [unit.abbreviation(code, unit.offset) for code in used.tolist()]
        kind = np.searchsorted(used, codes[is_die])
        step = np.full(len(starts), -1, np.int8)
        step[is_die] = np.array([abbreviation.has_children for abbreviation in table])[kind]
        depth = (np.cumsum(step, dtype=np.int64) - step)[is_die]
        return cls(
            unit=unit, table=table, specs=_specs(unit, table, is_chosen), kind=kind, start=starts[is_die], depth=depth
        )

    @property
    def tag(self) -> IntArray:
        """The tag of each DIE."""
        return np.array([abbreviation.tag for abbreviation in self.table])[self.kind]

    @property
    def offset(self) -> IntArray:
        """The offset of each DIE's attribute values."""
        code_sizes: IntArray = np.array([abbreviation.code_size for abbreviation in self.table])
        return self.start + code_sizes[self.kind]

    def parts(self) -> Iterator["DieArrays"]:
        """Yield the DIEs in batches of whole functions, each preceded by the ancestors of its first DIE."""
        if self.depth[1:].min(initial=1) < 1:
            raise NeedsSlowPath
        is_function, cuts = self.tag == DW_TAG_subprogram, set()
        for at in range(0, len(self.depth), DIES_AT_ONCE):
            cuts.add(next((int(die) for die in self._ancestors(at) if is_function[die]), at))
        for first, end in pairwise([*sorted(cuts), len(self.depth)]):
            these = np.concatenate([self._ancestors(first), np.arange(first, end)])
            yield self._replace(kind=self.kind[these], start=self.start[these], depth=self.depth[these])

    def _ancestors(self, die: int) -> IntArray:
        """Return the indexes of a DIE's ancestors, starting at the root."""
        least_after = np.minimum.accumulate(self.depth[die::-1])[::-1]
        return np.flatnonzero(self.depth[:die] < least_after[1:])

    def parents(self) -> IntArray:
        """Return the index of each DIE's parent. The root is its own parent."""
        count = len(self.depth)
        keys = self.depth * count + np.arange(count)
        ordered = np.sort(keys)
        parents: IntArray = ordered[np.searchsorted(ordered, keys - count) - 1] % count
        parents[0] = 0
        return parents

    def values(self) -> AttributeArrays:
        """Decode the chosen attributes: the first attribute of all DIEs at once, then the second, and so on."""
        data, found = np.frombuffer(self.unit.data, np.uint8), []
        is_kept_at = self.specs[3]
        counts = (is_kept_at * np.arange(1, len(is_kept_at) + 1)[:, None]).max(axis=0, initial=0)
        die, kind, at = np.arange(len(self.kind)), self.kind, self.offset
        for position in range(counts.max()):
            goes_on = counts[kind] > position
            die, kind, at = die[goes_on], kind[goes_on], at[goes_on]
            attribute, form, sizes, is_kept = self.specs[:, position]
            size = sizes[kind]
            value, following = np.zeros_like(at), at + size
            for own_size in set(sizes[(sizes < 0) | (is_kept > 0)].tolist()):
                these = np.flatnonzero(size == own_size)
                value[these], following[these] = read(data, at[these], own_size)
            kept = np.flatnonzero(is_kept[kind])
            labels = (column.astype(np.uint16)[kind[kept]] for column in (attribute, form))
            found.append((die[kept], *labels, value[kept]))
            at = following
        if not found:
            raise NeedsSlowPath
        return AttributeArrays(*map(np.concatenate, zip(*found, strict=True)))


def _specs(unit: Unit, table: list[Abbreviation], is_chosen: Callable[[int, int], bool]) -> IntArray:
    specs = np.zeros((4, max((len(abbreviation.specs) for abbreviation in table), default=0), len(table)), np.int64)
    for kind, abbreviation in enumerate(table):
        for position, (attribute, form, _) in enumerate(abbreviation.specs):
            size = LEB_BLOCK if form == forms.DW_FORM_exprloc else forms.size_of(form, unit.encoding)
            if size in (forms.STRING, forms.OTHER) or attribute > 0xFFFF:
                raise NeedsSlowPath
            specs[:, position, kind] = attribute, form, size, is_chosen(attribute, form)
    return specs


def _starts(unit: Unit) -> "array[int]":
    """Return the offset of every DIE and null entry, counted from the first. Only this step goes DIE by DIE."""
    data, offset, starts = bytes(unit.data[unit.first : unit.end]), 0, array("q")
    end = len(data)
    plans: dict[int, tuple[int, tuple[tuple[int, int, int], ...]]] = {}
    # For each abbreviation code, these hold the DIE's fixed size, or else the bytes before and after its only LEB128.
    sizes, before, after = [1] + [0] * 0xFF, [0] * 0x100, [0] * 0x100
    while offset < end:
        starts.append(offset)
        code = data[offset]
        if size := sizes[code]:
            offset += size
            continue
        if size := before[code]:
            offset += size
            while data[offset] > 0x7F:
                offset += 1
            offset += after[code]
            continue
        offset += 1
        if code > 0x7F:
            code += (data[offset] - 1) << 7
            offset += 1
        if code not in plans:
            tail, steps = plans[code] = unit.skip_plan(unit.abbreviation(code, offset))
            if code < 0x80 and not steps:
                sizes[code] = 1 + tail
            elif code < 0x80 and [size for _, size, _ in steps] == [forms.LEB]:
                before[code], after[code] = 1 + steps[0][0], 1 + tail
        tail, steps = plans[code]
        for fixed, size, _ in steps:
            offset += fixed
            if size == forms.LEB:
                while data[offset] > 0x7F:
                    offset += 1
                offset += 1
            elif data[offset] < 0x80:  # `DieArrays.values` refuses all other forms but DW_FORM_exprloc
                offset += 1 + data[offset]
            else:
                cursor = Cursor(data, ".debug_info", offset)
                offset = cursor.uleb() + cursor.offset
        offset += tail
    if offset > end or max(plans, default=0) >> 14:
        raise NeedsSlowPath
    return starts
