"""Reads a compressed cubin that has no debug data from its first few percent.

ptxas and nvlink put the section names, the symbol names and the symbols first, and the section table last. If no name
is that of a debug section, every function is at `none`, and only the toolkit note, a little further on, remains to
be read. Damage after the note goes unseen.
"""

import re
from itertools import repeat

from ...binary.codecs import Codec, Stream
from ...binary.cursor import bytes_of
from ...errors import ReadError
from ...formats import elf
from ...model import Format, Image, Level
from ...unpack.loader import Loader
from ...unpack.payload import Label, Payload
from .. import cubin
from ..view import BareView, DebugView, Function

_PIECE = 128 << 10
_LONGEST_PREFIX = 64 << 20
_ELF_HEADER_SIZE, _SECTION_HEADER_SIZE = 64, 64
_NAME_TABLE = b"\0.shstrtab\0"  # starts the section names, and is among the first of the symbol names after them
_DEBUG_SECTION = re.compile(rb"[._z]debug_(?!frame\0)")
_SYMBOL_SIZE = 24
# .debug_frame follows the symbols, and is there without any flag. It is 64-bit DWARF: an escape, a length and an id.
_FRAME_START, _CIE_ID, _FRAME_HEAD_SIZE = b"\xff" * 4, b"\xff" * 8, 20
_TOOLKIT_NOTE = b"\xd0\x07\0\0NVIDIA Corp\0"  # type and owner, after two sizes


def read(loader: Loader, payload: Payload) -> DebugView | None:
    span = payload.source.spans[-1]
    try:
        loader.limits.check_unpacked(span.unpacked or 0, span.size)
        return _read(_Prefix(loader.load_packed(payload.source)), span.unpacked or 0, payload.label or Label())
    except ReadError:
        return None


class _Prefix:
    def __init__(self, packed: memoryview) -> None:
        self._pieces = iter(Stream(Codec.ZSTD, packed, piece=_PIECE))
        self.data = bytearray()

    def grow_to(self, size: int) -> None:
        while len(self.data) < size:
            piece = next(self._pieces, None) if size <= _LONGEST_PREFIX else None
            if piece is None:
                raise ReadError("expected the names and the toolkit note near the start", len(self.data))
            self.data += piece

    def find(self, needle: bytes, start: int) -> int:
        while (found := self.data.find(needle, start)) < 0:
            start = max(start, len(self.data) - len(needle))
            self.grow_to(len(self.data) + 1)
        return found


def _read(prefix: _Prefix, size: int, label: Label) -> DebugView | None:
    prefix.grow_to(_ELF_HEADER_SIZE + len(_NAME_TABLE))
    if not prefix.data.startswith(elf.MAGIC) or not prefix.data.startswith(_NAME_TABLE, _ELF_HEADER_SIZE):
        return None
    header = elf.read_header(memoryview(prefix.data[:_ELF_HEADER_SIZE]))
    cubin.check_abi(header)
    is_whole = header.shoff + header.shnum * _SECTION_HEADER_SIZE <= size
    if header.machine != elf.EM_CUDA or header.type != elf.ET_EXEC or not is_whole:
        return None
    # Each search goes on where the last one ended: the names run to megabytes.
    first_debug = prefix.find(b"debug_", _ELF_HEADER_SIZE)
    symbol_names = prefix.data.rfind(b"\0\0", 0, prefix.find(_NAME_TABLE, first_debug) + 1) + 1
    if symbol_names < first_debug or _has_debug_section(prefix.data, first_debug, symbol_names):
        return None
    symbols, symbols_end = _symbols(prefix, header, symbol_names)
    names, flags = symbols.function_flags()
    functions = list(map(Function, names, [bool(flag & cubin.STO_CUDA_ENTRY) for flag in flags], repeat(Level.NONE)))
    # The tables were found without the section table. Where they are the right ones, a kernel has its section.
    last_kernel = next((function.name for function in reversed(functions) if function.kernel), None)
    if not last_kernel or prefix.data.rfind(bytes_of(f"\0.text.{last_kernel}\0"), 0, symbol_names) < 0:
        return None
    has_note = prefix.data.find(b"\0.note.nv.tkinfo\0", 0, symbol_names) > 0
    notes = _toolkit_notes(prefix, symbols_end) if has_note else b""
    facts = cubin.with_toolkit_facts(Image(Format.CUBIN, size=size), header, notes, label)
    return BareView(facts, functions)


def _has_debug_section(names: bytearray, at: int, end: int) -> bool:
    """From one `debug_` to the next. Searching with the pattern takes five times as long."""
    while at > 0 and not _DEBUG_SECTION.match(names, at - 1):
        at = names.find(b"debug_", at + 1, end)
    return at > 0


def _symbols(prefix: _Prefix, header: elf.Header, names_start: int) -> tuple[elf.SymbolTable, int]:
    """The table, and where it ends. Padding and the first symbol are both zeros, so the rows count from the end."""
    end = prefix.find(_FRAME_START, prefix.find(_FRAME_START[:1], names_start))  # one byte is found ten times as fast
    zeros = prefix.data.rfind(bytes(_SYMBOL_SIZE), names_start, end)
    start = zeros - (zeros - end) % _SYMBOL_SIZE
    prefix.grow_to(end + _FRAME_HEAD_SIZE)
    is_framed = prefix.data.endswith(_CIE_ID, end, end + _FRAME_HEAD_SIZE)
    if start < names_start or start % 8 or any(prefix.data[start : start + _SYMBOL_SIZE]) or not is_framed:
        raise ReadError("expected the symbols, and .debug_frame after them", start)
    return elf.SymbolTable(header, memoryview(prefix.data[start:end]), prefix.data[names_start:start]), end


def _toolkit_notes(prefix: _Prefix, after: int) -> bytes:
    start = end = prefix.find(_TOOLKIT_NOTE, after) - 8
    while True:
        prefix.grow_to(end + 8 + len(_TOOLKIT_NOTE))
        if not prefix.data.startswith(_TOOLKIT_NOTE, end + 8):
            return bytes(prefix.data[start:end])
        size = int.from_bytes(prefix.data[end + 4 : end + 8], "little")
        end += 8 + len(_TOOLKIT_NOTE) + size + -size % 4
