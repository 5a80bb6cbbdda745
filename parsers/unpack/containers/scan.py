"""Finds device code outside the known sections. A magic alone proves nothing, so every match is validated."""

import heapq
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import repeat
from typing import NamedTuple

import stringzilla

from ...binary.cursor import skip_zeros, text_of
from ...binary.files import release
from ...binary.search import occurrences
from ...errors import ReadError
from ...formats import elf, triples
from ...formats.signatures import BITCODE_MAGIC
from ...limits import MIB
from ..kinds import DEVICE_CONTAINERS, HOSTS, Kind, device_container_at, identify
from ..loader import shifted
from ..payload import EntryLabel, Payload, Placement, Span
from . import streams

PTX_MARK, _LLVM_TEXT_MARK = b".version", b"target triple = "
PTX_MARK_IN_7_BITS = sum(byte << 7 * index for index, byte in enumerate(PTX_MARK)).to_bytes(7, "little")
_SCANNED = {magic: kind for kind in Kind if kind.row.scanned for magic in kind.row.magics}
CONTAINER_MAGICS = tuple(magic for magic, kind in _SCANNED.items() if kind in DEVICE_CONTAINERS)
IMAGE_MAGICS = (*_SCANNED, PTX_MARK)
BINARY_MAGICS = (*_SCANNED, BITCODE_MAGIC, *streams.CODECS)
ALL_MAGICS = (*BINARY_MAGICS, PTX_MARK, _LLVM_TEXT_MARK)
# These sections hold a host's own bitcode, from -fembed-bitcode or -ffat-lto-objects, which repeats what the other
# sections hold.
_OWN_BITCODE = (".llvmbc", ".llvm.lto")
# Windows start small so that little is searched inside a large match, and stay within the processor's cache.
_FIRST_WINDOW, _LARGEST_WINDOW = 1 << 12, 1 << 19
_BYTES_PER_RELEASE = 1 << 24
_PADDING = 4096
# A stray magic costs 1, and a candidate that fails only after its contents were read costs more.
_FALSE_START_BUDGET, _FRAGMENT_COST, _UNKNOWN_END_COST, _FAILED_READ_COST = 500_000, 32, 100, 4_000
_FAILED_STREAM_COST, _UNPACKED_PER_COST = 32, 4096
_BYTES_PER_CHANCE = 256  # Large data earns one more false start for each, since short magics occur in it by chance.


class MagicMatch(NamedTuple):
    """An image, container or compressed stream that the scan found and validated."""

    offset: int
    size: int
    kind: Kind
    stream: Span | None = None  # For compressed bytes, this says how to unpack them. It counts from `offset`.

    @property
    def label(self) -> EntryLabel | None:
        """The label for device code, or None for a stream or a host, which can hold anything."""
        return None if self.stream or self.kind in HOSTS else EntryLabel()

    def span(self, offset: int) -> Span:
        """Return the span of the content, given that the match starts at `offset`."""
        return self.stream._replace(offset=offset + self.stream.offset) if self.stream else Span(offset, self.size)


def scan(
    data: memoryview,
    parent: Payload,
    start: int,
    end: int,
    name: str = "",
    magics: Collection[bytes] = ALL_MAGICS,
    origin: int | None = None,
) -> Iterator[Payload]:
    """Yield the device code in `data[start:end]`, and the compressed streams, which may hold some.

    Locations count from `origin`, the start of the region called `name`.
    """
    if start >= end or name in _OWN_BITCODE:
        return
    origin = start if origin is None else origin
    for match in search(data[start:end], 0, magics):
        offset = start + match.offset
        yield parent.child(
            f"{name}+{offset - origin:#x}",
            match.span(offset),
            kind=match.kind,
            label=match.label,
            placement=Placement(offset),
        )


def search(data: memoryview, offset: int, magics: Collection[bytes]) -> Iterator[MagicMatch]:
    """Yield the matches of `starts`. One of unknown size extends to the next, and its reader reports the damage."""
    pending = None
    for match in starts(data, offset, magics):
        if pending and pending.kind is Kind.FATBIN and match.kind not in DEVICE_CONTAINERS:
            continue  # This is one of the fatbin's own entries.
        if pending and pending.kind in DEVICE_CONTAINERS and match.stream:
            continue  # This is the container's own compressed content.
        if pending:
            yield pending._replace(size=match.offset - pending.offset)
        pending = None if match.size else match
        if match.size:
            yield match
    if pending:
        yield pending._replace(size=len(data) - pending.offset)


def starts(data: memoryview, offset: int, magics: Collection[bytes]) -> Iterator[MagicMatch]:
    """Yield the validated matches from `offset` on. The size is 0 if the header is certain but the end is unknown."""
    overlap = max(map(len, magics)) - 1
    validator = _Validator(data)
    floor, size, released = offset, _FIRST_WINDOW, offset
    while offset < len(data):
        end = offset + size
        for at, magic in _candidates(data, magics, offset, end + overlap):
            if at < end and (match := validator.check(at, magic, floor)):
                while match:
                    yield match
                    floor = end = match.offset + (match.size or 1)
                    match = _adjacent_container(data, end) if match.size else None
                size = _FIRST_WINDOW
                break
        else:
            size = min(2 * size, _LARGEST_WINDOW)
        offset = end
        if offset - released >= _BYTES_PER_RELEASE:
            released = offset
            release(data)


def _candidates(data: memoryview, magics: Collection[bytes], start: int, end: int) -> Iterable[tuple[int, bytes]]:
    """Return the offset and the magic of each occurrence, in order."""
    if _is_blank(data[start:end]):
        return ()
    found = []
    for magic in magics:
        if (first := stringzilla.find(data, magic, start, end)) >= 0:
            offsets = streams.zlib_candidates if magic in streams.ZLIB_HEADERS else occurrences
            found.append(zip(offsets(data, magic, first, end), repeat(magic)))
    return heapq.merge(*found) if found else ()


def _is_blank(window: memoryview) -> bool:
    """Return whether all bytes are equal, as in padding and most decompression bombs. This saves a pass per magic."""
    return window[:8] == window[-8:] and bytes(window) == bytes(window[:1]) * len(window)


def _adjacent_container(data: memoryview, offset: int) -> MagicMatch | None:
    """Return the container after the padding at `offset`, if any. In a run of thousands, this beats searching."""
    return _container(data, skip_zeros(data[: offset + _PADDING], offset))


def _container(data: memoryview, at: int) -> MagicMatch | None:
    kind = device_container_at(data, at)
    if kind is None:
        return None
    reader, rest = kind.module, data[at:]
    is_plausible = False
    try:
        is_plausible = reader.is_plausible(rest)
        size = (reader.extent(rest) or 0) if is_plausible else 0
    except ReadError:
        size = 0
    return MagicMatch(at, size if size <= len(rest) else 0, kind) if is_plausible else None


class _Validator:
    """A checker of candidates that gives up after many false ones, as each can cost a pass over the remaining data."""

    def __init__(self, data: memoryview) -> None:
        self._data = data
        self._budget = _FALSE_START_BUDGET + len(data) // _BYTES_PER_CHANCE

    def check(self, at: int, magic: bytes, floor: int) -> MagicMatch | None:
        """Return the match for the magic at `at`, or None if it is false.

        A match of text starts no earlier than `floor`.
        """
        if magic in streams.CODECS:
            match = self._stream(at, magic)
        elif magic == BITCODE_MAGIC:
            match = self._bitcode(at)
        elif magic == elf.MAGIC:
            match = self._device_elf(at)
        elif magic == _LLVM_TEXT_MARK:
            match = self._llvm_text(at, floor)
        elif magic == PTX_MARK:
            match = self._ptx(at, floor)
        elif _SCANNED[magic] in DEVICE_CONTAINERS:
            match = _container(self._data, at)
        else:
            match = self._measured(at, _SCANNED[magic])
        self._budget -= 1 if match is None else 0 if match.size else _UNKNOWN_END_COST
        if self._budget < 0:
            raise ReadError("holds too many false starts of device code to be searched to the end", at)
        return match

    def _device_elf(self, at: int) -> MagicMatch | None:
        rest = self._data[at:]
        try:
            kind, image = identify(rest), elf.Elf(rest)
        except ReadError:
            return None
        header = image.header
        sizes = (64, 64) if header.is_64 else (52, 40)
        if not kind.row.scanned or (header.ehsize, header.shentsize) != sizes or header.shoff < header.ehsize:
            return None
        with suppress(ReadError):
            if image.sections:
                return MagicMatch(at, image.extent(), kind)
        self._budget -= _FAILED_READ_COST
        return MagicMatch(at, 0, kind) if header.shnum else None

    def _measured(self, at: int, kind: Kind) -> MagicMatch | None:
        rest = self._data[at:]
        if not kind.layout.is_plausible(rest):
            return None
        with suppress(ReadError):
            if (size := kind.layout.embedded_size(rest)) is not None:
                return MagicMatch(at, size, kind)
        self._budget -= _FAILED_READ_COST
        return None

    def _ptx(self, at: int, floor: int) -> MagicMatch | None:
        data = self._data
        if not re.match(rb"\.version\s+\d+\.\d", data[at : at + 32]):
            return None
        from ...formats.ptx.embedded import embedded_range

        if found := embedded_range(data, at, floor):
            return MagicMatch(found.start, len(found), Kind.PTX)
        self._charge_for_fragment(at)
        return None

    def _llvm_text(self, at: int, floor: int) -> MagicMatch | None:
        if not triples.is_device(text_of(self._data[at + len(_LLVM_TEXT_MARK) + 1 :][:16])):
            return None
        from ...formats.llvm_text.embedded import embedded_range

        if found := embedded_range(self._data, at, floor):
            return MagicMatch(found.start, len(found), Kind.LLVM_TEXT)
        self._charge_for_fragment(at)
        return None

    def _charge_for_fragment(self, at: int) -> None:
        """Charge the budget for text that was no module. An open comment or brace is followed up to the next NUL."""
        terminator = stringzilla.find(self._data, b"\0", at)
        size = (len(self._data) if terminator < 0 else terminator) - at
        self._budget -= min(_FAILED_READ_COST, _FRAGMENT_COST + size // 64)

    def _bitcode(self, at: int) -> MagicMatch | None:
        from ...formats.bitcode.layout import embedded_size
        from ...formats.bitcode.target import is_for_a_device

        size = embedded_size(self._data[at:])
        if size is None:
            return None
        module = self._data[at : at + size]
        try:
            if is_for_a_device(module):
                return MagicMatch(at, size, Kind.BITCODE)
        except ReadError:
            self._budget -= _FAILED_READ_COST
            return None
        self._budget -= size // _BYTES_PER_CHANCE
        return MagicMatch(at, size, Kind.HOST_BITCODE) if _bitcode_holds_images(module) else None

    def _stream(self, at: int, magic: bytes) -> MagicMatch | None:
        if not streams.is_plausible(self._data, at, magic):
            return None
        span, end, unpacked = streams.try_stream(self._data, at, magic)
        if span:
            return MagicMatch(at, end - at, Kind.STREAM_CONTENT, span._replace(offset=span.offset - at))
        if unpacked >= MIB:  # It holds nothing, but what it unpacked before it failed counts against the limits.
            return MagicMatch(at, len(magic), Kind.STREAM_CONTENT, Span(0, 0, unpacked=unpacked))
        self._budget -= _FAILED_STREAM_COST + unpacked // _UNPACKED_PER_COST
        return None


def _bitcode_holds_images(data: memoryview) -> bool:
    """Return whether host bitcode that lies among other data is worth reading."""
    views = (shifted(data, shift) for shift in range(8))
    return any(any(starts(view, 0, IMAGE_MAGICS)) or any(occurrences(view, PTX_MARK_IN_7_BITS)) for view in views)
