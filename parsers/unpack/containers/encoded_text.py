"""Recognises bytes and PTX that were stored as text among other data: in UTF-16, or in a pickle of an old protocol."""

import re

import stringzilla

from ...binary.codecs import Codec
from ..payload import Span

UTF16_PTX_MARK = ".version".encode("utf-16-le")  # From its second byte on, big-endian text reads the same.
PICKLED_BYTES_MARK = b"c_codecs\nencode\n"  # Protocols 0 to 2 name this function once, before their first bytes value.
_PTX_HEAD = 256
_UTF16_TEXT = rb"(?s)(?:[^\0].|\0[^\0])*+"


def utf16_ptx(data: memoryview, at: int) -> Span | None:
    """Return the text from the `.version` at this offset up to its terminator or the next one, counted from `at`."""
    if not re.match(r"\.version\s+\d+\.\d", str(data[at : at + _PTX_HEAD], "utf-16-le", "replace")):
        return None
    following = stringzilla.find(data, UTF16_PTX_MARK, at + 1)
    text = re.match(_UTF16_TEXT, data[at : following if following >= 0 else len(data)])
    return Span(0, text.end(), Codec.UTF16) if text else None


def pickled_ptx(data: memoryview, at: int) -> Span | None:
    """Return the rest of the line, counted from `at`, if the `.version` there is in a string of protocol 0."""
    line = re.match(rb"\.version +\d+\.\d+\\u000[ad][^\n\0]*+", data[at:])
    return Span(0, line.end(), Codec.PICKLED_LINE) if line else None


def pickled_bytes(data: memoryview, at: int) -> Span:
    """Return the rest of the pickle whose opcode starts at this offset, counted from `at`."""
    from ...binary.pickles import pickle_size

    return Span(0, pickle_size(data[at:]), Codec.PICKLE)
