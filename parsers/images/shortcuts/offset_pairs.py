"""Reads the range and location lists that LLVM writes for DWARF 5: a base address, then pairs of offsets.

A pattern takes a whole list at once, four times as fast as the plain reader. It steps aside for any other list.
"""

import re
from functools import cache, lru_cache
from itertools import chain

from ...binary.cursor import Cursor
from ...formats.dwarf.ranges import offset_table
from ...formats.dwarf.units import Unit

_ULEB = rb"[\x80-\xff]{0,9}+[\x00-\x7f]"
_EXPRESSION = b"(?:%s)" % b"|".join(b"\\x%02x.{%d}" % (size, size) for size in range(1, 0x80))


@cache
def _patterns(after_pair: bytes) -> tuple[re.Pattern[bytes], re.Pattern[bytes]]:
    whole = rb"(?:\x01(%s))?((?:\x04%s%s%s)*+)\x00" % (_ULEB, _ULEB, _ULEB, after_pair)
    return re.compile(whole, re.DOTALL), re.compile(rb"\x04(%s)(%s)%s" % (_ULEB, _ULEB, after_pair), re.DOTALL)


@lru_cache(maxsize=1 << 16)
def _number(raw: bytes) -> int:
    return Cursor(raw, "a list").uleb()


class OffsetPairs:
    def __init__(self, unit: Unit, skeleton: Unit, section: str, base_attribute: int) -> None:
        self._whole, self._pair = _patterns(_EXPRESSION if section == "loclists" else b"")
        self._data = unit.cursor_in(section, 0).data
        self._table, self._size, self._order = offset_table(unit, base_attribute), unit.encoding.offset_size, unit.order
        self._skeleton = skeleton
        self._bases: dict[bytes | None, int] = {None: skeleton.base_address}

    def bounds(self, index: int) -> list[int] | None:
        """The start and end of each piece, in turn."""
        at = self._table + index * self._size
        offset = int.from_bytes(self._data[at : at + self._size], self._order)
        found = self._whole.match(self._data, self._table + offset) if 0 <= at < len(self._data) - self._size else None
        if not found:
            return None
        base_index, pairs = found.groups()
        self._skeleton.budget.spend(len(pairs))
        if (base := self._bases.get(base_index)) is None:
            base = self._bases[base_index] = self._skeleton.address_at(_number(base_index))
        return [base + offset for offset in map(_number, chain.from_iterable(self._pair.findall(pairs)))]
