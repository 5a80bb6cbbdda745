"""Finds the starts of streams that have no fixed magic: zlib with a small window, and .lzma with any properties.

One search for each possible header would be dozens of passes, so bytes are first translated into a few classes.
"""

import re
from collections.abc import Iterator

import stringzilla

from ...binary.search import occurrences

# These stand for the two kinds of header where the scan expects a magic.
SMALL_WINDOW_ZLIB, ANY_LZMA = b"(zlib)", b"(lzma)"
LZMA_DEFAULTS = b"\x5d\0\0"
# The properties, a dictionary of 2^n or 3 * 2^n bytes, a size that is unknown or from 256 bytes to 4 GiB, and the
# start of the data.
_ROUND = rb"[\1\2\3\4\6\x08\x0c\x10\x18\x20\x30\x40\x60\x80\xc0]"
_DICTIONARY = rb"\0(?:%s\0\0|\0%s\0|\0\0%s|\x80\x01\0|\0\x80\x01)" % (_ROUND, _ROUND, _ROUND)
LZMA_HEADER = rb"(?s)[\0-\xe0]%s(?:\xff{8}|.(?!\0{3})...\0{4})\0(?!\0{4})" % _DICTIONARY
_LZMA_SIZE_AT, _LZMA_DATA_AT, _LZMA_REACH = 5, 14, 32
_UNKNOWN_SIZE = b"\xff" * 8 + b"\0"
_IS_NONZERO = b"\0" + b"\1" * 255
# Among bytes translated by _IS_NONZERO, a known size ends in zeros, and compressed bytes have no three in a row.
_END_OF_SIZE = b"\0\0\0\0\0\1"
_LEADING_ZEROS = range(4)  # The compressed bytes can start with this many.
_AFTER_KNOWN_SIZE = rb"(?s)\0\0\0\0\0\x01(?!.{0,9}\0\0\0)(?:%s)" % b"|".join(
    rb"(?<=\0(?!\0\0\0|\x01.\x01)....(?!\0\0\0)...\0{%d}\x01)" % (5 + zeros) for zeros in _LEADING_ZEROS
)

_METHOD_BYTES = range(0x08, 0x78, 0x10)  # These stand for deflate with a window of 256 bytes to 16 kB.
_HAS_DICTIONARY = 0x20
# A method byte is its own class, and the four flag bytes that may follow it are in the next class.
_CLASSES = {method: method for method in _METHOD_BYTES} | {
    flags: method + 1
    for method in _METHOD_BYTES
    for flags in range(256)
    if (method << 8 | flags) % 31 == 0 and not flags & _HAS_DICTIONARY
}
_ZLIB_CLASSES = bytes(_CLASSES.get(byte, 0) for byte in range(256))
_MANY_HEADERS, _SHORTEST_STREAM = 64, 128


def candidates(data: memoryview, start: int, end: int) -> list[tuple[int, bytes]]:
    """Return the offset and the kind of each such header that starts in this range, in order."""
    found = [(start + at, SMALL_WINDOW_ZLIB) for at in _zlib_headers(data[start : end + 1])]
    window = data[start : end + _LZMA_REACH]
    for at in _lzma_sizes(window):
        if 0 <= at < end - start and window[at : at + 3] != LZMA_DEFAULTS and re.match(LZMA_HEADER, window[at:]):
            found.append((start + at, ANY_LZMA))
    return sorted(found)


def _translated(window: memoryview, table: bytes) -> bytes:
    translated: bytes = stringzilla.translate(window, table)
    return translated


def _zlib_headers(window: memoryview) -> Iterator[int]:
    classes = _translated(window, _ZLIB_CLASSES)
    for method in _METHOD_BYTES:
        header = bytes([method, method + 1])
        is_crowded = stringzilla.count(classes, header) > max(_MANY_HEADERS, len(classes) >> 10)
        yield from _uncrowded(classes, header) if is_crowded else occurrences(classes, header)


def _uncrowded(classes: bytes, header: bytes) -> Iterator[int]:
    """Yield the headers that two more do not follow closely, as they do in a table or in x86-64's `48 89`."""
    at = stringzilla.find(classes, header)
    while at >= 0:
        if stringzilla.count(classes, header, at + 2, at + _SHORTEST_STREAM) >= 2:
            at = stringzilla.rfind(classes, header, at, at + _SHORTEST_STREAM)
        else:
            yield at
            at = stringzilla.find(classes, header, at + 2)


def _lzma_sizes(window: memoryview) -> Iterator[int]:
    """Yield where a header would start, for each run of bytes that could be its size."""
    yield from (at - _LZMA_SIZE_AT for at in occurrences(window, _UNKNOWN_SIZE))
    nonzero = _translated(window, _IS_NONZERO)
    if (first := stringzilla.find(nonzero, _END_OF_SIZE)) >= 0:
        for found in re.compile(_AFTER_KNOWN_SIZE).finditer(nonzero, first):
            yield from (found.end() - 1 - zeros - _LZMA_DATA_AT for zeros in _LEADING_ZEROS)
