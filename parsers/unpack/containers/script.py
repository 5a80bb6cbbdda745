"""Reads self-extracting scripts: a `#!` line and some text, then an archive as it is, in base64 or uuencoded."""

import binascii
import re
from collections.abc import Iterator
from contextlib import suppress

from ...binary.codecs import Codec
from ...errors import Problem, ProblemKind, ReadError
from ...formats.signatures import first_nul
from ..kinds import Kind, identify
from ..payload import Payload, Span
from . import source_file
from .magics import BINARY_MAGICS
from .scan import scan
from .unclaimed_bytes import file_after_text, unclaimed

_PAYLOAD = "(payload)"
_FIRST_LINE = re.compile(rb"(?m)^([A-Za-z0-9+/]{60,}+={0,2})\r?$")
_WRAPPED = rb"(?m)(?:[A-Za-z0-9+/]{%d}\r?\n)*+(?:(?:[A-Za-z0-9+/=]{4})*+\r?$)?"
_WIDEST_WRAPPED = 128
_UUENCODED = rb"(?m)^begin [0-7]{3,4} .+\nM.{60}\r?$"
_SAMPLE = 4096
_EXTRACT = "extract it without installing (many take --noexec --target FOLDER), and audit that folder"


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    """Yield the files that the script carries, and a problem for a payload that cannot be opened."""
    nul = first_nul(data)
    text = data[:nul]
    for number, block in enumerate(filter(_is_file, _base64_blocks(text)), 1):
        yield parent.member(f"(base64 {number})", Span(block.start(), len(block[0]), Codec.BASE64), packaged=True)
    if re.search(_UUENCODED, text):
        yield _not_opened(data, parent, "a uuencoded payload")
    if nul is None:
        yield from source_file.payloads(data, parent, with_base64=False) if parent.ships else ()
        return
    start = file_after_text(data)
    if start is not None and start <= nul:
        yield parent.member(_PAYLOAD, Span(start, len(data) - start), packaged=True)
    elif _is_binary(data[nul : nul + _SAMPLE]):
        inside = list(unclaimed(data, parent, bytes(text).rfind(b"\n") + 1, len(data), _PAYLOAD))
        yield from inside
        if not any(payload.members != parent.members for payload in inside):
            yield _not_opened(data, parent, "a payload of no known format")
    else:
        yield from scan(data, parent, 0, len(data), magics=BINARY_MAGICS)


def _base64_blocks(text: memoryview) -> Iterator[re.Match[bytes]]:
    """Yield each block of base64: one long line, or lines of one width and then a shorter one.

    The word that ends a here-document is not part of the block.
    """
    offset = 0
    while first := _FIRST_LINE.search(text, offset):
        width = len(first[1])
        wrapped = width <= _WIDEST_WRAPPED and re.compile(_WRAPPED % width).match(text, first.start())
        block = wrapped if wrapped and wrapped.end() > first.end() else first
        yield block
        offset = block.end()


def _is_file(block: re.Match[bytes]) -> bool:
    """Return whether the block decodes to a known kind of file. Scripts hold keys and pictures in base64 too."""
    head = b"".join(block[0][:_SAMPLE].split())
    with suppress(binascii.Error, ReadError):
        return identify(memoryview(binascii.a2b_base64(head[: len(head) // 4 * 4]))) is not Kind.OTHER
    return False


def _is_binary(sample: memoryview) -> bool:
    """Return whether the sample looks like packed data, and not like a script with a NUL in a string.

    In packed data, one byte in twelve is a control character.
    """
    return len(re.findall(rb"[\x00-\x08\x0e-\x1a]", sample)) > max(8, len(sample) // 25)


def _not_opened(data: memoryview, parent: Payload, what: str) -> Payload:
    problem = Problem(ProblemKind.OPAQUE, f"a script with {what}, which is not opened", _EXTRACT)
    return parent.child("", Span(0, len(data)), problem=problem)
