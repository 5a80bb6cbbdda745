"""Finds device code outside the known sections. A magic alone proves nothing, so every hit is validated."""

import heapq
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from .. import elf
from ..errors import ReadError
from ..files import release
from ..identify import DEVICE_CONTAINERS, SPIRV_MAGIC, device_container_at, identify
from ..payload import Kind, Label, Payload, Placement, Span
from .device_run import container_extent

_PTX_MARK = b".version"
BINARY_MAGICS = (*DEVICE_CONTAINERS, elf.MAGIC, SPIRV_MAGIC, SPIRV_MAGIC[::-1])
ALL_MAGICS = (*BINARY_MAGICS, _PTX_MARK)
# Windows start small so that little is searched inside a large hit, and stay within the processor's cache.
_FIRST_WINDOW, _LARGEST_WINDOW = 1 << 12, 1 << 19
_BYTES_PER_RELEASE = 1 << 24
_PADDING = 4096


class Hit(NamedTuple):
    offset: int
    size: int
    kind: Kind


def scan(
    data: memoryview,
    parent: Payload,
    start: int,
    end: int,
    name: str = "",
    magics: Collection[bytes] = ALL_MAGICS,
    registered: bool = False,
) -> Iterator[Payload]:
    """The device code in `data[start:end]`, a region called `name`."""
    for hit in search(data[start:end], 0, magics):
        offset = start + hit.offset
        step = f"{name}+{hit.offset:#x}"
        yield parent.child(step, Span(offset, hit.size), hit.kind, Label(), Placement(offset, registered))


def search(data: memoryview, offset: int, magics: Collection[bytes]) -> Iterator[Hit]:
    # One pass per literal: an alternation of the same magics is fourteen times slower than one of these.
    patterns = [re.compile(re.escape(magic)) for magic in magics]
    overlap = max(map(len, magics)) - 1
    floor, size, released = offset, _FIRST_WINDOW, offset
    while offset < len(data):
        end = offset + size
        candidates = (((m.start(), m[0]) for m in p.finditer(data, offset, end + overlap)) for p in patterns)
        for at, magic in heapq.merge(*candidates):
            if at < end and (hit := _validate(data, at, magic, floor)):
                while hit:
                    yield hit
                    floor = end = hit.offset + hit.size
                    hit = _adjacent_container(data, end)
                size = _FIRST_WINDOW
                break
        else:
            size = min(2 * size, _LARGEST_WINDOW)
        offset = end
        if offset - released >= _BYTES_PER_RELEASE:
            released = offset
            release(data)


def _adjacent_container(data: memoryview, offset: int) -> Hit | None:
    """Containers come in runs of thousands, and stepping to the next is cheaper than searching."""
    gap = bytes(data[offset : offset + _PADDING])
    offset += len(gap) - len(gap.lstrip(b"\0"))
    with suppress(ReadError):
        return _container(data, offset, offset)
    return None


def _validate(data: memoryview, at: int, magic: bytes, floor: int) -> Hit | None:
    with suppress(ReadError):
        return _VALIDATORS.get(magic, _container)(data, at, floor)
    return None


def _container(data: memoryview, at: int, floor: int) -> Hit | None:
    kind = device_container_at(data, at)
    if kind is None:
        return None
    rest = data[at:]
    if kind is Kind.FATBIN:
        from .fatbin import has_entry

        if not has_entry(rest):
            return None
    if kind is Kind.OFFLOAD_BINARY and (rest[5:8] != bytes(3) or not rest[4] or rest[17:24] != bytes(7)):
        return None  # a small version and a small entry offset
    return Hit(at, container_extent(kind, rest), kind)


def _device_elf(data: memoryview, at: int, floor: int) -> Hit | None:
    kind = identify(data[at:], in_device_container=False)
    image = elf.Elf(data[at:])
    if kind is Kind.HOST_ELF or not image.sections:
        return None
    return Hit(at, image.extent(), kind)


def _spirv(data: memoryview, at: int, floor: int) -> Hit | None:
    from ..images.spirv_words import embedded_size

    size = embedded_size(data[at:])
    return Hit(at, size, Kind.SPIRV) if size else None


def _ptx(data: memoryview, at: int, floor: int) -> Hit | None:
    if not re.match(rb"\.version\s+\d+\.\d", data[at : at + 32]):
        return None
    from ..images.ptx_text import embedded_range

    found = embedded_range(data, at, floor)
    return Hit(found.start, len(found), Kind.PTX) if found else None


_VALIDATORS: dict[bytes, Callable[[memoryview, int, int], Hit | None]] = {
    elf.MAGIC: _device_elf,
    SPIRV_MAGIC: _spirv,
    SPIRV_MAGIC[::-1]: _spirv,
    _PTX_MARK: _ptx,
}
