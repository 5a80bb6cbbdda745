"""LLVM offload binaries (OffloadBinary.h), versions 1 and 2. Offsets count from the magic."""

from collections.abc import Iterator

from ..cursor import Strings, check_range, records, unpack_at, window
from ..errors import ReadError, Unsupported
from ..payload import Label, Payload, Span
from .targets import target_label

_HEADER, _HEADER_SIZE = "<4xIQQQ", 32
_ENTRY, _ENTRY_SIZE = "<HHIQQQQ", 40
_STRING_PAIRS = {1: ("<QQ", 16), 2: ("<QQ8x", 24)}
_KNOWN_IMAGE_KINDS = range(1, 7)
_STRINGS_ONLY = 0x1
_MOST_STRINGS = 4096
_MODELS = {1: "OpenMP", 2: "CUDA", 3: "HIP", 4: "HIP", 8: "SYCL", 16: "OpenACC"}  # HIP is 3 up to LLVM 20


def extent(data: memoryview) -> int:
    version, size, table, _ = unpack_at(_HEADER, data, 0, "offload binary header")
    if version not in _STRING_PAIRS and not _HEADER_SIZE <= size <= len(data):
        raise _unknown_version(version)
    if size < _HEADER_SIZE or (version in _STRING_PAIRS and not _HEADER_SIZE <= table < size):
        raise ReadError(f"expected an entry table within its {size:,} bytes", 8, "offload binary header")
    check_range(data, 0, size, "offload binary")
    return int(size)


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    version, _, table, count = unpack_at(_HEADER, data, 0, "offload binary header")
    if version not in _STRING_PAIRS:
        raise _unknown_version(version)
    if version == 1:  # the field is the size of the only entry
        count = 1
    if not count:
        raise ReadError("expected at least one entry", 24, "offload binary header")
    strings = Strings(data, "offload binary strings")
    entries = window(data, table, count * _ENTRY_SIZE, "offload binary entries")
    for index, (kind, producer, flags, pairs, pair_count, offset, size) in enumerate(records(_ENTRY, entries)):
        if version > 1 and flags & _STRINGS_ONLY and not size:
            continue
        step = f"[{index}]" if count > 1 else ""
        label = Label()
        try:
            if pair_count > _MOST_STRINGS:
                raise ReadError(f"expected a few strings, found {pair_count:,}", table, "offload binary entry")
            layout, pair_size = _STRING_PAIRS[version]
            rows = records(layout, window(data, pairs, pair_count * pair_size, "offload binary strings"))
            keys = {strings[key]: value for key, value in rows}
            triple, arch = (strings[keys[key]] if key in keys else None for key in ("triple", "arch"))
            label = target_label(_MODELS.get(producer), triple, arch or "", promised=kind in _KNOWN_IMAGE_KINDS)
            check_range(data, offset, size, "offload image")
            if offset < _HEADER_SIZE:
                raise ReadError("points into the container's own header", offset, "offload image")
        except ReadError as error:
            yield parent.broken(step, 0, error.problem, label)
        else:
            yield parent.child(step, Span(offset, size), label=label)


def _unknown_version(version: int) -> Unsupported:
    return Unsupported(f"offload binary version {version} is not one of the versions 1 and 2 that can be read")
