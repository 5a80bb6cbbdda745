"""Brotli, which has no magic: only decoding a file to its end shows that it is one."""

import cramjam

from ..errors import ReadError
from ..limits import Limits
from .buffers import allocate

_FIRST_SIZE, _GROWTH = 1 << 16, 8


def unpacked(packed: memoryview, limits: Limits) -> memoryview:
    """Decode into ever more buffer, since the library cannot hand its output over in pieces."""
    size = _FIRST_SIZE
    while True:
        buffer = allocate(size := min(size, limits.unpacked_bound(len(packed))))
        try:
            return buffer[: cramjam.brotli.decompress_into(packed, buffer)]
        except cramjam.DecompressionError as error:
            if "whole buffer" not in str(error):
                raise ReadError(str(error), 0, "Brotli stream") from error
        limits.check_unpacked(size + 1, len(packed))
        size = max(size * _GROWTH, 4 * len(packed))
