"""Reads the header of an Apple Metal library.

After "MTLB" and the versions, it has the file's size at offset 16 and the offset of the function list at 24, each in 64
bits.
"""

from ..binary.cursor import unpack_at

_HEADER, _HEADER_SIZE = "<16xQQ", 88


def is_plausible(data: memoryview) -> bool:
    """Return whether the header after the magic has a believable size and function list."""
    if len(data) < _HEADER_SIZE:
        return False
    size, functions = unpack_at(_HEADER, data, 0, "metallib header")
    return bool(_HEADER_SIZE <= functions < min(size, 4096) and size <= len(data))


def embedded_size(data: memoryview) -> int:
    """Return the library's size, as its header states it."""
    return int(unpack_at(_HEADER, data, 0, "metallib header")[0])
