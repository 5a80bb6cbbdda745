"""Reads the table of a ROCm kpack archive, and the reference to that archive in a split library."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ..binary.cursor import Cursor, align, check_range, unpack_at
from ..errors import ReadError, Unsupported

_HEADER = "<4xIQ"  # The magic is followed by the version and the offset of the table.
_WHAT = "kpack table"
_UNLISTED = "(not in the table)"
_BUNDLE_ALIGNMENT = 4096


class KpackEntry(NamedTuple):
    """One blob in a kpack archive."""

    binary: str  # This is the library that the blob was taken from.
    offset: int
    size: int
    is_compressed: bool
    unpacked: int | None = None
    unit: str = ""  # This identifies one of that library's offload bundles.
    target: str = ""
    is_code_object: bool = False


class KpackTable(NamedTuple):
    """The entries of a kpack archive, and the extent of the table that lists them."""

    entries: list[KpackEntry]
    start: int
    end: int


class KpackReference(NamedTuple):
    """The name under which a library's code is archived, and the paths at which to look for the archive."""

    binary: str | None
    search_paths: tuple[str, ...]


def read_table(data: memoryview) -> KpackTable:
    """Read the table of the archive in `data`."""
    version, start = unpack_at(_HEADER, data, 0, "kpack header")
    if version != 1:
        raise Unsupported(f"kpack version {version} is not version 1, the one that can be read")
    check_range(data, start, 1, _WHAT)
    try:
        table, size = _first_value(data[start:])
        return KpackTable(list(_entries(data, table)), start, start + size)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ReadError("expected a whole map of code objects and their places", start, _WHAT) from error


def read_reference(data: memoryview) -> KpackReference:
    """Read a library's reference to its archive. The result is empty if the reference is malformed."""
    try:
        fields, _ = _first_value(data)
        name, paths = fields.get("kernel_name"), fields["kpack_search_paths"]
    except (AttributeError, LookupError, TypeError, ValueError):
        return KpackReference(None, ())
    search_paths = tuple(path for path in paths if isinstance(path, str)) if isinstance(paths, list) else ()
    return KpackReference(name if isinstance(name, str) else None, search_paths)


def bundled_size(entries: Iterable[KpackEntry]) -> int:
    """Return the most bytes that these entries took in their library.

    Each bundle's header takes a page, and each entry takes whole pages.
    """
    sizes = {(entry.unit, entry.target): entry.unpacked or entry.size for entry in entries}
    headers = len({unit for unit, _ in sizes}) * _BUNDLE_ALIGNMENT
    return headers + sum(align(size + 1, _BUNDLE_ALIGNMENT) for size in sizes.values())  # A zero byte may end a bundle.


def _first_value(data: memoryview) -> tuple[Any, int]:
    """Return the first msgpack value in `data`, and its size in bytes."""
    import msgpack

    try:
        return msgpack.unpackb(data, unicode_errors="surrogateescape"), len(data)
    except msgpack.ExtraData as more:
        return more.unpacked, len(data) - len(more.extra)


def _entries(data: memoryview, table: dict[str, Any]) -> Iterator[KpackEntry]:
    scheme = table.get("compression_scheme", "none")
    if scheme == "none":
        places = [(_count(blob["offset"]), _count(blob["size"])) for blob in table["blobs"]]
    elif scheme == "zstd-per-kernel":
        cursor = Cursor(data, "kpack frames", _count(table["zstd_offset"]))
        places = [(cursor.skip(size := cursor.uint(4)), size) for _ in range(cursor.uint(4))]
    else:
        raise Unsupported(f"the kpack compression scheme {str(scheme)[:40]!r} is neither none nor zstd-per-kernel")
    is_compressed, unlisted = scheme != "none", dict(enumerate(places))
    for name, targets in table["toc"].items():
        binary = name.rpartition("#")[0] or name
        for target, entry in targets.items():
            ordinal, is_code_object = _count(entry["ordinal"]), entry.get("type", "hsaco") == "hsaco"
            unpacked = _count(entry["original_size"]) if is_compressed else None
            unlisted.pop(ordinal, None)
            offset, size = places[ordinal]
            yield KpackEntry(
                binary=binary,
                unit=name,
                target=str(target),
                is_code_object=is_code_object,
                offset=offset,
                size=size,
                is_compressed=is_compressed,
                unpacked=unpacked,
            )
    for offset, size in unlisted.values():
        yield KpackEntry(binary=_UNLISTED, offset=offset, size=size, is_compressed=is_compressed)


def _count(value: object) -> int:
    if not isinstance(value, int) or value < 0:
        raise ValueError(value)
    return value
