"""Reads clang offload bundles: the magic, a u64 count, then each entry's u64 offset, size and id length, and id."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...binary.cursor import Cursor, text_of
from ...formats.signatures import BUNDLE_MAGIC
from ..payload import Payload, Span
from .entry_bounds import out_of_bounds
from .targets import bundle_label

_ENTRY = "<QQQ"
_LONGEST_ID = 1024
_MOST_ENTRIES = 1 << 14  # A bundle has one entry for each target.


class _BundleEntry(NamedTuple):
    offset: int
    size: int
    id: str


def extent(data: memoryview) -> int:
    """Return the end of the last entry, since no total size is stored. `unpack` reports entries out of bounds."""
    entries, table_end = _table(data)
    places = [(entry.offset, entry.size) for entry in entries]
    misplaced = out_of_bounds(places, table_end, len(data), "bundle entry")
    return max([table_end, *(sum(place) for index, place in enumerate(places) if index not in misplaced)])


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    """Yield the bundle's device entries, each labelled with the target in its id."""
    entries, table_end = _table(data)
    devices = [(index, entry, label) for index, entry in enumerate(entries) if (label := bundle_label(entry.id))]
    problems = out_of_bounds(
        [(entry.offset, entry.size) for _, entry, _ in devices], table_end, len(data), "bundle entry"
    )
    for number, (index, entry, label) in enumerate(devices):
        if number in problems:
            yield parent.broken(f"[{index}]", 0, problems[number], label)
        else:
            yield parent.child(f"[{index}]", Span(entry.offset, entry.size), label=label)


def is_plausible(data: memoryview) -> bool:
    """Return whether a small count and an id follow the magic, which programs that read bundles hold too."""
    return re.match(rb"(?s).{26}\0{6}.{16}[^\0]\0{7}[a-z]\w*-", data[:128]) is not None


def _table(data: memoryview) -> tuple[list[_BundleEntry], int]:
    """Return the entries, and the offset at which their table ends."""
    cursor = Cursor(data, "bundle header", len(BUNDLE_MAGIC))
    count = cursor.uint(8)
    if not 0 < count <= _MOST_ENTRIES:
        raise cursor.error(f"expected a plausible number of entries, found {count:,}")
    entries = []
    for _ in range(count):
        offset, size, id_size = cursor.fields(_ENTRY)
        entry_id = text_of(cursor.take(id_size)) if id_size <= _LONGEST_ID else ""
        if "-" not in entry_id or not entry_id.isprintable():
            raise cursor.error("expected an entry id such as hipv4-amdgcn-amd-amdhsa--gfx90a")
        entries.append(_BundleEntry(offset, size, entry_id))
    return entries, cursor.offset
