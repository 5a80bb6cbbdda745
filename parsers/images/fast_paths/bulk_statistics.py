"""Counts the variables of a large unit from LLVM with NumPy, at least six times as fast as DIE by DIE on rocSPARSE.

It gives up on any other unit, and on any fault, which the plain reader then reports.
"""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from ...binary.files import release
from ...errors import ReadError
from ...formats.dwarf import forms
from ...formats.dwarf.locations import DW_AT_loclists_base, DW_FORM_loclistx
from ...formats.dwarf.ranges import DW_AT_high_pc, DW_AT_rnglists_base, DW_FORM_rnglistx
from ...formats.dwarf.units import (
    DW_AT_const_value,
    DW_AT_location,
    DW_AT_low_pc,
    DW_AT_ranges,
    DW_TAG_formal_parameter,
    DW_TAG_subprogram,
    Unit,
)
from ..dwarf.dangling_references import STRING_FORMS, ReferenceCheck
from ..dwarf.variables import (
    BLOCK_TAGS,
    DATA_TAGS,
    OWNERS,
    FunctionStatistics,
    is_counted_attribute,
    statistics_from_sums,
)
from .arrays import ADDRESS_BITS, BoolArray, IntArray, NeedsSlowPath, checked
from .die_arrays import AttributeArrays, DieArrays
from .list_arrays import RangeArrays, addresses, list_ranges

DW_FORM_data4, DW_FORM_addrx = 0x06, 0x1B


def unit_statistics(unit: Unit, skeleton: Unit, check: ReferenceCheck) -> list[FunctionStatistics] | None:
    """Return the statistics of the unit's functions and update `check`, or return None to use the plain reader."""
    if unit.encoding == skeleton.encoding == (5, 8, 4) and unit.order == "little":
        with suppress(NeedsSlowPath, ReadError, IndexError, OverflowError):
            dies, functions, targets = DieArrays.of(unit, is_counted_attribute), [], []
            is_start = np.zeros(unit.end - unit.offset, bool)
            is_start[dies.start - unit.offset] = True
            for part in dies.parts():
                release(memoryview(unit.data))  # This saves 8 MB on the largest image.
                values = part.values()
                _check_references(unit, values, is_start)
                targets += values.value[values.form == forms.DW_FORM_ref_addr].tolist()
                functions += _functions(_Attributes(unit, skeleton, values), part)
            np.frombuffer(check.has_values, np.uint8)[dies.offset] = 1
            check.targets.update(targets)
            return functions
    return None


def _check_references(unit: Unit, values: AttributeArrays, is_start: BoolArray) -> None:
    """Raise unless every reference to a string, or to a DIE of the same unit, is valid."""
    for form in np.flatnonzero(np.bincount(values.form)).tolist():
        if form in STRING_FORMS:
            unit.string(form, int(checked(values.value[values.form == form]).max()))
        elif form in forms.UNIT_REFERENCE_FORMS and not is_start[checked(values.value[values.form == form])].all():
            raise NeedsSlowPath


class _Attributes:
    def __init__(self, unit: Unit, skeleton: Unit, values: AttributeArrays) -> None:
        self.unit, self.skeleton, self._values = unit, skeleton, values

    def of(self, attribute: int, among: IntArray, *allowed: int) -> AttributeArrays:
        """Return one attribute of the DIEs for which `among` is not 0. If `allowed` lists forms, it must have one."""
        these = np.flatnonzero(self._values.attribute == attribute)
        these = these[among[self._values.die[these]] != 0]
        found = AttributeArrays._make(column[these] for column in self._values)
        if (allowed and not np.isin(found.form, allowed).all()) or np.bincount(found.die).max(initial=0) > 1:
            raise NeedsSlowPath
        return found

    def pieces(self, section: str, base_attribute: int, die: IntArray, index: IntArray) -> Iterator[RangeArrays]:
        for owner, start, end in list_ranges(self.unit, self.skeleton, section, base_attribute, index):
            yield RangeArrays(die[owner], start, np.maximum(start, end))


def _functions(attributes: _Attributes, dies: DieArrays) -> list[FunctionStatistics]:
    tag, count = dies.tag, len(dies.kind)
    parent = dies.parents()
    owner = _nearest(parent, np.isin(tag, list(OWNERS)))[parent]
    function = _nearest(owner, ~np.isin(tag, BLOCK_TAGS))[owner]
    is_function = tag == DW_TAG_subprogram
    is_data = np.isin(tag, DATA_TAGS) & is_function[function]
    scopes = _scopes(attributes, np.bincount(owner[is_data], minlength=count) + is_function)
    with_code, first_piece = np.unique(scopes.owner, return_index=True)
    starts = scopes.start[first_piece[is_function[with_code]]].tolist()
    with_code = with_code[is_function[with_code]]
    parents = owner[with_code]
    if not np.isin(parents[is_function[parents]], with_code).all():
        raise NeedsSlowPath  # A function is nested in one without addresses.

    size = _sums(scopes.owner, scopes.end - scopes.start, count)[owner]
    is_located, covered = _locations(attributes, is_data.astype(np.int64), owner, size, scopes)
    is_parameter = tag == DW_TAG_formal_parameter
    is_own = is_parameter & is_function[owner]
    counts = (is_parameter, is_parameter & is_located, ~is_parameter, ~is_parameter & is_located)
    columns = (*counts, size, covered, is_own, is_own & is_located)
    sums = zip(*(_sums(function[is_data], c[is_data], count)[with_code].tolist() for c in columns), strict=True)
    return [
        statistics_from_sums(start, die, own)
        for start, die, own in zip(starts, dies.start[with_code].tolist(), sums, strict=True)
    ]


def _nearest(above: IntArray, is_wanted: BoolArray) -> IntArray:
    """Return for each DIE the first wanted one from itself up to the root, or else the root."""
    nearest = np.where(is_wanted, np.arange(len(above)), above)
    while not np.array_equal(nearest, further := nearest[nearest]):
        nearest = further
    return nearest


def _scopes(attributes: _Attributes, among: IntArray) -> RangeArrays:
    ranges = attributes.of(DW_AT_ranges, among, DW_FORM_rnglistx)
    low, high = attributes.of(DW_AT_low_pc, among, DW_FORM_addrx), attributes.of(DW_AT_high_pc, among, DW_FORM_data4)
    if np.isin(low.die, ranges.die).any():
        raise NeedsSlowPath
    start = addresses(attributes.skeleton, low.value)
    whole = RangeArrays(low.die, start, checked(start + _sums(high.die, high.value, len(among))[low.die]))
    listed = attributes.pieces("rnglists", DW_AT_rnglists_base, ranges.die, ranges.value)
    return RangeArrays(*map(np.concatenate, zip(whole, *listed, strict=True)))


def _locations(
    attributes: _Attributes, among: IntArray, scope: IntArray, size: IntArray, scopes: RangeArrays
) -> tuple[BoolArray, IntArray]:
    """Return for each DIE whether it has a location, and for how many bytes of its scope."""
    die, _, form, value = attributes.of(DW_AT_location, among, DW_FORM_loclistx, forms.DW_FORM_exprloc)
    is_list = form == DW_FORM_loclistx
    is_everywhere = np.zeros(len(among), bool)
    is_everywhere[die[~is_list & (value > 0)]] = is_everywhere[attributes.of(DW_AT_const_value, among).die] = True
    anywhere, in_scope, line = np.zeros_like(size), np.zeros_like(size), _EndToEnd(scopes)
    for owner, start, end in attributes.pieces("loclists", DW_AT_loclists_base, die[is_list], value[is_list]):
        np.add.at(anywhere, owner, end - start)
        np.add.at(in_scope, owner, line.bytes_below(scope[owner], end) - line.bytes_below(scope[owner], start))
    return is_everywhere | (anywhere > 0), np.where(is_everywhere, size, np.clip(in_scope, 0, size))


class _EndToEnd:
    """All scopes laid end to end, so that one search counts their bytes as `DwarfScope.overlap` does."""

    def __init__(self, scopes: RangeArrays) -> None:
        if scopes.owner.max(initial=0) >> 62 - ADDRESS_BITS:
            raise NeedsSlowPath
        self._bounds = np.concatenate([scopes.owner << ADDRESS_BITS | bound for bound in scopes[1:]])
        self._bounds.sort()
        self._below = np.concatenate([[0], self._bounds])
        self._below[1::2] *= -1
        self._below.cumsum(out=self._below)

    def bytes_below(self, scope: IntArray, address: IntArray) -> IntArray:
        key = scope << ADDRESS_BITS | address
        index = np.searchsorted(self._bounds, key, "right")
        below: IntArray = self._below[index] + (index & 1) * key
        return below


def _sums(group: IntArray, values: IntArray | BoolArray, count: int) -> IntArray:
    sums = np.zeros(count, np.int64)
    np.add.at(sums, group, np.asarray(values, np.int64))
    return sums
