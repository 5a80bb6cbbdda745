"""Defines the kinds of bytes that make up an image's debug data, and what they take in the input."""

from enum import StrEnum
from typing import NamedTuple


class DebugPart(StrEnum):
    """A kind of debug data."""

    PTX_TEXT = "PTX text"
    TILE_IR_TEXT = "Tile IR text"
    LINE_TABLES = "line tables"
    DWARF = "DWARF"
    """The compile units, with their ranges and locations."""
    STRINGS = "DWARF strings"
    """Names. With lines alone, they are those of the inlined functions."""
    REGISTER_MAPS = "register maps"
    METADATA = "debug metadata"
    """The debug info of IR, with any source text in it."""


class DebugExtent(NamedTuple):
    """A run of an image's bytes that holds one kind of debug data."""

    part: DebugPart
    offset: int
    size: int
    loc_bytes: int | None = None
    """If the run is PTX code, the size of the `.loc` directives in it, which are its only debug data."""

    @property
    def debug_bytes(self) -> int:
        """The number of bytes in the run that are debug data."""
        return self.size if self.loc_bytes is None else self.loc_bytes


class DebugCost(NamedTuple):
    """What an image's debug data consists of, and what it takes in the input."""

    parts: tuple[tuple[DebugPart, int], ...] = ()
    """The unpacked size of each kind of debug data, the largest first."""
    stored: int = 0
    """The bytes that the input would lose without it. This is an estimate for a compressed image."""
    is_rough: bool = False
    """Whether `stored` may be far off, so that it is not shown to people."""


# The first prefix that fits gives the part. Any other debug section is DWARF.
_SECTION_PARTS = {
    ".nv_debug_ptx_txt": DebugPart.PTX_TEXT,
    ".nv.tileir.debug_txt": DebugPart.TILE_IR_TEXT,
    ".nv_debug_info_reg_": DebugPart.REGISTER_MAPS,
    ".nv_debug_line": DebugPart.LINE_TABLES,
    ".nv.tileir.debug_line": DebugPart.LINE_TABLES,
    ".debug_line": DebugPart.LINE_TABLES,
    ".zdebug_line": DebugPart.LINE_TABLES,
    ".debug_str": DebugPart.STRINGS,
    ".zdebug_str": DebugPart.STRINGS,
}


def part_of_section(name: str) -> DebugPart:
    """Return the kind of data that the debug section with this name holds."""
    name = name.removeprefix(".nv.merc")
    return next((part for prefix, part in _SECTION_PARTS.items() if name.startswith(prefix)), DebugPart.DWARF)
