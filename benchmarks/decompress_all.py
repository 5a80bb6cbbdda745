"""Gives the floor for a reader without shortcuts: one thread decompresses every fatbin entry, and looks at none."""

import mmap
import struct
import sys

import cramjam

_MAGIC, _ZSTD, _LZ4 = b"\x50\xed\x55\xba\x01\x00\x10\x00", 0x8000, 0x2000
_SIZES_AT, _FLAGS_AT = 4, 40  # These are offsets in an entry's header.


def main(path: str) -> None:
    """Decompress every fatbin entry in the file."""
    with open(path, "rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    view, output, end = memoryview(data), bytearray(), 0
    while (start := data.find(_MAGIC, end)) >= 0:
        entry = start + 16
        end = entry + struct.unpack_from("<Q", data, start + 8)[0]
        while entry < end:
            header, stored, packed = struct.unpack_from("<IQI", data, entry + _SIZES_AT)
            flags, size = struct.unpack_from("<Q8xQ", data, entry + _FLAGS_AT)
            if size > len(output):
                output = bytearray(size)
            if flags & _ZSTD:
                cramjam.zstd.decompress_into(view[entry + header : entry + header + packed], output)
            elif flags & _LZ4:
                cramjam.lz4.decompress_block_into(view[entry + header : entry + header + packed], output, size)
            entry += header + stored


if __name__ == "__main__":
    main(sys.argv[1])
