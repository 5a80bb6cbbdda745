"""Lists the byte strings that the scan looks for."""

from ...formats.signatures import BITCODE_MAGIC
from ..kinds import DEVICE_CONTAINERS, Kind
from . import streams
from .encoded_text import PICKLED_BYTES_MARK, UTF16_PTX_MARK

PTX_MARK, LLVM_TEXT_MARK = b".version", b"target triple = "
PTX_MARK_IN_7_BITS = sum(byte << 7 * index for index, byte in enumerate(PTX_MARK)).to_bytes(7, "little")
SCANNED = {magic: kind for kind in Kind if kind.row.scanned for magic in kind.row.magics}
CONTAINER_MAGICS = tuple(magic for magic, kind in SCANNED.items() if kind in DEVICE_CONTAINERS)
IMAGE_MAGICS = (*SCANNED, PTX_MARK)
BINARY_MAGICS = (*SCANNED, BITCODE_MAGIC, *streams.CODECS, *streams.WEAK_CODECS, PICKLED_BYTES_MARK)
ALL_MAGICS = (*BINARY_MAGICS, PTX_MARK, LLVM_TEXT_MARK, UTF16_PTX_MARK)
# These are left out where a large program has its instructions, which are most of it and abound in false zlib headers.
_ONLY_AMONG_DATA = (*streams.WEAK_CODECS, streams.SNAPPY_MAGIC, PICKLED_BYTES_MARK, UTF16_PTX_MARK)
COMMON_MAGICS = tuple(magic for magic in ALL_MAGICS if magic not in _ONLY_AMONG_DATA)
