"""The header of an Apple Metal library: "MTLB", versions, u64 file size at 16, u64 offset of the functions at 24."""

from ..binary.cursor import unpack_at

_HEADER, _HEADER_SIZE = "<16xQQ", 88


def is_plausible(data: memoryview) -> bool:
    if len(data) < _HEADER_SIZE:
        return False
    size, functions = unpack_at(_HEADER, data, 0, "metallib header")
    return bool(_HEADER_SIZE <= functions < min(size, 4096) and size <= len(data))


def embedded_size(data: memoryview) -> int:
    return int(unpack_at(_HEADER, data, 0, "metallib header")[0])
