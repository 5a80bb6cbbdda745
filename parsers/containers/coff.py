"""Windows executables, DLLs and objects."""

from collections.abc import Iterator

from ..coff import read_coff
from ..cursor import check_range
from ..errors import ReadError
from ..payload import Payload
from .host_sections import holds_device_code, section_payload
from .scan import scan


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    try:
        coff = read_coff(data)
    except ReadError:
        yield from scan(data, parent, 0, len(data))
        raise
    covered = 0
    for name, offset, size in sorted(coff.sections, key=lambda section: section.offset):
        if holds_device_code(name):
            yield from filter(None, [section_payload(data, parent, name, offset, size)])
        elif not name.startswith(".debug"):
            yield from scan(data, parent, max(offset, covered), offset + size, name)
        check_range(data, offset, size, "COFF section")
        covered = max(covered, offset + size)
    check_range(data, 0, coff.end, "COFF symbols")
    yield from scan(data, parent, max(covered, coff.end), len(data), "(appended)")
