"""Decompresses Brotli. The format has no magic, so only decoding a file to its end identifies it."""

import cramjam

from ..errors import ReadError
from ..limits import Limits
from .buffers import allocate

_FIRST_SIZE, _GROWTH = 1 << 16, 8


def unpacked(packed: memoryview, limits: Limits) -> memoryview:
    """Return the decompressed data. The library cannot stream its output, so this retries with ever larger buffers."""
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
