"""Recognises the start of device code in fragments, from which the whole image cannot be recovered."""

import re
from collections.abc import Iterator
from contextlib import suppress

from ...binary.codecs import stream_at
from ...binary.search import occurrences
from ...errors import ReadError
from ...formats import elf
from ..kinds import DEVICE_CONTAINERS, Kind, identify
from . import streams
from .magics import SCANNED

_PTX = re.compile(rb"\.version\s+\d+\.\d+\s+\.target\s+sm_\d")
_STREAM_HEAD = 400  # SQLite keeps at least this much of a row in one piece.


def header_offsets(data: memoryview) -> Iterator[int]:
    """Yield where an image or a device container starts, or a compressed stream that starts with one."""
    yield from _plain_headers(data)
    for magic, codec in streams.CODECS.items():
        for at in occurrences(data, magic):
            for end in (at + _STREAM_HEAD, len(data)):
                with suppress(ReadError):
                    if next(_plain_headers(memoryview(next(iter(stream_at(codec, data[:end], at)), b""))), -1) >= 0:
                        yield at
                        break


def has_header(data: memoryview) -> bool:
    """Return whether an image or a device container starts anywhere in the data, compressed or not."""
    return next(header_offsets(data), None) is not None


def _plain_headers(data: memoryview) -> Iterator[int]:
    yield from (found.start() for found in _PTX.finditer(data))
    for magic, kind in SCANNED.items():
        yield from (at for at in occurrences(data, magic) if _is_header(data[at:], magic, kind))


def _is_header(data: memoryview, magic: bytes, kind: Kind) -> bool:
    with suppress(ReadError):
        if magic == elf.MAGIC:
            return identify(data).row.scanned
        return bool((kind.module if kind in DEVICE_CONTAINERS else kind.layout).is_plausible(data))
    return False
