"""Searches the content of a compressed stream that the scan found among other data."""

from collections.abc import Iterator

from ..payload import Payload
from .scan import scan


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    """Yield what the scan finds in the decompressed bytes."""
    for payload in scan(data, parent, 0, len(data), ":"):
        yield payload._replace(placement=parent.placement)  # A placement is an offset in the host file.
