"""Reads DWARF units and their DIEs.

Nothing is cached per DIE, because a device library has hundreds of megabytes of them.
"""

import re
from collections.abc import Container, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from ...binary.cursor import Cursor
from ...errors import ReadError, Unsupported
from . import forms
from .budget import WorkBudget
from .forms import Encoding, Value
from .sections import DwarfSections

DW_TAG_formal_parameter, DW_TAG_inlined_subroutine, DW_TAG_subprogram, DW_TAG_variable = 0x05, 0x1D, 0x2E, 0x34
DW_TAG_partial_unit, DW_TAG_imported_unit = 0x3C, 0x3D
DW_AT_location, DW_AT_name, DW_AT_stmt_list, DW_AT_low_pc = 0x02, 0x03, 0x10, 0x11
DW_AT_comp_dir, DW_AT_const_value, DW_AT_producer, DW_AT_ranges = 0x1B, 0x1C, 0x25, 0x55
DW_AT_str_offsets_base, DW_AT_addr_base, DW_AT_dwo_name = 0x72, 0x73, 0x76
DW_AT_GNU_dwo_name, DW_AT_GNU_dwo_id, DW_AT_GNU_addr_base = 0x2130, 0x2131, 0x2133
DW_AT_APPLE_optimized, DW_AT_APPLE_flags = 0x3FE1, 0x3FE2
DW_UT_compile, DW_UT_type, DW_UT_partial, DW_UT_skeleton, DW_UT_split_compile, DW_UT_split_type = range(1, 7)
DW_UT_lo_user = 0x80
_UNIT_TAGS = frozenset({0x11, 0x3C, 0x41, 0x4A})  # These are the tags of compile, partial, type and skeleton units.
# These are all the DW_TAG_*_type tags of DWARF 5, and DW_TAG_typedef.
_TYPE_TAGS = "01 02 04 0f 10 12 13 15 16 17 1f 20 21 24 26 29 2d 31 35 37 38 3b 40 42 44 46 47 4b"
# One DIE with any of these tags makes a unit `full`.
FULL_TAGS = frozenset({DW_TAG_formal_parameter, DW_TAG_variable, *bytes.fromhex(_TYPE_TAGS)})
_MOST_ATTRIBUTES = 256  # This bounds the attributes of one DIE. DWARF 5 defines 120 in all.
_COST_OF_ABBREVIATION_BYTE = 16  # Parsing one byte is charged like this many bytes of text.
_LONGEST_CACHED = 128
_MOST_TABLES_KEPT = 128  # A host has thousands of tables, and a parsed one takes 100 kB.

_STRING_SECTIONS = {
    forms.DW_FORM_strp: "str",
    forms.DW_FORM_line_strp: "line_str",
    forms.DW_FORM_strp_sup: "str_sup",
    forms.DW_FORM_GNU_strp_alt: "str_sup",
}

Attributes = dict[int, tuple[int, Value]]
# These are the first three fields of an `Abbreviation`.
_Declaration = tuple[int, bool, tuple[tuple[int, int, int], ...]]
_find_nul, _find_two_nuls = re.compile(b"\0").search, re.compile(b"\0\0").search


class Abbreviation(NamedTuple):
    """An abbreviation declaration, which gives the tag and the attribute forms of the DIEs that use it."""

    tag: int
    has_children: bool
    specs: tuple[tuple[int, int, int], ...]  # Each is an attribute, its form and its implicit constant.
    code_size: int  # This is the size of the abbreviation code, which precedes a DIE's values.


class Abbreviations:
    """An abbreviation table that is parsed only as far as needed."""

    def __init__(self, sections: DwarfSections, offset: int, budget: WorkBudget) -> None:
        self._data, self._offset = sections.get("abbrev"), offset
        self._budget = budget
        self._known: dict[int, Abbreviation] = {}
        self._tags: set[int] = set()
        self._ended = False

    def find(self, code: int) -> Abbreviation | None:
        """Return the abbreviation with this code, or None."""
        while code not in self._known and not self._ended:
            self._read_next()
        return self._known.get(code)

    def has_any(self, tags: frozenset[int]) -> bool:
        """Return whether the table declares any of these tags."""
        found = not tags.isdisjoint(self._tags)
        while not found and not self._ended:
            found = self._read_next() in tags
        return found

    def _read_next(self) -> int:
        cursor, start = Cursor(self._data, ".debug_abbrev", self._offset), self._offset
        code = cursor.uleb() if start != cursor.end else 0
        if not code:
            self._ended = True
            return 0
        code_size = cursor.offset - start
        tag, has_children, specs = _declaration(cursor)
        if len(specs) > _MOST_ATTRIBUTES:
            raise ReadError(f"expected at most {_MOST_ATTRIBUTES} attributes, found {len(specs):,}", start, cursor.what)
        self._budget.spend(_COST_OF_ABBREVIATION_BYTE * (cursor.offset - start))
        self._offset = cursor.offset  # Advancing only now makes a later lookup raise the same error again.
        self._tags.add(tag)
        self._known.setdefault(code, Abbreviation(tag, has_children, specs, code_size))
        return tag


def _declaration(cursor: Cursor) -> _Declaration:
    """Read one declaration through a cache.

    Units repeat the same few hundred, and a lookup takes a quarter of the time of parsing.
    """
    end = _find_two_nuls(cursor.data, cursor.offset + 2, cursor.offset + _LONGEST_CACHED)
    if end and (known := _parse_cached(bytes(cursor.data[cursor.offset : end.end()]))):
        cursor.offset = end.end()
        return known
    return _read_declaration(cursor)


@lru_cache(maxsize=2048)
def _parse_cached(raw: bytes) -> _Declaration | None:
    """Return the parsed declaration, or None unless these bytes are exactly one declaration."""
    cursor = Cursor(raw, "")
    try:
        declaration = _read_declaration(cursor)
    except ReadError:
        return None
    return declaration if cursor.offset == len(raw) else None


def _read_declaration(cursor: Cursor) -> _Declaration:
    tag, has_children = cursor.uleb(), cursor.byte()
    specs = []
    while (spec := (cursor.uleb(), cursor.uleb())) != (0, 0):
        specs.append((*spec, cursor.sleb() if spec[1] == forms.DW_FORM_implicit_const else 0))
    return tag, bool(has_children), tuple(specs)


class Unit:
    """A unit in `.debug_info`. Creating one reads its header and moves the cursor `outer` past the unit."""

    def __init__(
        self, sections: DwarfSections, outer: Cursor, tables: dict[int, Abbreviations], budget: WorkBudget | None = None
    ) -> None:
        self.offset = outer.offset
        self.budget = budget or _budget_for(sections)
        cursor, offset_size = forms.read_length(outer)
        version = forms.read_version(cursor)
        self.type, self._header_dwo_id = DW_UT_compile, None
        if version == 5:
            self.type, address_size, table = cursor.byte(), cursor.byte(), cursor.uint(offset_size)
        else:
            table, address_size = cursor.uint(offset_size), cursor.byte()
        if self.type in (DW_UT_skeleton, DW_UT_split_compile):
            self._header_dwo_id = cursor.uint(8)
        elif self.type in (DW_UT_type, DW_UT_split_type):
            cursor.skip(8 + offset_size)
        elif self.type >= DW_UT_lo_user:
            raise Unsupported(f"the unit type {self.type:#x} is a vendor's own", self.offset, cursor.what)
        elif self.type not in (DW_UT_compile, DW_UT_partial):
            raise cursor.error(f"expected a unit type, found {self.type:#x}")
        if address_size not in (2, 4, 8):
            raise cursor.error(f"expected an address size of 2, 4 or 8, found {address_size}")
        self.encoding = Encoding(version, address_size, offset_size)
        self._sections, self.data, self.first, self.end = sections, cursor.data, cursor.offset, cursor.end
        self.order = sections.order
        if table not in tables:
            if len(tables) == _MOST_TABLES_KEPT:
                tables.clear()
            tables[table] = Abbreviations(sections, table, self.budget)
        self._table = tables[table]

    @cached_property
    def root_abbreviation(self) -> Abbreviation:
        """The abbreviation of the unit DIE."""
        cursor = self._cursor(self.first)
        abbreviation = self.abbreviation(cursor.uleb(), self.first)
        if abbreviation.tag not in _UNIT_TAGS:
            raise cursor.error(f"expected a unit entry, found the tag {abbreviation.tag:#x}")
        return abbreviation

    @cached_property
    def root(self) -> Attributes:
        """The attributes of the unit DIE."""
        cursor = self._cursor(self.first)
        cursor.uleb()
        return self.attributes(self.root_abbreviation, cursor.offset)

    @property
    def is_partial(self) -> bool:
        """Whether this is a partial unit, which other units import."""
        return self.root_abbreviation.tag == DW_TAG_partial_unit

    @property
    def may_import(self) -> bool:
        """Whether the abbreviation table declares DW_TAG_imported_unit."""
        return self._table.has_any(frozenset({DW_TAG_imported_unit}))

    @cached_property
    def base_address(self) -> int:
        """The address that the offsets in range and location lists are relative to."""
        return (self.address(*self.root[DW_AT_low_pc]) if DW_AT_low_pc in self.root else None) or 0

    @property
    def dwo_id(self) -> int | None:
        """The id that pairs a skeleton unit with its split unit, or None."""
        return self.number(DW_AT_GNU_dwo_id) if self._header_dwo_id is None else self._header_dwo_id

    @property
    def dwo_name(self) -> str | None:
        """The path of the .dwo file that holds the split unit, or None."""
        return self.text(DW_AT_dwo_name) or self.text(DW_AT_GNU_dwo_name)

    @property
    def may_describe_data(self) -> bool:
        """Whether the abbreviation table declares a variable, parameter or type.

        Units can share a table, so only a false result is conclusive.
        """
        return self._table.has_any(FULL_TAGS)

    @cached_property
    def describes_data(self) -> bool:
        """Whether the unit has a DIE for a variable, parameter or type."""
        return self.may_describe_data and next(self.dies(FULL_TAGS), None) is not None

    def number(self, attribute: int) -> int | None:
        """Return the value of an integer attribute of the unit DIE, or None."""
        _, value = self.root.get(attribute, (0, None))
        return value if isinstance(value, int) else None

    def text(self, attribute: int) -> str | None:
        """Return the value of a string attribute of the unit DIE, or None."""
        return self.string(*self.root[attribute]) if attribute in self.root else None

    def string(self, form: int, value: Value) -> str | None:
        """Return the string that an attribute value of this unit holds or refers to, or None."""
        if form in forms.STRING_INDEX_FORMS and isinstance(value, int):
            size = self.encoding.offset_size
            # A .dwo has no base attribute; in DWARF 5 its offsets follow a header.
            base = self.number(DW_AT_str_offsets_base) or (2 * size if self.encoding.version == 5 else 0)
            form, value = forms.DW_FORM_strp, self.cursor_in("str_offsets", base + value * size).uint(size)
        text = string_of(self._sections, form, value)
        self.budget.spend(len(text or ""))
        return text

    def address(self, form: int, value: Value) -> int | None:
        """Resolve an address attribute of this unit, or of the split unit whose skeleton this is."""
        if not isinstance(value, int):
            return None
        if form == forms.DW_FORM_addr:
            return value
        index, extra = divmod(value, 1 << 32) if form == forms.DW_FORM_LLVM_addrx_offset else (value, 0)
        return self.address_at(index) + extra

    def address_at(self, index: int) -> int:
        """Return the address at this index of the unit's part of `.debug_addr`."""
        base = self.number(DW_AT_addr_base) or self.number(DW_AT_GNU_addr_base) or 0
        return self.cursor_in("addr", base + index * self.encoding.address_size).uint(self.encoding.address_size)

    def cursor_in(self, section: str, offset: int) -> Cursor:
        """Return a cursor at `offset` in the section whose name is `.debug_` followed by `section`."""
        if offset < 0:  # A signed form can give a negative offset.
            raise ReadError(f"expected an offset into .debug_{section}, found {offset}", self.offset, ".debug_info")
        return Cursor(self._sections.get(section), f".debug_{section}", offset, order=self.order)

    def attributes(self, abbreviation: Abbreviation, offset: int, last: int | None = None) -> Attributes:
        """Return the attributes of the DIE whose values start at `offset`, stopping after the attribute `last`."""
        cursor = self._cursor(offset)
        values: Attributes = {}
        for attribute, form, constant in abbreviation.specs:
            is_implicit = form == forms.DW_FORM_implicit_const
            values[attribute] = (form, constant) if is_implicit else forms.read_form(cursor, form, self.encoding)
            if attribute == last:
                break
        return values

    def die_at(self, offset: int) -> Attributes:
        """Return the attributes of the DIE at this offset in `.debug_info`."""
        if not self.first <= offset < self.end:
            raise ReadError(f"expected a reference to an entry, found {offset:#x}", self.offset, ".debug_info")
        cursor = self._cursor(offset)
        return self.attributes(self.abbreviation(cursor.uleb(), offset), cursor.offset)

    def dies(self, tags: Container[int], start: int | None = None) -> Iterator[tuple[int, Abbreviation, int]]:
        """Yield the depth, the abbreviation and the offset of the values of each DIE with one of these tags, from
        `start` on.
        """
        data, offset, end = self.data, start or self.first, self.end
        plans: dict[int, tuple[Abbreviation | None, int, int, tuple[tuple[int, int, int], ...]]] = {}
        depth = 0
        try:
            while offset < end:
                code = data[offset]
                offset += 1
                if not code:
                    depth -= 1
                    continue
                if code > 0x7F:
                    cursor = self._cursor(offset - 1)
                    code, offset = cursor.uleb(), cursor.offset
                if code not in plans:
                    abbreviation = self.abbreviation(code, offset)
                    wanted = abbreviation if abbreviation.tag in tags else None
                    plans[code] = wanted, abbreviation.has_children, *self.skip_plan(abbreviation)
                wanted, has_children, tail, steps = plans[code]
                if wanted:
                    yield depth, wanted, offset
                depth += has_children
                for fixed, size, form in steps:
                    offset += fixed
                    if size == forms.LEB:
                        while data[offset] > 0x7F:
                            offset += 1
                        offset += 1
                    elif size == forms.STRING:
                        found = _find_nul(data, offset, end) if offset < end else None
                        offset = found.end() if found else end + 1
                    else:
                        cursor = self._cursor(offset)
                        forms.read_form(cursor, form, self.encoding)
                        offset = cursor.offset
                offset += tail
        except IndexError:
            offset = end + 1
        if offset > end:
            raise self.cut_short()

    def cut_short(self) -> ReadError:
        """Return the error for a DIE that runs past the end of the unit."""
        return ReadError("the last entry runs past the end of its unit", self.end, ".debug_info")

    def skip_plan(self, abbreviation: Abbreviation) -> tuple[int, tuple[tuple[int, int, int], ...]]:
        """Return how to step over the values of a DIE with this abbreviation.

        The first item is the number of fixed-size bytes at the end. The second has a step for each variable-size value:
        the fixed-size bytes before it, its size class and its form.
        """
        steps, fixed = [], 0
        for _, form, _ in abbreviation.specs:
            size = forms.size_of(form, self.encoding)
            if size >= 0:
                fixed += size
            else:
                steps.append((fixed, size, form))
                fixed = 0
        return fixed, tuple(steps)

    def abbreviation(self, code: int, offset: int) -> Abbreviation:
        """Return the abbreviation with this code, or raise a `ReadError` at `offset` if there is none."""
        abbreviation = self._table.find(code)
        if abbreviation is None:
            raise ReadError(f"expected a known abbreviation code, found {code}", offset, ".debug_info")
        return abbreviation

    def _cursor(self, offset: int) -> Cursor:
        return Cursor(self.data, ".debug_info", offset, self.end, self.order)


def _budget_for(sections: DwarfSections) -> WorkBudget:
    return WorkBudget(
        64 * sum(len(sections.get(name)) for name in ("info", "abbrev", "str")) + (1 << 22), ".debug_info"
    )


def string_of(sections: DwarfSections, form: int, value: Value) -> str | None:
    """Return the string that an inline or section-offset form gives, or None for any other value."""
    section = _STRING_SECTIONS.get(form)
    if section == "str_sup" and not sections.get(section):
        return None  # The supplementary file that holds the string was not found.
    if section and isinstance(value, int):
        return Cursor(sections.get(section), f".debug_{section}", value).string()
    return value if isinstance(value, str) else None


def read_units(sections: DwarfSections) -> Iterator[Unit]:
    """Yield the units in `.debug_info` other than type units, which cannot own code."""
    cursor = Cursor(sections.get("info"), ".debug_info", order=sections.order)
    tables: dict[int, Abbreviations] = {}
    budget = _budget_for(sections)
    while forms.has_more(cursor):
        unit = Unit(sections, cursor, tables, budget)
        if unit.type not in (DW_UT_type, DW_UT_split_type):
            yield unit
