"""Reads the wrappers (two u32 and two pointers) through which CUDA and HIP units register their fat binaries."""

from collections.abc import Iterator

from ..formats import elf

_SECTIONS = (".hipFatBinSegment", ".nvFatBinSegment")
_POINTER_FIELD = 8


def _file_offset(file: elf.Elf, symbol: elf.ElfSymbol) -> int | None:
    if not 0 < symbol.section < len(file.sections):
        return None
    section = file.sections[symbol.section]
    return section.offset + symbol.value - section.address


def read_wrappers(file: elf.Elf) -> Iterator[tuple[elf.ElfSection, int, int]]:
    """Yield each wrapper's section, its offset in that section, and the file offset of its fat binary."""
    for section in filter(None, map(file.section, _SECTIONS)):
        for start, target in (_linked if file.is_linked else _relocatable)(file, section):
            if target is not None:
                yield section, start, target


def _record_size(file: elf.Elf) -> int:
    return _POINTER_FIELD + 2 * file.word_size


def _linked(file: elf.Elf, section: elf.ElfSection) -> Iterator[tuple[int, int | None]]:
    from ..formats.elf_pointers import Pointers

    pointers = Pointers(file)
    for start in range(0, len(file.contents(section)), _record_size(file)):
        yield start, pointers.offset_of(pointers.pointer_at(section.address + start + _POINTER_FIELD))


def _relocatable(file: elf.Elf, section: elf.ElfSection) -> Iterator[tuple[int, int | None]]:
    tables = (s for s in file.sections if s.type in (elf.SHT_RELA, elf.SHT_REL) and s.info == section.number)
    for table in tables:
        for offset, _, symbol, addend in file.relocations(table):
            if offset % _record_size(file) == _POINTER_FIELD and file.symbols:
                if addend is None:
                    addend = int.from_bytes(file.contents(section)[offset : offset + file.word_size], file.order)
                target = _file_offset(file, file.symbols[symbol])
                yield offset - _POINTER_FIELD, target and target + addend
