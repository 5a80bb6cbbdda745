"""The section table of a PE image or a COFF object."""

from typing import NamedTuple

from ..binary.cursor import StringTable, records, text_of, unpack_at, window
from .signatures import COFF_MACHINES

_FILE_HEADER = "<HH4xIIHH"
_BIGOBJ_HEADER = "<6xH36xIII"
_SECTION, _SECTION_SIZE = "<8sIIII16x", 40
_DEBUG_ENTRY, _DEBUG_ENTRY_SIZE = "<12xI12x", 28
_PE32_PLUS, _DEBUG_DIRECTORY, _IMAGE_DEBUG_TYPE_CODEVIEW = 0x20B, 6, 2
_IMAGE_FILE_DLL = 0x2000
_BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"


class CoffSection(NamedTuple):
    name: str
    offset: int
    size: int
    address: int


class Coff(NamedTuple):
    description: str
    is_linked: bool
    sections: list[CoffSection]
    end: int  # of the symbols and their names, which follow everything else


def read_coff(data: memoryview) -> Coff:
    is_linked = bytes(data[:2]) == b"MZ"
    if bytes(data[:4]) == b"\0\0\xff\xff":
        machine, count, symbols, symbol_count = unpack_at(_BIGOBJ_HEADER, data, 0, "COFF header")
        table, symbol_size, flags = 56, 20, 0
    else:
        start = unpack_at("<I", data, 0x3C, "DOS header")[0] + 4 if is_linked else 0
        machine, count, symbols, symbol_count, optional_size, flags = unpack_at(
            _FILE_HEADER, data, start, "COFF header"
        )
        table, symbol_size = start + 20 + optional_size, 18
    names_at = symbols + symbol_count * symbol_size
    names = StringTable(data[names_at:] if symbols else b"", "COFF string table")
    sections = []
    rows = records(_SECTION, window(data, table, count * _SECTION_SIZE, "COFF section table"))
    for raw_name, virtual_size, address, raw_size, offset in rows:
        # An image pads each section to the file alignment; the virtual size is the real one.
        size = min(raw_size, virtual_size) if is_linked and virtual_size else raw_size
        name = _name(text_of(raw_name.rstrip(b"\0")), names) if symbols else text_of(raw_name.rstrip(b"\0"))
        sections.append(CoffSection(name, offset, size if offset else 0, address))
    end = names_at + unpack_at("<I", data, names_at, "COFF string table")[0] if symbols else 0
    cpu = COFF_MACHINES.get(machine, f"machine {machine:#x}")
    kind = "DLL" if flags & _IMAGE_FILE_DLL else "executable"
    return Coff(f"PE {cpu} {kind}" if is_linked else f"COFF {cpu} object", is_linked, sections, end)


def has_codeview(data: memoryview, coff: Coff) -> bool:
    """Clang 22 writes `.debug$S` into every object, for its own name, so only the types tell."""
    if not coff.is_linked:
        return any(section.name in (".debug$T", ".debug$P") for section in coff.sections)
    optional_header = unpack_at("<I", data, 0x3C, "DOS header")[0] + 24
    (magic,) = unpack_at("<H", data, optional_header, "PE optional header")
    directories = optional_header + (112 if magic == _PE32_PLUS else 96)
    if unpack_at("<I", data, directories - 4, "PE optional header")[0] <= _DEBUG_DIRECTORY:
        return False
    address, size = unpack_at("<II", data, directories + 8 * _DEBUG_DIRECTORY, "PE data directories")
    holder = next((s for s in coff.sections if size and s.address <= address <= s.address + s.size - size), None)
    if holder is None:
        return False
    entries = window(
        data, holder.offset + address - holder.address, size - size % _DEBUG_ENTRY_SIZE, "PE debug directory"
    )
    return (_IMAGE_DEBUG_TYPE_CODEVIEW,) in records(_DEBUG_ENTRY, entries)


def _name(short: str, names: StringTable) -> str:
    """A long name is `/` and a decimal offset into the string table, or `//` and one in base 64."""
    if short.startswith("//") and all(digit in _BASE64 for digit in short[2:]):
        return names[sum(_BASE64.index(digit) << 6 * place for place, digit in enumerate(reversed(short[2:])))]
    return names[int(short[1:])] if short[:1] == "/" and short[1:].isdecimal() else short
