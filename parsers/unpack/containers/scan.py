"""Finds device code outside the known sections. A magic alone proves nothing, so every match is validated."""

import heapq
from collections.abc import Collection, Iterator
from itertools import repeat

import stringzilla

from ...binary.cursor import skip_zeros
from ...binary.files import release
from ...binary.search import occurrences
from ...errors import ReadError
from ...formats.signatures import BITCODE_MAGIC
from ..kinds import DEVICE_CONTAINERS, Kind
from ..loader import shifted
from ..payload import Payload, Placement
from . import streams, weak_headers
from .magics import ALL_MAGICS, IMAGE_MAGICS, PTX_MARK_IN_7_BITS
from .matches import MagicMatch, Validator, container_at

# These sections hold a host's own bitcode, from -fembed-bitcode or -ffat-lto-objects, which repeats what the other
# sections hold.
_OWN_BITCODE = (".llvmbc", ".llvm.lto")
# Windows start small so that little is searched inside a large match, and stay within the processor's cache.
_FIRST_WINDOW, _LARGEST_WINDOW = 1 << 12, 1 << 19
_BYTES_PER_RELEASE = 1 << 22
_PADDING = 4096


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
    if start >= end or (name in _OWN_BITCODE and _is_host_bitcode(data[start:end])):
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


def starts(data: memoryview, offset: int, magics: Collection[bytes], stop: int | None = None) -> Iterator[MagicMatch]:
    """Yield the validated matches from `offset` on, and look no further once `stop` is passed.

    The size is 0 if the header is certain but the end is unknown.
    """
    stop = len(data) if stop is None else min(stop, len(data))
    overlap = max(map(len, magics)) - 1
    validator = Validator(data, _bitcode_holds_images)
    floor, size, released = offset, _FIRST_WINDOW, offset
    while offset < stop:
        end = offset + size
        for at, magic in _candidates(data, magics, offset, end + overlap):
            if magic and at < end and (match := validator.check(at, magic, floor)):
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


def _candidates(data: memoryview, magics: Collection[bytes], start: int, end: int) -> Iterator[tuple[int, bytes]]:
    """Yield the offset and the magic of each occurrence, in order."""
    if _is_blank(data[start:end]):
        return
    found, likely_match = [], end
    for magic in magics:
        if magic not in streams.WEAK_CODECS and (first := stringzilla.find(data, magic, start, end)) >= 0:
            offsets = streams.zlib_candidates if magic in streams.ZLIB_HEADERS else occurrences
            found.append(zip(offsets(data, magic, first, end), repeat(magic)))
            if magic in IMAGE_MAGICS:
                likely_match = min(likely_match, first)
    if weak_headers.SMALL_WINDOW_ZLIB in magics:
        yield from heapq.merge(*found, _weak_candidates(data, start, likely_match, end))
    else:
        yield from heapq.merge(*found)


def _weak_candidates(data: memoryview, start: int, likely_match: int, end: int) -> Iterator[tuple[int, bytes]]:
    """Yield the headers without a magic. Those past `likely_match` are searched only if that turns out false."""
    if likely_match > start:
        yield from weak_headers.candidates(data, start, likely_match)
    if likely_match < end:
        yield likely_match + 1, b""  # This makes the merge wait.
        yield from weak_headers.candidates(data, likely_match + 1, end)


def _is_blank(window: memoryview) -> bool:
    """Return whether all bytes are equal, as in padding and most decompression bombs. This saves a pass per magic."""
    return window[:8] == window[-8:] and bytes(window) == bytes(window[:1]) * len(window)


def _adjacent_container(data: memoryview, offset: int) -> MagicMatch | None:
    """Return the container after the padding at `offset`, if any. In a run of thousands, this beats searching."""
    return container_at(data, skip_zeros(data[: offset + _PADDING], offset))


def _is_host_bitcode(data: memoryview) -> bool:
    from ...formats.bitcode.target import is_for_a_device

    try:
        return data[: len(BITCODE_MAGIC)] == BITCODE_MAGIC and not is_for_a_device(data)
    except ReadError:
        return False


def _bitcode_holds_images(data: memoryview) -> bool:
    """Return whether host bitcode that lies among other data is worth reading."""
    views = (shifted(data, shift) for shift in range(8))
    return any(any(starts(view, 0, IMAGE_MAGICS)) or any(occurrences(view, PTX_MARK_IN_7_BITS)) for view in views)
