"""Finds the device code in Windows executables, DLLs and objects."""

from collections.abc import Iterator

from ...binary.cursor import check_range
from ...errors import ReadError
from ...formats.coff import read_coff
from ..payload import Payload
from .host_sections import DeviceSections, holds_device_code
from .host_tables import has_code_near_an_end
from .scan import scan
from .unclaimed_bytes import unclaimed


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    """Yield the contents of the device sections, and what the scan finds in the rest of the file."""
    try:
        coff = read_coff(data)
    except ReadError:
        yield from scan(data, parent, 0, len(data))
        raise
    stored = sorted((section for section in coff.sections if section.size), key=lambda section: section.offset)
    device = DeviceSections(data, (section.offset for section in stored if holds_device_code(section.name)))
    covered = 0
    for name, offset, size, _ in stored:
        end = device.clip(offset, offset + size)
        if offset > covered:  # The gap holds headers, relocations and padding, unless the table has lost a section.
            yield from scan(data, parent, covered, offset, origin=0)
        if holds_device_code(name):
            yield from device.payloads(parent, name, offset, size)
        elif not name.startswith(".debug") or has_code_near_an_end(data[offset:end]):
            yield from scan(data, parent, max(offset, covered), end, name, origin=offset)
        covered = max(covered, end)
    yield from scan(data, parent, covered, coff.end, origin=0)
    yield from unclaimed(data, parent, max(covered, coff.end), len(data))
    for _, offset, size, _ in stored:
        check_range(data, offset, size, "COFF section")
    check_range(data, 0, coff.end, "COFF symbols")
