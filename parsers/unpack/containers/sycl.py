"""Reads linked SYCL programs. `.tgtimg` lists (address, size) pairs, and a descriptor per image holds the rest."""

import re
from collections.abc import Iterator

from ...binary.codecs import ZSTD_MAGIC, Codec, zstd_frame_size
from ...errors import ReadError
from ...formats import elf
from ...formats.elf_pointers import Pointers
from ...provenance import OptionsOrigin, ProgrammingModel, RecordedOptions, Tool, split_arguments
from ..payload import EntryLabel, Payload, Placement, Span

_PAIR_SIZE = 16
_MODELS = {4: ProgrammingModel.SYCL, 2: ProgrammingModel.OPENMP}
_OPTIONS_FIELD = 16
_IMAGE_FIELD = {1: 48, 2: 48, 3: 32}  # The key is the descriptor's version. Version 3 drops the manifest pointers.
_DESCRIPTOR_SECTIONS = (".data.rel.ro", ".rodata", ".data")


def images(host: elf.Elf, parent: Payload) -> Iterator[tuple[elf.ElfSection | None, Payload]]:
    """Yield each image with the section that holds it, or with None if its address lies in no section."""
    pointers = Pointers(host)
    table = host.section(".tgtimg")
    rows = range(table.address, table.address + len(host.contents(table)), _PAIR_SIZE) if table else ()
    sizes = {pointers.pointer_at(row): pointers.word_at(row + 8) for row in rows}
    labels = dict(_descriptors(host, pointers, sizes))
    addresses = sorted(filter(None, sizes))
    for index, address in enumerate(addresses):
        section = pointers.section_of(address)
        label = labels.get(address, EntryLabel(promised=True))
        if section is None:
            stray = ReadError(f"expected the address of an image, found {address:#x}", 0, ".tgtimg")
            yield None, parent.broken(f".tgtimg[{index}]", 0, stray.problem, label)
            continue
        step, offset = f"{section.name}[{index}]", section.offset + address - section.address
        end = min([section.address + section.size, *addresses[index + 1 : index + 2]])
        try:
            span = _span(host.data[offset : offset + end - address], offset, sizes[address])
        except ReadError as error:
            yield section, parent.broken(step, offset, error.problem, label)
        else:
            yield section, parent.child(step, span, label=label, placement=Placement(offset, registered=True))


def _span(stored: memoryview, offset: int, size: int) -> Span:
    if stored[:4] == ZSTD_MAGIC:  # The table has only the size after decompression.
        return Span(offset, zstd_frame_size(stored), Codec.ZSTD)
    if size > len(stored):
        raise ReadError(f"expected {size:,} bytes, found {len(stored):,}", 0, "SYCL image")
    return Span(offset, size)


def _descriptors(host: elf.Elf, pointers: Pointers, sizes: dict[int, int]) -> Iterator[tuple[int, EntryLabel]]:
    """Yield each image's address and label.

    Without symbols, a descriptor is recognised by its first bytes and by its pointer to a listed image.
    """
    for section in filter(None, map(host.section, _DESCRIPTOR_SECTIONS)):
        for found in re.finditer(rb"([\x01-\x03])\0([\x02\x04])[\x00-\x04]\0\0\0\0", host.contents(section)):
            descriptor = section.address + found.start()
            image = pointers.pointer_at(descriptor + _IMAGE_FIELD[found[1][0]])
            if image in sizes:
                triple, options = (
                    pointers.string_at(pointers.pointer_at(descriptor + at)) for at in (8, _OPTIONS_FIELD)
                )
                arguments = split_arguments(options)
                recorded = (RecordedOptions(Tool.SYCL_JIT, OptionsOrigin.SYCL_OPTIONS, arguments),) if arguments else ()
                yield image, EntryLabel(True, triple=triple or None, model=_MODELS[found[2][0]], recorded=recorded)
