"""Clang offload bundles: the magic, a u64 count, then for each entry u64 offset, size and id length, and the id."""

from collections.abc import Iterator
from typing import NamedTuple

from ..cursor import Cursor, check_range, text_of
from ..errors import ReadError
from ..identify import BUNDLE_MAGIC
from ..payload import Payload, Span
from .targets import bundle_label

_ENTRY = "<QQQ"
_LONGEST_ID = 1024


class _Entry(NamedTuple):
    offset: int
    size: int
    id: str


def extent(data: memoryview) -> int:
    """No total size is stored. Entries that are out of bounds are left for `unpack` to report."""
    entries, table_end = _table(data)
    return max([table_end, *(end for entry in entries if (end := entry.offset + entry.size) <= len(data))])


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    entries, table_end = _table(data)
    for index, entry in enumerate(entries):
        label = bundle_label(entry.id)
        if label is None:
            continue
        try:
            check_range(data, entry.offset, entry.size, "bundle entry")
            if entry.offset < table_end:
                raise ReadError("points into the bundle's own header", entry.offset, "bundle entry")
        except ReadError as error:
            yield parent.broken(f"[{index}]", 0, error.problem, label)
        else:
            yield parent.child(f"[{index}]", Span(entry.offset, entry.size), label=label)


def _table(data: memoryview) -> tuple[list[_Entry], int]:
    cursor = Cursor(data, "bundle header", len(BUNDLE_MAGIC))
    count = cursor.uint(8)
    if not 0 < count <= len(data):
        raise cursor.error(f"expected a plausible number of entries, found {count:,}")
    entries = []
    for _ in range(count):
        offset, size, id_size = cursor.fields(_ENTRY)
        entry_id = text_of(cursor.take(id_size)) if id_size <= _LONGEST_ID else ""
        if "-" not in entry_id or not entry_id.isprintable():
            raise cursor.error("expected an entry id such as hipv4-amdgcn-amd-amdhsa--gfx90a")
        entries.append(_Entry(offset, size, entry_id))
    return entries, cursor.offset
