"""Reads a compressed cubin that has no debug data from its first few percent.

ptxas and nvlink put the section names, the symbol names and the symbols first, and the section table last. If no name
is that of a debug section, every function is at `none`, and only the toolkit note, a little further on, remains to
be read. Damage after the note goes unseen. On PyTorch this saves five sixths of the time.
"""

import re

import stringzilla

from ...binary.cursor import bytes_of
from ...errors import ReadError
from ...formats import elf
from ...model import Format, Image, Level
from ...unpack.loader import Loader
from ...unpack.payload import EntryLabel, Payload
from .. import cubin
from ..openmp_locations import mentions_openmp
from ..view import DebugView, FactsOnlyView, functions_at
from .cubin_head import ELF_HEADER_SIZE, NAME_TABLE, CubinHead

_SECTION_HEADER_SIZE = 64
_DEBUG_SECTION = re.compile(rb"[._z]debug_(?!frame\0)")
_SYMBOL_SIZE = 24
# .debug_frame follows the symbols, and is there without any flag. It is 64-bit DWARF: an escape, a length and an id.
_FRAME_START, _CIE_ID, _FRAME_HEAD_SIZE = b"\xff" * 4, b"\xff" * 8, 20
_TOOLKIT_NOTE = b"\xd0\x07\0\0NVIDIA Corp\0"  # These are the note's type and owner, which follow two sizes.


def read(loader: Loader, payload: Payload) -> DebugView | None:
    """Return a view of a cubin without debug data, or None if the whole cubin has to be read."""
    try:
        return _read(CubinHead(loader, payload), payload.label or EntryLabel())
    except ReadError:
        return None


def _read(head: CubinHead, label: EntryLabel) -> DebugView | None:
    size = head.whole_size
    header = elf.read_header(memoryview(head.data[:ELF_HEADER_SIZE]))
    cubin.check_abi(header)
    is_whole = header.shoff + header.shnum * _SECTION_HEADER_SIZE <= size
    if header.machine != elf.EM_CUDA or header.type != elf.ET_EXEC or not is_whole:
        return None
    # Each search goes on where the last one ended: the names run to megabytes.
    first_debug = head.find(b"debug_", ELF_HEADER_SIZE)
    symbol_names = head.data.rfind(b"\0\0", 0, head.find(NAME_TABLE, first_debug) + 1) + 1
    if symbol_names < first_debug or _has_debug_section(head.data, first_debug, symbol_names):
        return None
    if mentions_openmp(head.data[:symbol_names]):
        return None  # Its data may hold build paths.
    symbols, symbols_end = _symbols(head, header, symbol_names)
    names, flags = symbols.function_flags()
    functions = functions_at(Level.NONE, zip(names, [bool(flag & cubin.STO_CUDA_ENTRY) for flag in flags], strict=True))
    # The tables were found without the section table. Where they are the right ones, a kernel has its section.
    last_kernel = next((function.name for function in reversed(functions) if function.kernel), None)
    if not last_kernel or head.data.rfind(bytes_of(f"\0.text.{last_kernel}\0"), 0, symbol_names) < 0:
        return None
    has_note = stringzilla.find(head.data, b"\0.note.nv.tkinfo\0", 0, symbol_names) > 0
    notes = _toolkit_notes(head, symbols_end) if has_note else b""
    facts = cubin.with_toolkit_facts(Image(Format.CUBIN, size=size), header, notes, label)
    return FactsOnlyView(facts, functions)


def _has_debug_section(names: bytearray, at: int, end: int) -> bool:
    """Return whether a name is a debug section's. Hopping between `debug_`s is five times as fast as the pattern."""
    while at > 0 and not _DEBUG_SECTION.match(names, at - 1):
        at = stringzilla.find(names, b"debug_", at + 1, end)
    return at > 0


def _symbols(head: CubinHead, header: elf.ElfHeader, names_start: int) -> tuple[elf.SymbolTable, int]:
    """Return the symbol table and its end. Padding and the first symbol are both zeros, so count from the end."""
    end = head.find(_FRAME_START, names_start)
    zeros = head.data.rfind(bytes(_SYMBOL_SIZE), names_start, end)
    start = zeros - (zeros - end) % _SYMBOL_SIZE
    head.grow_to(end + _FRAME_HEAD_SIZE)
    is_framed = head.data.endswith(_CIE_ID, end, end + _FRAME_HEAD_SIZE)
    if start < names_start or start % 8 or any(head.data[start : start + _SYMBOL_SIZE]) or not is_framed:
        raise ReadError("expected the symbols, and .debug_frame after them", start)
    return elf.SymbolTable(header, memoryview(head.data[start:end]), head.data[names_start:start]), end


def _toolkit_notes(head: CubinHead, after: int) -> bytes:
    start = end = head.find(_TOOLKIT_NOTE, after) - 8
    while True:
        head.grow_to(end + 8 + len(_TOOLKIT_NOTE))
        if not head.data.startswith(_TOOLKIT_NOTE, end + 8):
            return bytes(head.data[start:end])
        size = int.from_bytes(head.data[end + 4 : end + 8], "little")
        end += 8 + len(_TOOLKIT_NOTE) + size + -size % 4
