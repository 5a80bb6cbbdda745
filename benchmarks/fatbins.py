"""Packs images as the fatbinary of CUDA 12 does, which empties the comments of PTX. That of CUDA 13 removes them."""

import re
import struct

import cramjam

_PTX, _CUBIN = 1, 2
_OPTIONS_AT, _OPTIONS_TEXT_AT, _HEADER_SIZE = 64, 72, 80
_LINUX_64_BIT_LZ4 = 0x2011


def fatbin_of_cuda_12(cubin: bytes, ptx: bytes) -> bytes:
    """Return a fatbin with the cubin and the PTX for sm_80, each compressed with LZ4."""
    stripped = re.sub(rb"//.*", b"//", re.sub(rb"(?m)^[ \t]+", b"", ptx))
    entries = _entry(_CUBIN, cubin) + _entry(_PTX, stripped + bytes(8 - len(stripped) % 8))
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries


def _entry(kind: int, image: bytes) -> bytes:
    packed = bytes(cramjam.lz4.compress_block(image, store_size=False))
    padding = bytes(-len(packed) % 8)
    fields = {
        "kind": ("H", kind),
        "version": ("H", 0x0101),
        "header_size": ("I", _HEADER_SIZE),
        "stored_size": ("Q", len(packed + padding)),
        "compressed_size": ("I", len(packed)),
        "options_offset": ("I", _OPTIONS_AT),
        "minor_version": ("H", 0),
        "major_version": ("H", 8),
        "sm": ("I", 80),
        "flags": ("8xQ", _LINUX_64_BIT_LZ4),
        "uncompressed_size": ("8xQ", len(image)),
    }
    header = b"".join(struct.pack(f"<{code}", value) for code, value in fields.values())
    no_options = struct.pack("<II8x", _OPTIONS_TEXT_AT, 0)
    return header + no_options + packed + padding
