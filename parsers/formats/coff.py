"""Reads the section table of a PE image or a COFF object."""

from typing import Annotated, NamedTuple

from ..binary.cursor import StringTable, records, text_of, unpack_at, window
from ..binary.layout import U16, U32, Layout
from .signatures import COFF_MACHINES

_DEBUG_TYPE, _DEBUG_ENTRY_SIZE = "<12xI12x", 28  # Only the Type of an IMAGE_DEBUG_DIRECTORY is read.
_PE32_PLUS, _DEBUG_DIRECTORY, _IMAGE_DEBUG_TYPE_CODEVIEW = 0x20B, 6, 2
_IMAGE_FILE_DLL = 0x2000
_BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"


class _FileHeader(NamedTuple):
    Machine: U16
    NumberOfSections: U16
    TimeDateStamp: U32
    PointerToSymbolTable: U32
    NumberOfSymbols: U32
    SizeOfOptionalHeader: U16
    Characteristics: U16


class _BigObjHeader(NamedTuple):
    Machine: Annotated[int, "6x H"]
    NumberOfSections: Annotated[int, "36x I"]
    PointerToSymbolTable: U32
    NumberOfSymbols: U32


class _SectionHeader(NamedTuple):
    Name: Annotated[bytes, "8s"]
    VirtualSize: U32
    VirtualAddress: U32
    SizeOfRawData: U32
    PointerToRawData: Annotated[int, "I 16x"]


_FILE_HEADER = Layout(_FileHeader, "<")
_BIGOBJ_HEADER = Layout(_BigObjHeader, "<")
_SECTION_HEADER = Layout(_SectionHeader, "<")


class CoffSection(NamedTuple):
    """A section's name, its extent in the file, and its relative virtual address."""

    name: str
    offset: int
    size: int
    address: int


class Coff(NamedTuple):
    """The description and the sections of a PE image or a COFF object."""

    description: str
    is_linked: bool
    sections: list[CoffSection]
    end: int  # This is the end of the symbols and their names, which follow everything else.


def read_coff(data: memoryview) -> Coff:
    """Read the headers of a PE image, a COFF object or a /bigobj object."""
    is_linked = bytes(data[:2]) == b"MZ"
    header: _FileHeader | _BigObjHeader
    if bytes(data[:4]) == b"\0\0\xff\xff":
        header = _BIGOBJ_HEADER.read(data, 0, "COFF header")
        table, symbol_size, flags = _BIGOBJ_HEADER.size, 20, 0
    else:
        start = unpack_at("<I", data, 0x3C, "DOS header")[0] + 4 if is_linked else 0
        header = _FILE_HEADER.read(data, start, "COFF header")
        table, symbol_size, flags = start + _FILE_HEADER.size + header.SizeOfOptionalHeader, 18, header.Characteristics
    symbols = header.PointerToSymbolTable
    names_at = symbols + header.NumberOfSymbols * symbol_size
    names = StringTable(data[names_at:] if symbols else b"", "COFF string table")
    sections = []
    rows = window(data, table, header.NumberOfSections * _SECTION_HEADER.size, "COFF section table")
    for row in _SECTION_HEADER.table(rows):
        # An image pads each section to the file alignment; the virtual size is the real one.
        size = min(row.SizeOfRawData, row.VirtualSize) if is_linked and row.VirtualSize else row.SizeOfRawData
        short_name, offset = text_of(row.Name.rstrip(b"\0")), row.PointerToRawData
        name = _name(short_name, names) if symbols else short_name
        sections.append(CoffSection(name, offset, size if offset else 0, row.VirtualAddress))
    end = names_at + unpack_at("<I", data, names_at, "COFF string table")[0] if symbols else 0
    cpu = COFF_MACHINES.get(header.Machine, f"machine {header.Machine:#x}")
    kind = "DLL" if flags & _IMAGE_FILE_DLL else "executable"
    return Coff(f"PE {cpu} {kind}" if is_linked else f"COFF {cpu} object", is_linked, sections, end)


def has_codeview(data: memoryview, coff: Coff) -> bool:
    """Return whether an object has CodeView types, or a linked file names a PDB.

    `.debug$S` is no evidence, because Clang 22 writes it into every object to record its own name.
    """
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
    return (_IMAGE_DEBUG_TYPE_CODEVIEW,) in records(_DEBUG_TYPE, entries)


def _name(short: str, names: StringTable) -> str:
    """Return a section's full name.

    A long name is `/` and a decimal offset into the string table, or `//` and one in base 64.
    """
    if short.startswith("//") and all(digit in _BASE64 for digit in short[2:]):
        return names[sum(_BASE64.index(digit) << 6 * place for place, digit in enumerate(reversed(short[2:])))]
    return names[int(short[1:])] if short[:1] == "/" and short[1:].isdecimal() else short
