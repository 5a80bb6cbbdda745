"""Finds device code in host `-flto` objects, where it is an array of 8-bit fields that can start at any bit."""

from collections.abc import Iterator

from ...binary.search import occurrences
from ...errors import ReadError
from ...formats.bitcode.module import BitcodeModule
from ...formats.signatures import BITCODE_MAGIC
from ..kinds import DEVICE_CONTAINERS
from ..loader import shifted, widened
from ..payload import EntryLabel, Payload, Placement, Span
from .host_sections import RELOCATABLE_FATBINS, holds_containers, unassembled_fatbin
from .magics import ALL_MAGICS, PTX_MARK, PTX_MARK_IN_7_BITS
from .scan import search


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    """Yield the device code that is found at each of the eight bit shifts, and the PTX in 7-bit strings."""
    matches, string_shifts = [], set[int]()
    for shift in range(8):
        view = shifted(data, shift)
        matches += [(8 * match.offset + shift, match) for match in search(view, len(BITCODE_MAGIC), ALL_MAGICS)]
        string_shifts.update((8 * at + shift) % 7 for at in occurrences(view, PTX_MARK_IN_7_BITS))
    try:
        names = BitcodeModule(data).data_sections
    except ReadError as error:
        names = []
        yield parent.broken("", 0, error.problem)
    sections = [name for name in names if holds_containers(name)]
    relocatable = any(name in RELOCATABLE_FATBINS for name in sections)
    for bit, match in sorted(matches):
        shift = bit % 8
        registered = bool(sections) and match.kind in DEVICE_CONTAINERS
        span = match.span(0)
        # One byte more holds the bits that the shift pulls in.
        size = min(span.offset + span.size + 1, len(data) - match.offset)
        holder = parent.child("", Span(match.offset, size, shift=shift))
        placement = Placement(match.offset, registered, relocatable)
        yield holder.child(
            f"constant+{match.offset:#x}.{shift}", span, kind=match.kind, label=match.label, placement=placement
        )
    for shift in sorted(string_shifts):
        yield from _ptx_strings(data, parent, shift)
    has_container = any(match.kind in DEVICE_CONTAINERS for _, match in matches)
    if sections and not has_container:
        raise ReadError(f"expected a device container for the section {sections[0]}, found none", 0)
    if ".nvFatBinSegment" in names and not has_container:
        yield unassembled_fatbin(parent)


def _ptx_strings(data: memoryview, parent: Payload, shift: int) -> Iterator[Payload]:
    """Yield the PTX in the C strings whose 7-bit characters start `shift` bits after a multiple of seven."""
    strings = parent.child("", Span(0, len(data), shift=shift, is_7_bit=True))
    for match in search(widened(shifted(data, shift)), 0, (PTX_MARK,)):
        offset, bit = divmod(7 * match.offset + shift, 8)
        yield strings.child(
            f"constant+{offset:#x}.{bit}",
            match.span(match.offset),
            kind=match.kind,
            label=EntryLabel(),
            placement=Placement(offset),
        )
