"""Reads the plain header of NVIDIA's LTO IR and OptiX IR. What follows the header is in a private format."""

from typing import Annotated, NamedTuple

from ..binary.cursor import records, window
from ..binary.layout import U16, U32, Layout

LTO, OPTIX = 1, 2
_MOST_TAG_BYTES = 4096
_TAG_SM, _TAG_DEBUG = 1, 4


class _FixedHeader(NamedTuple):
    size: Annotated[int, "12x H"]
    kind: U16
    tags_end: U32
    body_start: U32


_HEADER = Layout(_FixedHeader, "<")


class NvvmHeader(NamedTuple):
    """The kind of IR, its target and its debug option."""

    kind: int
    sm: int | None
    debug: int  # In OptiX IR, 0 means no debug option, 1 means lines, and 2 means full debug info.


def read_header(data: memoryview) -> NvvmHeader:
    """Read the header and its tags."""
    header = _HEADER.read(data, 0, "NVVM header")
    tags = dict(
        records("<HH", window(data, header.size, header.tags_end - header.size, "NVVM header")[:_MOST_TAG_BYTES])
    )
    return NvvmHeader(header.kind, tags.get(_TAG_SM, 0) // 10 or None, tags.get(_TAG_DEBUG, 0))


def is_plausible(data: memoryview) -> bool:
    """Return whether a valid header follows the magic. NVIDIA's compilers contain the bare magic too."""
    if len(data) < _HEADER.size:
        return False
    header = _HEADER.read(data, 0, "NVVM header")
    return (
        header.size == _HEADER.size
        and header.kind in (LTO, OPTIX)
        and header.size <= header.tags_end <= header.body_start < _MOST_TAG_BYTES
    )


def embedded_size(data: memoryview) -> int:
    """Return 0, because the format stores no size."""
    return 0
