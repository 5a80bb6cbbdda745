"""Reads LLVM offload binaries (OffloadBinary.h), versions 1 and 2. Offsets count from the magic."""

from collections.abc import Iterator
from typing import NamedTuple

from ...binary.cursor import StringTable, check_range, records, text_of, window
from ...binary.layout import U16, U32, U64, Layout
from ...errors import ReadError, Unsupported
from ...provenance import ProgrammingModel
from ..payload import EntryLabel, Payload, Span
from .concatenated import overlapped_containers
from .entry_bounds import out_of_bounds
from .targets import target_label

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


class _OffloadHeader(NamedTuple):
    """`OffloadBinary::Header`, with LLVM's field names in snake case."""

    magic: U32
    version: U32
    size: U64
    entry_offset: U64
    entry_count: U64  # In version 1 this is EntrySize, the size of the only entry.


class _OffloadEntry(NamedTuple):
    """`OffloadBinary::Entry`, which describes one image, with LLVM's field names in snake case."""

    image_kind: U16
    offload_kind: U16
    flags: U32
    string_offset: U64
    num_strings: U64
    image_offset: U64
    image_size: U64


_HEADER, _ENTRY = Layout(_OffloadHeader, "<"), Layout(_OffloadEntry, "<")


def is_plausible(data: memoryview) -> bool:
    """Return whether the version and the entry offset are small.

    A later version may move that offset, so there the total size is checked instead.
    """
    header = _HEADER.read(data, 0, "offload binary header")
    version, size, table = header.version, header.size, header.entry_offset
    if version in _STRING_PAIRS:
        return _HEADER.size <= table < 256
    return 0 < version < 16 and _HEADER.size < size < 1 << 32


def extent(data: memoryview) -> int:
    """Return the total size that the header declares."""
    header = _HEADER.read(data, 0, "offload binary header")
    version, size, table = header.version, header.size, header.entry_offset
    if version not in _STRING_PAIRS and not _HEADER.size <= size <= len(data):
        raise _unknown_version(version)
    if size < _HEADER.size or (version in _STRING_PAIRS and not _HEADER.size <= table < size):
        raise ReadError(f"expected an entry table within its {size:,} bytes", 8, "offload binary header")
    return size


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    """Yield the images, each labelled with its target and programming model."""
    header = _HEADER.read(data, 0, "offload binary header")
    version = header.version
    if version not in _STRING_PAIRS:
        raise _unknown_version(version)
    count = 1 if version == 1 else header.entry_count
    if not 0 < count <= _MOST_ENTRIES:
        raise ReadError(f"expected a plausible number of entries, found {count:,}", 24, "offload binary header")
    entries = list(_ENTRY.table(window(data, header.entry_offset, count * _ENTRY.size, "offload entries")))
    problems = out_of_bounds(
        [(entry.image_offset, entry.image_size) for entry in entries], _HEADER.size, len(data), "offload image"
    )
    targets = _Targets(data, version)
    for index, entry in enumerate(entries):
        if version > 1 and entry.flags & _OIF_METADATA and not entry.image_size:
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
            yield parent.child(step, Span(entry.image_offset, entry.image_size), label=label)
    if not problems:
        check_range(data, 0, header.size, "offload binary")
        yield from overlapped_containers(
            data, parent, max(entry.image_offset + entry.image_size for entry in entries), "offload binary"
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
        table = window(self._data, entry.string_offset, entry.num_strings * self._pair_size, "offload binary strings")
        self._budget -= entry.num_strings
        if self._budget < 0:
            raise ReadError("the entries' tables overlap beyond reason", entry.string_offset, "offload binary strings")
        values = {self._strings[key]: value for key, *value in records(self._layout, table)}
        triple, arch = (self._value(*values[key]) if key in values else None for key in ("triple", "arch"))
        return target_label(_MODELS.get(entry.offload_kind), triple, arch or "", entry.image_kind in _KNOWN_IMAGE_KINDS)

    def _value(self, offset: int, size: int | None = None) -> str:
        """Return the string at `offset`. From version 2 on, a value has a size and need not end in a NUL."""
        if size is None:
            return self._strings[offset]
        return text_of(window(self._data, offset, size, "offload binary strings")[:_LONGEST_VALUE])


def _unknown_version(version: int) -> Unsupported:
    return Unsupported(f"offload binary version {version} is not one of the versions 1 and 2 that can be read")
