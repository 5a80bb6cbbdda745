"""Copies a log as it arrives, byte for byte, and inserts source frames between its lines."""

import codecs
from collections.abc import Callable, Iterator
from functools import partial
from io import BufferedIOBase
from itertools import chain

from ...parsers.binary.cursor import bytes_of, text_of
from ...parsers.binary.files import text_encoding
from ..commands.where.annotate_log import LogAnnotator
from ..commands.where.results import Lookup

_PIECE = 1 << 16
_LONGEST_LINE = 1 << 17  # The rest of a longer line is copied without being parsed.


def annotated(stream: BufferedIOBase, log: LogAnnotator, frames: Callable[[Lookup], list[str]]) -> Iterator[bytes]:
    """Yield the log in pieces, with frames inserted under each line that has a location.

    Whatever has arrived is passed on before more is read, even a part of a line, since it may be a prompt.
    """

    def read(line: bytes) -> list[Lookup]:
        """Return the answers for a line. It is split at carriage returns, with which a progress bar ends its lines."""
        return [lookup for part in line[:_LONGEST_LINE].split(b"\r") if part for lookup in log.read(text_of(part))]

    def added(lookups: list[Lookup], ending: bytes) -> bytes:
        return b"".join(bytes_of(text) + ending for lookup in lookups for text in frames(lookup))

    unfinished = b""
    for piece in _pieces(stream):
        *finished, rest = piece.split(b"\n")
        output = []
        for end in finished:
            line, unfinished = unfinished + end, b""
            output += [end, b"\n"]
            if lookups := read(line):
                output.append(added(lookups, b"\r\n" if line.endswith(b"\r") else b"\n"))
        unfinished = (unfinished + rest)[:_LONGEST_LINE]
        yield b"".join([*output, rest])
    if last := added([*read(unfinished), *log.end_report()], b"\n"):
        yield b"\n" + last if unfinished else last


def _pieces(stream: BufferedIOBase) -> Iterator[bytes]:
    """Return the log's bytes as they arrive. A log that PowerShell saved as UTF-16 is passed on as UTF-8."""
    first = stream.read1(_PIECE)
    pieces = chain([first], iter(partial(stream.read1, _PIECE), b"")) if first else iter(())
    encoding = text_encoding(first)
    return map(str.encode, codecs.iterdecode(pieces, encoding, "replace")) if encoding == "utf-16" else pieces
