"""Reads the top level of Tile IR bytecode: its version, its sections, and the tables that they are made of."""

from typing import NamedTuple

from ...binary.cursor import Cursor, records, unpack_at
from ...errors import Unsupported

STRINGS, FUNCTIONS, DEBUG, PRODUCER = 1, 2, 3, 7
PADDING = b"\xcb"
_HEADER = "<8xBB2x"  # The magic is followed by the major and minor version, and a tag.
_END, _IS_ALIGNED = 0, 0x80
_OLDEST, _NEWEST = (13, 1), (13, 5)


class TileSections(NamedTuple):
    """The contents of a module's sections, by section id."""

    by_id: dict[int, memoryview]
    size: int  # This is the size of the whole module.


def read_version(data: memoryview) -> tuple[int, int]:
    """Return the major and minor version, or raise `Unsupported` if that version cannot be read."""
    major, minor = unpack_at(_HEADER, data, 0, "Tile IR")
    if not _OLDEST <= (major, minor) <= _NEWEST:
        known = "{}.{} to {}.{}".format(*_OLDEST, *_NEWEST)
        raise Unsupported(f"Tile IR version {major}.{minor} is not among {known}, which can be read")
    return major, minor


def read_sections(data: memoryview) -> TileSections:
    """Read the sections up to the module's end marker."""
    cursor = Cursor(data, "Tile IR")
    cursor.fields(_HEADER)
    by_id = {}
    while (first := cursor.byte()) != _END:
        section, size = first & ~_IS_ALIGNED, cursor.uleb()
        if first & _IS_ALIGNED:
            _skip_padding(cursor, cursor.uleb())
        if section in by_id:
            raise cursor.error(f"expected section {section} once, found it twice")
        start = cursor.skip(size)
        by_id[section] = data[start : cursor.offset]
    return TileSections(by_id, cursor.offset)


def is_plausible(data: memoryview) -> bool:
    """Return whether a version and a section id follow the magic.

    Tools that read the format contain the bare magic too.
    """
    return len(data) > 12 and _OLDEST[0] <= data[8] < 32 and data[9] < 32 and 0 < data[12] & ~_IS_ALIGNED < 32


def embedded_size(data: memoryview) -> int | None:
    """Return the size of the module at the start of `data`, or None if it lacks strings or functions."""
    found = read_sections(data)
    return found.size if {STRINGS, FUNCTIONS} <= found.by_id.keys() else None


def numbers(cursor: Cursor, width: int) -> list[int]:
    """Read a count, padding, and then that many numbers of `width` bytes, which is 4 or 8."""
    count = cursor.uleb()
    _skip_padding(cursor, width)
    return [value for (value,) in records("<I" if width == 4 else "<Q", memoryview(cursor.take(count * width)))]


def items(cursor: Cursor) -> list[memoryview]:
    """Read a table of offsets, and return the items that follow it up to the section's end."""
    starts = numbers(cursor, 4)
    data = memoryview(cursor.data)[cursor.offset :]
    return [data[start:end] for start, end in ranges(cursor, starts, len(data))]


def ranges(cursor: Cursor, starts: list[int], size: int) -> list[tuple[int, int]]:
    """Pair each start with the next one, and the last with `size`. Raise a `ReadError` if they are out of order."""
    pairs = list(zip(starts, [*starts[1:], size], strict=False))
    if any(start > end for start, end in pairs):
        raise cursor.error(f"expected offsets that rise, up to {size:,}")
    return pairs


def _skip_padding(cursor: Cursor, alignment: int) -> None:
    if not alignment:
        raise cursor.error("expected an alignment above 0")
    cursor.skip(-cursor.offset % alignment)
