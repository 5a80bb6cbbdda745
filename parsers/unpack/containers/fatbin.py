"""Reads NVIDIA fatbins. docs/formats/containers.md has the layout."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

from ...binary.codecs import Codec
from ...binary.cursor import align, check_range, text_of, unpack_at, window
from ...binary.layout import U16, U32, U64, Layout
from ...errors import Problem, ProblemKind, ReadError, Unsupported
from ...model import Format
from ...provenance import OptionsOrigin, ProgrammingModel, RecordedOptions, Tool, split_arguments
from ..payload import EntryLabel, Payload, Span
from .concatenated import overlapped_containers
from .entry_bounds import out_of_bounds

LTO_IS_PRIVATE = Problem(
    ProblemKind.OPAQUE, "NVIDIA LTO IR is a private format; its code is generated at the device link"
)
_OLDEST_ENTRY_SIZE = 48  # Toolkits without compression end the header before the unpacked size.
_ENTRY_VERSION = 0x0101
_GROUP = 0x100
_FORMATS = {1: Format.PTX, 2: Format.CUBIN, 8: Format.NVVM_LTO, 0x80: Format.TILE_IR}
# An entry of IR holds the options of these tools. Any other has those of ptxas, from the PTX for its target.
_OWN_OPTIONS = {
    Format.NVVM_LTO: (Tool.NVVM, OptionsOrigin.FATBIN_LTO_OPTIONS),
    Format.TILE_IR: (Tool.TILEIRAS, OptionsOrigin.FATBIN_TILE_OPTIONS),
}
_DEBUG, _LZ4, _ZSTD, _SCRAMBLED, _SUFFIX_A, _SUFFIX_F = 0x2, 0x2000, 0x8000, 0x10000, 0x100000, 0x200000
_OLD_COMPRESSION = 0x1000
_DEBUG_FLAG = RecordedOptions(Tool.FATBINARY, OptionsOrigin.FATBIN_FLAG, ("-g",))
_LONGEST_TEXT = 1 << 16
_ENTRIES_AHEAD = 4096  # Later entries are read one by one, so that the limit on entries can stop them.
_MOST_IN_GROUP = 1 << 16


class _FatbinHeader(NamedTuple):
    """The header of a fatbin, which its entries follow."""

    magic: U32
    version: U16
    header_size: U16
    size: U64  # This is the size of all entries.


class _EntryHeader(NamedTuple):
    """The header of one image, or of a group of images. Its offsets count from its own start."""

    kind: U16
    version: U16
    header_size: U32  # Inside a group, this is the image's offset in the group's payload.
    size: U64
    packed_size: U32
    options_at: U32
    unused_24: U32
    sm: U32
    name_offset: U32
    name_size: U32
    flags: U64
    unused_48: U64
    unpacked_size: U64


class _FatbinEntry(NamedTuple):
    """An entry's header and its offset in the fatbin."""

    start: int
    header: _EntryHeader


_HEADER, _ENTRY = Layout(_FatbinHeader, "<"), Layout(_EntryHeader, "<")


def extent(data: memoryview) -> int:
    """Return the size that the fatbin declares, including its header."""
    _, version, header_size, size = _HEADER.read(data, 0, "fatbin header")
    if version != 1:
        raise Unsupported(f"fatbin version {version} is not version 1, the one that can be read")
    if header_size != _HEADER.size:
        raise ReadError(f"expected a header size of {_HEADER.size}, found {header_size}", 6, "fatbin header")
    return _HEADER.size + size


def is_plausible(data: memoryview) -> bool:
    """Return whether a credible header and entry follow the magic, which the CUDA runtime holds too."""
    check_range(data, 0, _HEADER.size + 4, "fatbin header")
    header = _HEADER.read(data, 0, "fatbin header")
    _, entry_version = unpack_at("<HH", data, _HEADER.size, "fatbin entry")
    return bool(0 < header.version < 16 and header.header_size == _HEADER.size and entry_version == _ENTRY_VERSION)


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    """Yield the fatbin's images, each labelled with its target and recorded options."""
    entries: list[_FatbinEntry] = []
    failure = None
    size, rest = extent(data), _entries(data)
    try:
        entries.extend(islice(rest, _ENTRIES_AHEAD))
    except ReadError as error:
        failure = error
    # A cubin before ABI 8 records no options, but the PTX that it was made from does.
    ptx_of = {entry.header.sm: entry for entry in entries if _FORMATS.get(entry.header.kind) is Format.PTX}
    end = _HEADER.size
    for index, entry in enumerate(chain(entries, rest)):
        end = entry.start + entry.header.header_size + entry.header.size
        try:
            if entry.header.kind == _GROUP:
                yield from _group(data, entry, parent.child(f"[{index}]", _span(entry)))
            else:
                label = _label(data, entry, ptx_of.get(entry.header.sm))
                problem = _why_unreadable(entry)
                span = Span(entry.start + entry.header.header_size, entry.header.size) if problem else _span(entry)
                yield parent.child(f"[{index}]", span, label=label, problem=problem)
        except ReadError as error:
            yield parent.broken(
                f"[{index}]",
                entry.start,
                error.problem,
                _shared_label(entry.header.kind, entry.header.sm, entry.header.flags),
            )
    if failure:
        yield from overlapped_containers(data, parent, end, "fatbin")
        raise failure
    check_range(data, 0, size, "fatbin")


def _entry_at(data: memoryview, start: int) -> _FatbinEntry:
    return _FatbinEntry(start, _ENTRY.read(data, start, "fatbin entry"))


def _entries(data: memoryview) -> Iterator[_FatbinEntry]:
    start = _HEADER.size
    while start < len(data):
        entry = _entry_at(data, start)
        if entry.header.header_size < _OLDEST_ENTRY_SIZE:
            raise ReadError(
                f"expected a header of 48 bytes or more, found {entry.header.header_size}", start, "fatbin entry"
            )
        check_range(data, start + entry.header.header_size, entry.header.size, "fatbin entry")
        yield entry
        start += entry.header.header_size + entry.header.size


def _span(entry: _FatbinEntry) -> Span:
    start = entry.start + entry.header.header_size
    if not entry.header.flags & (_LZ4 | _ZSTD):
        return Span(start, entry.header.size)
    if entry.header.packed_size > entry.header.size:
        reason = f"expected at most {entry.header.size:,} packed bytes, found {entry.header.packed_size:,}"
        raise ReadError(reason, entry.start + 16)
    return Span(
        start,
        entry.header.packed_size,
        Codec.ZSTD if entry.header.flags & _ZSTD else Codec.LZ4,
        entry.header.unpacked_size,
    )


def _why_unreadable(entry: _FatbinEntry) -> Problem | None:
    """Return why the entry's content cannot be read, or None if it can."""
    if entry.header.kind not in _FORMATS:
        return Problem(ProblemKind.OPAQUE, f"fatbin entry kind {entry.header.kind:#x} is not a known one")
    if _FORMATS[entry.header.kind] is Format.NVVM_LTO:
        return LTO_IS_PRIVATE
    if entry.header.flags & (_SCRAMBLED | _OLD_COMPRESSION):
        return Problem(ProblemKind.OPAQUE, "the fatbin entry is stored in a private encoding")
    return None


@lru_cache(maxsize=256)  # Thousands of entries share a few labels, which are then pickled once.
def _shared_label(kind: int, sm: int, flags: int, source: str | None = None, options: str = "") -> EntryLabel:
    image_format = _FORMATS.get(kind, Format.UNKNOWN)
    suffix = "a" if flags & _SUFFIX_A else "f" if flags & _SUFFIX_F else ""
    recorded = [_DEBUG_FLAG] if flags & _DEBUG else []
    if options:
        tool, origin = _OWN_OPTIONS.get(image_format, (Tool.PTXAS, OptionsOrigin.FATBIN_PTX_OPTIONS))
        recorded.append(RecordedOptions(tool, origin, split_arguments(options)))
    return EntryLabel(
        promised=True,
        format=image_format,
        arch=f"sm_{sm}{suffix}",
        model=ProgrammingModel.CUDA,
        source=source,
        recorded=tuple(recorded),
    )


def _label(data: memoryview, entry: _FatbinEntry, ptx: _FatbinEntry | None) -> EntryLabel:
    holder = entry if _FORMATS.get(entry.header.kind) in _OWN_OPTIONS else ptx
    options = _text(data, holder, *_options_range(data, holder)) if holder else ""
    name = _text(data, entry, entry.header.name_offset, entry.header.name_size)
    source = None if name.endswith((".o", ".obj")) else name or None  # A link names its objects here.
    return _shared_label(entry.header.kind, entry.header.sm, entry.header.flags, source, options)


def _options_range(data: memoryview, entry: _FatbinEntry) -> tuple[int, int]:
    if not entry.header.options_at:
        return 0, 0
    offset, size = unpack_at("<II", data, entry.start + entry.header.options_at, "fatbin entry options")
    return offset, size


def _text(data: memoryview, entry: _FatbinEntry, offset: int, size: int) -> str:
    if not size:
        return ""
    return text_of(window(data, entry.start + offset, size, "fatbin entry text")[:_LONGEST_TEXT]).strip("\0 ")


def _group(data: memoryview, group: _FatbinEntry, block: Payload) -> Iterator[Payload]:
    """Yield the images that `--concat` put in one compressed block. Their headers lie inside the group's header."""
    start = group.start + group.header.options_at
    count, _ = unpack_at("<II", data, start, "fatbin group")
    if not 0 < count <= _MOST_IN_GROUP:
        raise ReadError(f"expected a plausible number of images, found {count:,}", start, "fatbin group")
    header = data[: group.start + group.header.header_size]
    start += 8
    entries = []
    for _ in range(count):
        entries.append(entry := _entry_at(header, start))
        ends = (entry.header.name_offset + entry.header.name_size, sum(_options_range(header, entry)))
        start += align(max(_ENTRY.size, max(ends) + 1), 8)
    places = [(entry.header.header_size, entry.header.size) for entry in entries]
    problems = out_of_bounds(places, 0, _span(group).unpacked or group.header.size, "grouped image")
    for index, entry in enumerate(entries):
        label = _label(header, entry, entry if _FORMATS.get(entry.header.kind) is Format.PTX else None)
        if index in problems:
            yield block.broken(f"[{index}]", 0, problems[index], label)
        else:
            yield block.child(f"[{index}]", Span(*places[index]), label=label, problem=_why_unreadable(entry))
