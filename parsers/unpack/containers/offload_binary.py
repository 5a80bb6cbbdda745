"""Reads LLVM offload binaries (OffloadBinary.h), versions 1 and 2. Offsets count from the magic."""

from collections.abc import Iterator
from typing import NamedTuple

from ...binary.cursor import StringTable, check_range, records, text_of, unpack_at, window
from ...errors import ReadError, Unsupported
from ...provenance import ProgrammingModel
from ..payload import EntryLabel, Payload, Span
from .concatenated import overlapped_containers
from .entry_bounds import out_of_bounds
from .targets import target_label

_HEADER, _HEADER_SIZE = "<4xIQQQ", 32
_ENTRY, _ENTRY_SIZE = "<HHIQQQQ", 40
_STRING_PAIRS = {1: ("<QQ", 16), 2: ("<QQQ", 24)}
_KNOWN_IMAGE_KINDS = range(1, 7)
_OIF_METADATA = 0x1
_MOST_ENTRIES = 1 << 20
_LONGEST_VALUE = 1024
_MODELS = {
    1: ProgrammingModel.OPENMP,
    2: ProgrammingModel.CUDA,
    3: ProgrammingModel.HIP,
    4: ProgrammingModel.HIP,
    8: ProgrammingModel.SYCL,
    16: ProgrammingModel.OPENACC,
}  # HIP is 3 up to LLVM 20.


class _OffloadEntry(NamedTuple):
    kind: int
    producer: int
    flags: int
    pairs: int
    pair_count: int
    offset: int
    size: int


def is_plausible(data: memoryview) -> bool:
    """Return whether the version and the entry offset are small.

    A later version may move that offset, so there the total size is checked instead.
    """
    version, size, table, _ = unpack_at(_HEADER, data, 0, "offload binary header")
    if version in _STRING_PAIRS:
        return bool(_HEADER_SIZE <= table < 256)
    return bool(0 < version < 16 and _HEADER_SIZE < size < 1 << 32)


def extent(data: memoryview) -> int:
    """Return the total size that the header declares."""
    version, size, table, _ = unpack_at(_HEADER, data, 0, "offload binary header")
    if version not in _STRING_PAIRS and not _HEADER_SIZE <= size <= len(data):
        raise _unknown_version(version)
    if size < _HEADER_SIZE or (version in _STRING_PAIRS and not _HEADER_SIZE <= table < size):
        raise ReadError(f"expected an entry table within its {size:,} bytes", 8, "offload binary header")
    return int(size)


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    """Yield the images, each labelled with its target and programming model."""
    version, total, table, count = unpack_at(_HEADER, data, 0, "offload binary header")
    if version not in _STRING_PAIRS:
        raise _unknown_version(version)
    if version == 1:  # In version 1 the field is the size of the only entry.
        count = 1
    if not 0 < count <= _MOST_ENTRIES:
        raise ReadError(f"expected a plausible number of entries, found {count:,}", 24, "offload binary header")
    entries = list(
        map(_OffloadEntry._make, records(_ENTRY, window(data, table, count * _ENTRY_SIZE, "offload entries")))
    )
    problems = out_of_bounds(
        [(entry.offset, entry.size) for entry in entries], _HEADER_SIZE, len(data), "offload image"
    )
    targets = _Targets(data, version)
    for index, entry in enumerate(entries):
        if version > 1 and entry.flags & _OIF_METADATA and not entry.size:
            continue
        step = f"[{index}]" if count > 1 else ""
        try:
            label = targets.label(entry)
        except ReadError as error:
            yield parent.broken(step, 0, error.problem, EntryLabel())
            continue
        if index in problems:
            yield parent.broken(step, 0, problems[index], label)
        else:
            yield parent.child(step, Span(entry.offset, entry.size), label=label)
    if not problems:
        check_range(data, 0, total, "offload binary")
        yield from overlapped_containers(
            data, parent, max(entry.offset + entry.size for entry in entries), "offload binary"
        )


class _Targets:
    """A reader of the key and value strings that name each entry's target."""

    def __init__(self, data: memoryview, version: int) -> None:
        self._data = data
        self._strings = StringTable(data, "offload binary strings")
        self._layout, self._pair_size = _STRING_PAIRS[version]
        self._budget = len(data) // 8  # Entries that share one long table would take quadratic time.

    def label(self, entry: _OffloadEntry) -> EntryLabel:
        """Return the entry's triple, architecture and programming model as a label."""
        table = window(self._data, entry.pairs, entry.pair_count * self._pair_size, "offload binary strings")
        self._budget -= entry.pair_count
        if self._budget < 0:
            raise ReadError("the entries' tables overlap beyond reason", entry.pairs, "offload binary strings")
        values = {self._strings[key]: value for key, *value in records(self._layout, table)}
        triple, arch = (self._value(*values[key]) if key in values else None for key in ("triple", "arch"))
        return target_label(_MODELS.get(entry.producer), triple, arch or "", entry.kind in _KNOWN_IMAGE_KINDS)

    def _value(self, offset: int, size: int | None = None) -> str:
        """Return the string at `offset`. From version 2 on, a value has a size and need not end in a NUL."""
        if size is None:
            return self._strings[offset]
        return text_of(window(self._data, offset, size, "offload binary strings")[:_LONGEST_VALUE])


def _unknown_version(version: int) -> Unsupported:
    return Unsupported(f"offload binary version {version} is not one of the versions 1 and 2 that can be read")
