"""Tells whether a file on disk is the one that was compiled. File times are ignored, since a checkout sets them."""

import codecs
import hashlib
import os
import stat
from collections.abc import Iterator

from ...parsers.images.source_text import last_line_of
from ...parsers.images.view import SourceFile
from ..wording import counted

_LARGEST_READ = 64 << 20  # The path comes from the binary, and may lead to anything.


def is_regular(path: str) -> bool:
    """Return whether `path` is a regular file that may be read."""
    return os.path.isfile(path) and os.access(path, os.R_OK)


def difference(file: SourceFile, last_line: int, path: str) -> str | None:
    """Return how the file at `path` differs from the recorded one, or None if no difference shows.

    The message quotes nothing from the file. A file that cannot be read raises `OSError`.
    """
    text = _contents(path)
    if text is None:
        return None
    if file.checksum:
        algorithm, wanted = file.checksum
        digests = (hashlib.new(algorithm, form, usedforsecurity=False).hexdigest() for form in _as_checked_out(text))
        return None if wanted in digests else f"its {algorithm.upper()} checksum is not the recorded one"
    if file.size:
        is_same = file.size in map(len, _as_checked_out(text))
        return None if is_same else f"it has {counted(len(text), 'byte')}, and had {file.size:,}"
    lines = len(text.splitlines())
    return f"it has {counted(lines, 'line')}, and there is code for line {last_line:,}" if last_line > lines else None


def line_past_the_end(last_line: int, path: str) -> str | None:
    """Return a message if there is code for a line that the unchanged file at `path` does not have."""
    text = _contents(path)
    if text is None or last_line <= last_line_of(text.decode("latin-1")):
        return None
    lines = counted(len(text.splitlines()), "line")
    return f"it is unchanged and has {lines}, but there is code for line {last_line:,}"


def _contents(path: str) -> bytes | None:
    """Return the file's bytes, or None if it is not a regular file or is too large to be a source.

    Reading no more than the stated size avoids waiting on a file in /proc.
    """
    flags = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
    with open(os.open(path, flags), "rb") as file:
        found = os.fstat(file.fileno())
        return file.read(found.st_size) if stat.S_ISREG(found.st_mode) and found.st_size <= _LARGEST_READ else None


def _as_checked_out(text: bytes) -> Iterator[bytes]:
    """Yield the text with each kind of line ending, with and without a byte order mark.

    Git and editors change both, and neither moves a line.
    """
    yield text
    plain = text.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    for form in (plain, plain.replace(b"\n", b"\r\n")):
        yield from (form, codecs.BOM_UTF8 + form)
