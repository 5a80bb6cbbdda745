"""Reads device containers that lie back to back with zero padding, as a linker leaves them in a section."""

from collections.abc import Iterator
from contextlib import suppress

from ...binary.cursor import skip_zeros
from ...binary.files import release
from ...errors import ReadError
from ..kinds import Kind, device_container_at, identify
from ..payload import EntryLabel, Payload, Span
from .magics import CONTAINER_MAGICS
from .scan import starts
from .unclaimed_bytes import after_image


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    """Yield each container in turn. After a damaged one, report it and search for the next."""
    placement = parent.placement
    is_section = placement is not None and parent.label is None
    offset, index, is_intact = skip_zeros(data, 0), 0, True
    if offset == len(data):
        raise ReadError("expected a device container, found only zeros", 0)
    while offset < len(data):
        here = placement._replace(offset=placement.offset + offset) if placement and is_section else placement
        if index and is_intact and not is_section and _is_another_file(data[offset:]):
            yield from after_image(data, parent, offset)
            return
        try:
            kind, size = _container_at(data, offset)
        except ReadError as error:
            is_intact = False
            yield parent.child(
                f"[{index}]", Span(offset, 0), label=parent.label or EntryLabel(), placement=here, problem=error.problem
            )
            end = _next_container(data, offset + 1)
        else:
            end = skip_zeros(data, offset + size)
            is_alone = not is_section and index == 0 and end == len(data)
            yield parent.child("" if is_alone else f"[{index}]", Span(offset, size), kind, placement=here)
        offset, index = end, index + 1


def overlapped_containers(data: memoryview, parent: Payload, end: int, what: str) -> Iterator[Payload]:
    """Yield the containers that a wrong size covers after the last entry's `end`, then raise ReadError if any."""
    start = skip_zeros(data, end)
    if device_container_at(data, start):
        here = parent.placement and parent.placement._replace(offset=parent.placement.offset + start)
        yield parent.child(f"+{start:#x}", Span(start, len(data) - start), Kind.DEVICE_RUN, placement=here)
        raise ReadError("its size covers the next container", start, what)


def _is_another_file(data: memoryview) -> bool:
    with suppress(ReadError):
        return identify(data) not in (Kind.DEVICE_RUN, Kind.OTHER)
    return False


def _container_at(data: memoryview, offset: int) -> tuple[Kind, int]:
    """Return the container's kind and size. Its own reader reports a declared size that cannot be right."""
    kind = device_container_at(data, offset)
    if kind is None:
        found = bytes(data[offset : offset + 8]).hex(" ")
        raise ReadError(f"expected a device container, found the bytes {found}", offset)
    size = kind.module.extent(data[offset:])
    if size is None or offset + size > len(data):
        return kind, _next_container(data, offset + 1) - offset
    following = skip_zeros(data, offset + size)
    if following < len(data) and not device_container_at(data, following):
        size = _overlapping_start(data, offset + 1, offset + size) - offset
    return kind, size


def _overlapping_start(data: memoryview, start: int, end: int) -> int:
    """Return the start of a container that reaches past `end`, and so is not nested, or `end` if there is none."""
    matches = starts(data, start, CONTAINER_MAGICS)
    return min(end, next((match.offset for match in matches if match.offset + match.size > end), end))


def _next_container(data: memoryview, offset: int) -> int:
    """Search for the next container, and return its offset or the end of the data."""
    found = next(starts(data, offset, CONTAINER_MAGICS), None)
    release(data)
    return found.offset if found else len(data)
