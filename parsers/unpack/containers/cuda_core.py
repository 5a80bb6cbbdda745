"""Reads CUDA core dumps (cudacoredump.h), which are ELF files with sections for each module that was loaded."""

from collections.abc import Iterator

from ...errors import Problem, ProblemKind
from ...formats import elf
from ...model import Format
from ...provenance import ProgrammingModel
from ..payload import EntryLabel, Payload, Span
from .entry_bounds import out_of_bounds

CUDBG_SHT_ELF_IMG, CUDBG_SHT_RELF_IMG = 0x80000006, 0x80000007
_LABEL = EntryLabel(promised=True, format=Format.CUBIN, model=ProgrammingModel.CUDA)
_NO_MODULES = Problem(ProblemKind.OPAQUE, "the CUDA core dump holds no cubin", "audit the program that wrote it")


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    """Yield one cubin for each module, preferring the original to the relocated copy."""
    sections = elf.Elf(data).sections
    # The two copies of a module share their link to its row. The loaded one has lost its relocations.
    originals = {(section.link, section.info) for section in sections if section.type == CUDBG_SHT_ELF_IMG}
    cubins = [
        section
        for section in sections
        if section.type == CUDBG_SHT_ELF_IMG
        or (section.type == CUDBG_SHT_RELF_IMG and (section.link, section.info) not in originals)
    ]
    problems = out_of_bounds([(section.offset, section.size) for section in cubins], 1, len(data), "cubin")
    for index, section in enumerate(cubins):
        # A process loads modules from many libraries, so each is a program of its own.
        module = parent.member(f"module {index}", Span(0, len(data)), packaged=True)
        if index in problems:
            yield module.broken("", 0, problems[index], _LABEL)
        else:
            yield module.child("", Span(section.offset, section.size), label=_LABEL)
    if not cubins:
        yield parent.child("", Span(0, len(data)), problem=_NO_MODULES)
