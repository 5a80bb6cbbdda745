"""Device containers back to back with zero padding between them, as a linker leaves them in a section."""

from collections.abc import Iterator
from importlib import import_module

from ..cursor import skip_zeros
from ..errors import ReadError
from ..files import release
from ..identify import DEVICE_CONTAINERS, device_container_at
from ..payload import Kind, Label, Payload, Span
from ..unpack import CONTAINERS


def container_extent(kind: Kind, data: memoryview) -> int:
    """The size of the container that `data` starts with."""
    return int(import_module(f"{__package__}.{CONTAINERS[kind]}").extent(data))


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    placement = parent.placement
    is_section = placement is not None and parent.label is None
    offset, index = skip_zeros(data, 0), 0
    if offset == len(data):
        raise ReadError("expected a device container, found only zeros", 0)
    while offset < len(data):
        here = placement._replace(offset=placement.offset + offset) if placement and is_section else placement
        try:
            kind, size = _container_at(data, offset)
        except ReadError as error:
            yield parent.child(f"[{index}]", Span(offset, 0), None, parent.label or Label(), here, error.problem)
            end = _next_container(data, offset + 1)
        else:
            end = skip_zeros(data, offset + size)
            is_alone = not is_section and index == 0 and end == len(data)
            yield parent.child("" if is_alone else f"[{index}]", Span(offset, size), kind, placement=here)
        offset, index = end, index + 1


def _container_at(data: memoryview, offset: int) -> tuple[Kind, int]:
    kind = device_container_at(data, offset)
    if kind is None:
        raise ReadError(f"expected a device container, found the bytes {bytes(data[offset : offset + 8]).hex(' ')}", 0)
    return kind, container_extent(kind, data[offset:])


def _next_container(data: memoryview, offset: int) -> int:
    """After damage there is no size to step by, so the neighbours have to be searched for."""
    from .scan import search

    found = next(search(data, offset, DEVICE_CONTAINERS), None)
    release(data)
    return found.offset if found else len(data)
