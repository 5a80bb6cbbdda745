"""What a compressed stream holds that the scan found among other data. It is searched as that data is."""

from collections.abc import Iterator

from ..payload import Payload
from .scan import scan


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    for payload in scan(data, parent, 0, len(data), ":"):
        yield payload._replace(placement=parent.placement)  # A placement is an offset in the host file.
