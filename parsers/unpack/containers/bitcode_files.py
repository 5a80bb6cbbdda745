"""One bitcode file, or several that `ld -r` joined in one section. The triple tells host from device."""

from collections.abc import Iterator

from ...binary.cursor import skip_zeros, unpack_at, window
from ...formats.bitcode.layout import file_extent, triple_of
from ...formats.signatures import BITCODE_WRAPPER_MAGIC
from ..kinds import Kind
from ..payload import Payload, Span

_DEVICE_TRIPLES = ("amdgcn", "nvptx", "r600", "spir")


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    offset = index = 0
    if data[:4] == BITCODE_WRAPPER_MAGIC:
        offset, size = unpack_at("<8xII", data, 0, "bitcode wrapper")
        window(data, offset, size, "wrapped bitcode")
        data = data[: offset + size]
    while True:
        size = file_extent(data, offset)
        is_device = parent.label is not None or triple_of(data[offset : offset + size]).startswith(_DEVICE_TRIPLES)
        end = skip_zeros(data, offset + size)
        step = "" if index == 0 and end == len(data) else f"[{index}]"
        yield parent.child(step, Span(offset, size), Kind.BITCODE if is_device else Kind.HOST_BITCODE)
        if not bytes(data[end : end + 8]).strip(b"\n"):  # an archive may pad a member with newlines
            return
        offset, index = end, index + 1
