"""Host `-flto` objects. The container is an array of 8-bit fields, which can start at any bit of the file."""

from collections.abc import Iterator

from ...errors import ReadError
from ...formats.bitcode.module import Module
from ..kinds import DEVICE_CONTAINERS
from ..loader import shifted
from ..payload import Label, Payload, Placement, Span
from .host_sections import RELOCATABLE_FATBINS, holds_containers, unassembled_fatbin
from .scan import ALL_MAGICS, search


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    hits = sorted(
        (8 * hit.offset + shift, hit) for shift in range(8) for hit in search(shifted(data, shift), 0, ALL_MAGICS)
    )
    try:
        names = Module(data).data_sections
    except ReadError as error:
        names = []
        yield parent.broken("", 0, error.problem)
    sections = [name for name in names if holds_containers(name)]
    relocatable = any(name in RELOCATABLE_FATBINS for name in sections)
    for bit, hit in hits:
        shift = bit % 8
        registered = bool(sections) and hit.kind in DEVICE_CONTAINERS
        # One byte more holds the bits that the shift pulls in.
        span = hit.span(0)
        size = min(span.offset + span.size + 1, len(data) - hit.offset)
        holder = parent.child("", Span(hit.offset, size, shift=shift))
        label, placement = None if hit.stream else Label(), Placement(hit.offset, registered, relocatable)
        yield holder.child(f"constant+{hit.offset:#x}.{shift}", span, hit.kind, label, placement)
    has_container = any(hit.kind in DEVICE_CONTAINERS for _, hit in hits)
    if sections and not has_container:
        raise ReadError(f"expected a device container for the section {sections[0]}, found none", 0)
    if ".nvFatBinSegment" in names and not has_container:
        yield unassembled_fatbin(parent)
