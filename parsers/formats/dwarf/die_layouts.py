"""Reads chosen attributes of every DIE of a unit, four times as fast as `Unit.attributes` would."""

import struct
from collections.abc import Callable, Iterator
from typing import Any

from ...binary.cursor import Bytes, Cursor
from . import forms
from .units import Abbreviation, Unit

_FIELDS = {1: "B", 2: "H", 4: "I", 8: "Q"}
_EVERY_TAG = range(1 << 64)
_Step = tuple[Callable[[Bytes, int], tuple[Any, ...]] | None, int, int | None, bool]


class DieLayout:
    """The chosen attributes of one abbreviation, and the steps that read their values."""

    def __init__(self, unit: Unit, abbreviation: Abbreviation, is_chosen: Callable[[int, int], bool]) -> None:
        self.abbreviation, self.tag = abbreviation, abbreviation.tag
        # This maps an attribute to its form and its index among the values.
        self.where: dict[int, tuple[int, int]] = {}
        # Each step reads a run of fixed-size values at once, then the value of this form, which it may keep.
        self.steps: list[_Step] = []
        prefix = "<" if unit.order == "little" else ">"
        specs = [(attribute, form, is_chosen(attribute, form)) for attribute, form, _ in abbreviation.specs]
        while specs and not specs[-1][2]:
            specs.pop()
        run, run_size, kept = "", 0, 0
        for place, (attribute, form, is_kept) in enumerate(specs, 1):
            if is_kept:
                self.where[attribute] = form, kept
                kept += 1
            size = forms.size_of(form, unit.encoding)
            is_fixed = size in _FIELDS or (size >= 0 and not is_kept)
            if is_fixed:
                run, run_size = run + (_FIELDS[size] if is_kept else f"{size}x"), run_size + size
            if not is_fixed or place == len(specs):
                unpack = struct.Struct(prefix + run).unpack_from if run.strip("x0123456789") else None
                self.steps.append((unpack, run_size, None if is_fixed else form, is_kept))
                run, run_size = "", 0


# This is a DIE's depth, the offset of its values, its layout and its chosen values.
DieValues = tuple[int, int, DieLayout, tuple[int, ...]]


def read_die_values(unit: Unit, is_chosen: Callable[[int, int], bool], start: int | None = None) -> Iterator[DieValues]:
    """Yield each DIE from `start` on, with the values for which `is_chosen(attribute, form)` is true.

    A block or an inline string is given as its length.
    """
    data, layouts = unit.data, dict[int, DieLayout]()
    for depth, abbreviation, first in unit.dies(_EVERY_TAG, start):
        if (layout := layouts.get(id(abbreviation))) is None:
            layout = layouts[id(abbreviation)] = DieLayout(unit, abbreviation, is_chosen)
        offset = first
        values: tuple[int, ...] = ()
        try:
            for unpack, size, form, is_kept in layout.steps:
                if unpack:
                    values += unpack(data, offset)
                offset += size
                if form is None:
                    break
                value = data[offset]
                if value < 0x80 and form in forms.ULEB_FORMS:
                    offset += 1
                elif value < 0x80 and form in (forms.DW_FORM_exprloc, forms.DW_FORM_block1):
                    offset += 1 + value
                elif form in forms.ULEB_FORMS and data[offset + 1] < 0x80:
                    value += (data[offset + 1] - 1) << 7
                    offset += 2
                else:
                    value, offset = _any_form(unit, offset, form)
                if is_kept:
                    values += (value,)
        except (IndexError, struct.error):
            raise unit.cut_short() from None
        yield depth, first, layout, values


def _any_form(unit: Unit, offset: int, form: int) -> tuple[int, int]:
    cursor = Cursor(unit.data, ".debug_info", offset, order=unit.order)
    _, value = forms.read_form(cursor, form, unit.encoding)
    return value if isinstance(value, int) else len(value), cursor.offset
