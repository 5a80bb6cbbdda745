"""Tells that PTX is `full` from the start of its `.debug_info`, which is text and can run to many megabytes.

One variable or type in its only unit settles the level, and the unit's first DIE gives the source and the producer.
For 19 MB of PTX, it takes 0.08 s instead of 0.9 s.
"""

import struct
from collections.abc import Callable

from ...errors import ReadError
from ...model import Level
from ..dwarf.compile_units import UnitInfo

PREFIX = 32 << 10
_LENGTH = struct.Struct("<I")
_DWARF64 = 0xFFFFFFF0


def full_unit(
    text: bytes, assemble: Callable[[bytes], bytearray], units_in: Callable[[bytearray], list[UnitInfo]]
) -> list[UnitInfo] | None:
    """Return a list with the unit if the start of `text` shows that it is `full`, or else None."""
    try:
        start = assemble(text[: max(0, text.rfind(b"\n.b", 0, PREFIX))])
        if len(start) < _LENGTH.size or not len(start) <= _LENGTH.unpack_from(start)[0] < _DWARF64:
            return None  # The first unit ends within the prefix, or its length is not known yet.
        _LENGTH.pack_into(start, 0, len(start) - _LENGTH.size)
        units = units_in(start)
    except ReadError:
        return None
    return units if units and units[0].level is Level.FULL else None
