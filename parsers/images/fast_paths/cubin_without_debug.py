"""Reads a whole cubin that has no debug data, without decoding the names of the sections of each function.

Those names repeat the function's own, several times over, and come to 245 MB in PyTorch. Every table is still checked,
so a gate can rely on the result. Anything unusual is left to the plain reader, which also words the errors.
"""

import re

import stringzilla

from ...errors import ReadError
from ...formats import elf
from ...model import Format, Image, Level
from ...unpack.payload import EntryLabel
from .. import cubin
from ..openmp_locations import mentions_openmp
from ..view import DebugView, FactsOnlyView, functions_at

# From sm_100 on, there is a second set of these sections, whose names have `merc` in them.
_OF_A_FUNCTION = re.compile(rb"(?:\.nv\.(?:cap)?merc)?\.(?:(?:rela?\.)?text\.|nv\.(?:info\.|constant|shared\.))")
_WITH_MORE_FACTS = (".comment", elf.COMMAND_LINES)


def read(data: memoryview, label: EntryLabel) -> DebugView | None:
    """Return a view of a cubin without debug data, or None if the plain reader is needed."""
    try:
        return _read(elf.Elf(data), label)
    except ReadError:
        return None


def _read(file: elf.Elf, label: EntryLabel) -> DebugView | None:
    cubin.check_abi(file.header)
    if stringzilla.rfind(file.section_names(), b".debug_line\0") >= 0:  # This settles most debug builds sooner.
        return None
    sections = {section.number: section for section in file.sections_except(_OF_A_FUNCTION) if section.number}
    table = next((section for section in sections.values() if section.type == elf.SHT_SYMTAB), None)
    if not table or table.link not in sections or not all(map(_is_usual, sections.values())):
        return None
    file.extent()  # This raises an error if the cubin is cut.
    symbol_names = file.contents(sections[table.link])
    if mentions_openmp(symbol_names):
        return None  # Its data may hold build paths.
    symbols = elf.SymbolTable(file.header, file.contents(table), symbol_names)
    functions = [symbol for symbol in symbols.of_types(elf.STT_FUNC) if symbol.section > 0]
    names, kernels = symbols.names_of(functions), [bool(symbol.other & cubin.STO_CUDA_ENTRY) for symbol in functions]
    note = next((section for section in sections.values() if section.name == cubin.TOOLKIT_NOTE), None)
    facts = Image(Format.CUBIN, size=len(file.data))
    facts = cubin.with_toolkit_facts(facts, file.header, bytes(file.contents(note)), label)
    return FactsOnlyView(facts, functions_at(Level.NONE, zip(names, kernels, strict=True)))


def _is_usual(section: elf.ElfSection) -> bool:
    name = section.name
    is_debug_data = "debug" in name and not name.endswith("debug_frame")
    return bool(name) and not is_debug_data and name not in _WITH_MORE_FACTS and section.type != elf.SHT_SYMTAB_SHNDX
