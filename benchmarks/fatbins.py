"""Packs images as the fatbinary of CUDA 12 does, which empties the comments of PTX. That of CUDA 13 removes them."""

import re
import struct

import cramjam

_PTX, _CUBIN = 1, 2
_LINUX_64_BIT_LZ4 = 0x2011


def fatbin_of_cuda_12(cubin: bytes, ptx: bytes) -> bytes:
    stripped = re.sub(rb"//.*", b"//", re.sub(rb"(?m)^[ \t]+", b"", ptx))
    entries = _entry(_CUBIN, cubin) + _entry(_PTX, stripped + b"\0")
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries


def _entry(kind: int, image: bytes) -> bytes:
    packed = bytes(cramjam.lz4.compress_block(image, store_size=False))
    padding = bytes(-len(packed) % 8)
    sizes = struct.pack("<IQI", 64, len(packed + padding), len(packed))
    target = struct.pack("<HHI", 0, 8, 80)  # minor and major version, and the SM number
    header = struct.pack("<HH16s4x8s8xQ8xQ", kind, 0x0101, sizes, target, _LINUX_64_BIT_LZ4, len(image))
    return header + packed + padding
