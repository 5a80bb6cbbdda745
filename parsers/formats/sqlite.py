"""Finds the free space of a SQLite database, where deleted rows stay until the space is reused."""

from collections.abc import Iterator
from typing import NamedTuple

from ..binary.cursor import unpack_at
from ..binary.layout import U8, U16, Layout

_WHAT = "SQLite page"
_FILE_HEADER = 100
_INTERIOR_PAGES, _LEAF_PAGES = (2, 5), (10, 13)


class _PageHeader(NamedTuple):
    page_type: U8
    first_freeblock: U16
    cell_count: U16
    cell_content_start: U16


_PAGE_HEADER = Layout(_PageHeader, ">")


def free_space(data: memoryview) -> Iterator[memoryview]:
    """Yield each free page, and each free stretch of the pages that hold rows."""
    size, trunk = unpack_at(">16xH14xI", data, 0, "SQLite header")
    size = 1 << 16 if size == 1 else max(size, 512)
    count = len(data) // size
    free: set[int] = set()
    while 0 < trunk <= count and trunk not in free:
        free.add(trunk)
        page = data[(trunk - 1) * size : trunk * size]
        trunk, leaves = unpack_at(">II", page, 0, _WHAT)
        free.update(unpack_at(f">{min(leaves, size // 4 - 2)}I", page, 8, _WHAT))
    for number in range(1, count + 1):
        page = data[(number - 1) * size : number * size]
        if number in free:
            yield page
        else:
            yield from _free_stretches(page, _FILE_HEADER if number == 1 else 0)


def _free_stretches(page: memoryview, start: int) -> Iterator[memoryview]:
    header = _PAGE_HEADER.read(page, start, _WHAT)
    if header.page_type not in _INTERIOR_PAGES + _LEAF_PAGES:
        return
    end = start + (12 if header.page_type in _INTERIOR_PAGES else 8) + 2 * header.cell_count
    yield page[end : header.cell_content_start or len(page)]
    block = header.first_freeblock
    while end <= block <= len(page) - 4:
        following, size = unpack_at(">HH", page, block, _WHAT)
        yield page[block : block + size]
        block, end = following, block + max(size, 4)
