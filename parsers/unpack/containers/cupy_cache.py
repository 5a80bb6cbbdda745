"""Reads an entry of CuPy's kernel cache: a digest in hexadecimal, perhaps a list of mangled names, and one image."""

import hashlib
from collections.abc import Iterator

from ...binary.cursor import unpack_at
from ...errors import ReadError
from ...formats.signatures import cupy_digest_size, is_cuda_elf
from ...provenance import KnownProducer, ToolVersion
from ..payload import EntryLabel, Payload, Span

_ALGORITHMS = {32: "md5", 40: "sha1"}  # The key is the digest's number of hexadecimal digits.
_NAMES_MAGIC = b"\x93CUPYNE\0"
_PART = "CuPy cache entry"


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    """Check the digest, and yield the image."""
    start = cupy_digest_size(data)
    expected = bytes(data[:start]).decode()
    found = hashlib.new(_ALGORITHMS[start], data[start:], usedforsecurity=False).hexdigest()
    if found != expected:
        raise ReadError(f"expected the digest {expected}, found {found}", 0, _PART)
    if data[start : start + len(_NAMES_MAGIC)] == _NAMES_MAGIC:
        start = _after_names(data, start + len(_NAMES_MAGIC))
    # CuPy takes the last byte of NVRTC's cubin for the end of a string, and drops it.
    span = Span(start, len(data) - start, lost_zeros=int(is_cuda_elf(data[start:])))
    yield parent.child("", span, label=EntryLabel(promised=True, tool_versions=(ToolVersion(KnownProducer.CUPY),)))


def _after_names(data: memoryview, offset: int) -> int:
    (count,) = unpack_at("<I", data, offset, _PART)
    offset += 4
    for _ in range(count):
        offset += 4 + unpack_at("<I", data, offset, _PART)[0]
    if offset > len(data):
        raise ReadError("expected an image after the names", len(data), _PART)
    return offset
