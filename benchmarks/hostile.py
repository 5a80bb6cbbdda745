"""Small crafted inputs that must be refused quickly."""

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
    """130,000 in 4 MB. Each has a plausible header, and a frame that is not one."""
    frame = b"\x28\xb5\x2f\xfd\xff\xff\xff\xff"
    return (b"CCOB" + struct.pack("<HHII8x", 2, 1, 24 + len(frame), 100) + frame) * 130_000


def _zipped(content: bytes, copies: int) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(copies):
            archive.writestr(str(number), content)
    return file.getvalue()


def _nested_zips(leaf: bytes) -> bytes:
    """Six levels of sixteen members."""
    data = _zipped(leaf, 1)
    for _ in range(6):
        data = _zipped(data, 16)
    return data


def _nested_streams() -> bytes:
    """16 GB behind two layers, of which the inner one has the slowest codec."""
    return gzip.compress(bz2.compress(bytes(16 << 20)) * 1024)


INPUTS: dict[str, Callable[[], bytes]] = {
    "broken-bundles": _broken_bundles,
    "nested-bomb": lambda: _nested_zips(bytes(16 << 20)),
    "nested-entries": lambda: _nested_zips(b"x"),
    "nested-streams": _nested_streams,
}


def built(name: str) -> Path:
    path = CACHE / name
    path.write_bytes(INPUTS[name]())
    return path
