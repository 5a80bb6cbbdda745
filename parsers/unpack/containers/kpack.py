"""Reads ROCm kpack archives, which hold the code objects of several libraries for one family of targets."""

from collections.abc import Iterable, Iterator

from ...binary.codecs import Codec
from ...formats.kpack import KpackEntry, read_table
from ...provenance import ProgrammingModel
from ..payload import Payload, Span
from .entry_bounds import out_of_bounds
from .targets import target_label
from .unclaimed_bytes import unclaimed

_HEADER_SIZE, _SMALLEST_IMAGE = 16, 64


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    """Yield the code objects of each library, and whatever lies in bytes that no entry covers."""
    table = read_table(data)
    by_binary: dict[str, list[KpackEntry]] = {}
    for entry in table.entries:
        by_binary.setdefault(entry.binary, []).append(entry)
    for binary, entries in by_binary.items():
        yield from code_objects(data, parent.member(binary, Span(0, len(data)), packaged=True), entries)
    covered = _HEADER_SIZE
    for start, size in [*sorted((entry.offset, entry.size) for entry in table.entries), (table.start, 0)]:
        if min(start, len(data)) - covered >= _SMALLEST_IMAGE:
            yield from unclaimed(data, parent, covered, min(start, len(data)), "(no entry)")
        covered = max(covered, start + size)
    yield from unclaimed(data, parent, table.end, len(data))


def code_objects(data: memoryview, archive: Payload, entries: Iterable[KpackEntry]) -> Iterator[Payload]:
    """Yield a payload for each entry. Entries with the same content may share their bytes, and then count once."""
    distinct = list({(entry.offset, entry.size): entry for entry in entries}.values())
    problems = out_of_bounds([(entry.offset, entry.size) for entry in distinct], _HEADER_SIZE, len(data), "kpack entry")
    for index, entry in enumerate(distinct):
        step = f"[{index}]"
        label = target_label(ProgrammingModel.HIP, None, entry.target, promised=entry.is_code_object)
        if index in problems:
            yield archive.broken(step, 0, problems[index], label)
        else:
            codec = Codec.ZSTD if entry.is_compressed else None
            yield archive.child(step, Span(entry.offset, entry.size, codec, entry.unpacked), label=label)
