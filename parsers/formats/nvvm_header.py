"""The clear header of NVIDIA's LTO IR and OptiX IR. What follows it is private."""

from typing import NamedTuple

from ..binary.cursor import records, unpack_at, window

LTO, OPTIX = 1, 2
_HEADER, _HEADER_SIZE = "<12xHHII", 24  # its size, the kind, where the tags end, where the body starts
_MOST_TAG_BYTES = 4096
_TAG_SM, _TAG_DEBUG = 1, 4


class NvvmHeader(NamedTuple):
    kind: int
    sm: int | None
    debug: int  # in OptiX IR: 0 for no flag, 1 for lines, 2 for everything


def read_header(data: memoryview) -> NvvmHeader:
    size, kind, tags_end, _ = unpack_at(_HEADER, data, 0, "NVVM header")
    tags = dict(records("<HH", window(data, size, tags_end - size, "NVVM header")[:_MOST_TAG_BYTES]))
    return NvvmHeader(kind, tags.get(_TAG_SM, 0) // 10 or None, tags.get(_TAG_DEBUG, 0))


def is_plausible(data: memoryview) -> bool:
    """NVIDIA's compilers hold the magic too."""
    if len(data) < _HEADER_SIZE:
        return False
    size, kind, tags_end, body = unpack_at(_HEADER, data, 0, "NVVM header")
    return bool(size == _HEADER_SIZE and kind in (LTO, OPTIX) and size <= tags_end <= body < _MOST_TAG_BYTES)


def embedded_size(data: memoryview) -> int:
    return 0  # no size is stored
