"""A file of no known kind, such as a JIT cache entry or a Mach-O library."""

import re
from collections.abc import Iterator

from ...formats.signatures import is_text
from ..kinds import Kind
from ..payload import Payload, Span
from .scan import BINARY_MAGICS, scan


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    if launcher := re.match(rb"#![^\n]{0,4096}\n(?=PK\x03\x04)", data):  # zipapp, pex and shiv
        yield parent.child("", Span(launcher.end(), len(data) - launcher.end()), Kind.ZIP)
    # No search for PTX: quoted in a source file, a document or a .pyc, it is not device code that ships.
    elif not is_text(data):
        yield from scan(data, parent, 0, len(data), magics=BINARY_MAGICS)
