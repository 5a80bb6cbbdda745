"""Reads one bitcode file, or several that `ld -r` joined in one section. The triple tells host from device."""

from collections.abc import Iterator
from itertools import count

from ...binary.cursor import skip_zeros, unpack_at, window
from ...formats.bitcode.layout import file_extent
from ...formats.bitcode.target import is_for_a_device
from ...formats.signatures import BITCODE_MAGIC, BITCODE_WRAPPER_MAGIC
from ..kinds import Kind
from ..payload import Payload, Span
from .unclaimed_bytes import after_image


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    """Yield each bitcode file as a device image or a host, and then whatever follows the last one."""
    offset, limit = 0, len(data)
    if data[:4] == BITCODE_WRAPPER_MAGIC:
        offset, size = unpack_at("<8xII", data, 0, "bitcode wrapper")
        limit = offset + len(window(data, offset, size, "wrapped bitcode"))
    for index in count():
        size = file_extent(data[:limit], offset)
        is_device = parent.label is not None or is_for_a_device(data[offset : offset + size])
        end = skip_zeros(data[:limit], offset + size)
        step = "" if index == 0 and end == limit else f"[{index}]"
        yield parent.child(step, Span(offset, size), Kind.BITCODE if is_device else Kind.HOST_BITCODE)
        if data[end:limit][:4] != BITCODE_MAGIC:
            yield from after_image(data, parent, end)
            return
        offset = end
