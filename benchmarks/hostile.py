"""Builds small crafted inputs that must be refused quickly."""

import bz2
import gzip
import io
import struct
import zipfile
from collections.abc import Callable
from pathlib import Path

from .workloads import CACHE

GOAL_SECONDS = 2


def _broken_bundles() -> bytes:
    """Return 130,000 bundles in 4 MB, each with a plausible header and an invalid zstd frame."""
    frame = b"\x28\xb5\x2f\xfd\xff\xff\xff\xff"
    return (b"CCOB" + struct.pack("<HHII8x", 2, 1, 24 + len(frame), 100) + frame) * 130_000


def _zipped(content: bytes, copies: int) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(copies):
            archive.writestr(str(number), content)
    return file.getvalue()


def _nested_zips(leaf: bytes) -> bytes:
    """Return six levels of zip files with sixteen members each."""
    data = _zipped(leaf, 1)
    for _ in range(6):
        data = _zipped(data, 16)
    return data


def _nested_streams() -> bytes:
    """Return 16 GB behind two layers of compression, of which the inner one has the slowest codec."""
    return gzip.compress(bz2.compress(bytes(16 << 20)) * 1024)


INPUTS: dict[str, Callable[[], bytes]] = {
    "broken-bundles": _broken_bundles,
    "nested-bomb": lambda: _nested_zips(bytes(16 << 20)),
    "nested-entries": lambda: _nested_zips(b"x"),
    "nested-streams": _nested_streams,
}


def built(name: str) -> Path:
    """Write the named input to the cache, and return its path."""
    path = CACHE / name
    path.write_bytes(INPUTS[name]())
    return path
