"""Finds the device code in ELF objects, executables and shared libraries of any CPU."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ...binary.cursor import skip_zeros, text_of
from ...errors import Problem, ProblemKind, ReadError
from ...formats import elf
from ...formats.signatures import KPACK_REFERENCE_SECTION
from ...model import Format
from ...provenance import OptionsOrigin, ProgrammingModel, RecordedOptions, Tool
from ..kinds import Kind
from ..payload import EntryLabel, Payload, Placement, Span
from .host_sections import DeviceSections, holds_device_code, unassembled_fatbin
from .host_tables import is_table
from .magics import ALL_MAGICS, COMMON_MAGICS
from .scan import scan
from .unclaimed_bytes import unclaimed

_NVCC_WRAPPER_IN_GIMPLE = ".gnu.lto__ZL15__fatDeviceText"
_GIMPLE_IS_PRIVATE = Problem(
    ProblemKind.OPAQUE, "GCC's offload IR (GIMPLE) is private; its code is generated at the link"
)
_SMALLEST_IMAGE = 64
_LARGE_CODE = 1 << 20


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    """Yield the contents of the device sections, and what the scan finds in the rest of the file."""
    host = elf.Elf(data)
    try:
        has_sections = bool(host.sections)
    except ReadError:
        yield from scan(data, parent, 0, len(data))
        raise
    if has_sections:
        yield from _sections(host, parent)
    else:
        yield from _segments(host, parent)
    # A debug companion keeps the program headers of the file that it was split from.
    if not any(section.type == elf.SHT_NOBITS and section.flags & elf.SHF_EXECINSTR for section in host.sections):
        end = host.extent()
        yield from unclaimed(data, parent, end, len(data))


def _segments(host: elf.Elf, parent: Payload) -> Iterator[Payload]:
    end = len(host.data)
    with suppress(ReadError):  # The caller reports this after the whole file has been searched.
        end = host.extent()
    return scan(host.data, parent, 0, end)


def _sections(host: elf.Elf, parent: Payload) -> Iterator[Payload]:
    data = host.data
    claimed: set[elf.ElfSection | None] = set()
    if host.is_linked and host.section(".tgtimg"):
        from .sycl import images

        for holder, payload in images(host, parent):
            claimed.add(holder)
            yield payload
    stored = sorted((s for s in host.sections if s.size and s.type != elf.SHT_NOBITS), key=lambda s: s.offset)
    device = DeviceSections(data, (section.offset for section in stored if _is_device_section(section)))
    covered = min(host.header.ehsize, 64)
    for section in stored:
        start, end = max(section.offset, covered), device.clip(section.offset, section.offset + section.size)
        if start - covered >= _SMALLEST_IMAGE and start < len(data):
            yield from scan(data, parent, covered, start, origin=0)
        payloads: Iterable[Payload] = ()
        if section in claimed:
            pass
        elif _is_device_section(section):
            if not _is_moved_out(host, section):
                payloads = device.payloads(parent, section.name, section.offset, section.size)
        elif section.name == KPACK_REFERENCE_SECTION and end <= len(data):
            payloads = [parent.child("", Span(0, len(data)), Kind.KPACK_REFERENCE, placement=Placement(section.offset))]
        elif section.name == OptionsOrigin.GCC_OFFLOAD_OPTIONS:
            payloads = _gcc_object(host, section, parent)
        elif end - start < _SMALLEST_IMAGE or is_table(host, section):
            pass
        else:
            is_large_code = section.flags & elf.SHF_EXECINSTR and section.size >= _LARGE_CODE
            magics = COMMON_MAGICS if is_large_code else ALL_MAGICS
            payloads = scan(data, parent, start, end, section.name, magics, origin=section.offset)
        yield from payloads
        if payloads or end <= len(data):  # A table with a corrupt size must not hide the sections after it.
            covered = max(covered, end)
    yield from scan(data, parent, covered, host.header.shoff, origin=0)
    if not host.is_linked and any(section.name.startswith(".gnu.lto_") for section in stored):
        from . import gimple

        yield from gimple.payloads(host, parent) if gimple.is_slim(host) else ()
    has_wrapper = any(section.name.startswith(_NVCC_WRAPPER_IN_GIMPLE) for section in stored)
    if has_wrapper and not any(map(_is_device_section, stored)):
        yield unassembled_fatbin(parent)


def _is_device_section(section: elf.ElfSection) -> bool:
    return section.type == elf.SHT_LLVM_OFFLOADING or holds_device_code(section.name)


def _is_moved_out(host: elf.Elf, section: elf.ElfSection) -> bool:
    """Return whether kpack has removed the section's code and left zeros."""
    return bool(host.section(KPACK_REFERENCE_SECTION)) and skip_zeros(host.contents(section), 0) == section.size


def _gcc_object(host: elf.Elf, section: elf.ElfSection, parent: Payload) -> Iterator[Payload]:
    """Yield an unreadable image for GCC's offload IR, labelled with the options that the object records."""
    options = tuple(re.findall("'([^']*)'", text_of(host.contents(section))))
    model = ProgrammingModel.OPENACC if "-fopenacc" in options else ProgrammingModel.OPENMP
    label = EntryLabel(
        format=Format.GCC_LTO,
        model=model,
        recorded=(RecordedOptions(Tool.DRIVER, OptionsOrigin.GCC_OFFLOAD_OPTIONS, options),),
    )
    placement = Placement(section.offset, registered=True)
    yield parent.child(
        ".gnu.offload_lto_*", Span(section.offset, 0), label=label, placement=placement, problem=_GIMPLE_IS_PRIVATE
    )
