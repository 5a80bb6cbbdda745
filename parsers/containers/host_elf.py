"""ELF objects, executables and shared libraries of any CPU."""

from collections.abc import Iterator

from .. import elf
from ..cursor import skip_zeros, text_of
from ..errors import Problem, ReadError, Trouble
from ..model import Format, Recorded, Tool
from ..payload import Label, Payload, Placement, Span
from .host_sections import holds_device_code, section_payload
from .scan import scan

_GCC_OPTIONS = ".gnu.offload_lto_.opts"
_GIMPLE_IS_PRIVATE = Problem(Trouble.OPAQUE, "GCC's offload IR (GIMPLE) is private; its code is generated at the link")
# Tables that only a linker or a compiler fills. They can be most of a file, and cannot hold device code.
_TABLE_TYPES = frozenset(
    {elf.SHT_NULL, elf.SHT_SYMTAB, elf.SHT_STRTAB, elf.SHT_RELA, elf.SHT_NOBITS, elf.SHT_REL, elf.SHT_DYNSYM}
)
_TABLE_PREFIXES = (".debug_", ".zdebug_", ".eh_frame", ".gcc_except_table", ".gnu.", ".llvm_addrsig")
_SMALLEST_IMAGE = 64


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    host = elf.Elf(data)
    try:
        has_sections = bool(host.sections)
    except ReadError:
        yield from scan(data, parent, 1, len(data))
        raise
    if has_sections:
        yield from _sections(host, parent)
    else:
        yield from scan(data, parent, 0, len(data))
    # A debug companion keeps the program headers of the file that it was split from.
    if not any(section.type == elf.SHT_NOBITS and section.flags & elf.SHF_EXECINSTR for section in host.sections):
        end = host.extent()
        if has_sections:  # installers and bundlers append their payload
            yield from scan(data, parent, end, len(data), "(appended)")


def _sections(host: elf.Elf, parent: Payload) -> Iterator[Payload]:
    data = host.data
    found = False
    claimed: set[int] = set()
    if host.is_linked and host.section(".tgtimg"):
        from .sycl import images

        for section, payload in images(host, parent):
            found = True
            claimed.add(section.number)
            yield payload
    code = []
    covered = 0
    for section in sorted(host.sections, key=lambda section: section.offset):
        start, end = max(section.offset, covered), section.offset + section.size
        if section.number in claimed or section.type == elf.SHT_NOBITS:
            continue
        if holds_device_code(section.name):
            payloads = _device_section(host, section, parent)
        elif section.name == _GCC_OPTIONS:
            payloads = _gcc_object(host, section, parent)
        elif section.type in _TABLE_TYPES or section.name.startswith(_TABLE_PREFIXES) or end - start < _SMALLEST_IMAGE:
            continue
        elif section.flags & elf.SHF_EXECINSTR:
            code.append((start, end, section.name))
            payloads = iter(())
        else:
            payloads = scan(data, parent, start, end, section.name)
        for payload in payloads:
            found = True
            yield payload
        covered = max(covered, end) if end <= len(data) else covered
    # Only a stray `.incbin` puts device code among instructions, and those are most of a large library.
    # They are searched when the answer would otherwise be "no device code".
    if not found:
        for start, end, name in code:
            yield from scan(data, parent, start, end, name)


def _device_section(host: elf.Elf, section: elf.Section, parent: Payload) -> Iterator[Payload]:
    if host.section(".rocm_kpack_ref") and skip_zeros(host.contents(section), 0) == section.size:
        return  # kpack moves the code out and leaves zeros
    if payload := section_payload(host.data, parent, section.name, section.offset, section.size):
        yield payload


def _gcc_object(host: elf.Elf, section: elf.Section, parent: Payload) -> Iterator[Payload]:
    options = text_of(host.contents(section)).rstrip("\0").replace("'", "")
    model = "OpenACC" if "-fopenacc" in options.split() else "OpenMP"
    label = Label(format=Format.GCC_LTO, model=model, recorded=(Recorded(Tool.DRIVER, _GCC_OPTIONS, options),))
    placement = Placement(section.offset, registered=True)
    yield parent.child(".gnu.offload_lto_*", Span(section.offset, 0), None, label, placement, _GIMPLE_IS_PRIVATE)
