"""A file of no known kind, such as a JIT cache entry or a Mach-O library."""

from collections.abc import Iterator

from ..identify import is_text
from ..payload import Payload
from .scan import BINARY_MAGICS, scan


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    # No search for PTX: quoted in a source file, a document or a .pyc, it is not device code that ships.
    if not is_text(data):
        yield from scan(data, parent, 0, len(data), magics=BINARY_MAGICS)
