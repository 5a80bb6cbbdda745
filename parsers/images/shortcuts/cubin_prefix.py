"""Reads a compressed cubin that has no debug data from its first few percent.

ptxas and nvlink put the section names first. If none of them is a debug section the level is `none`, each
`.nv.constant0.NAME` is a kernel, and only the toolkit note, a little further on, remains to be read.
Device functions are not listed, and damage after the note goes unseen.
"""

import re

from ...binary.codecs import Codec, Stream
from ...binary.cursor import text_of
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
_NAME_TABLE = b"\0.shstrtab\0"  # starts the section names, and again the symbol names that follow them
_KERNEL = "\0.nv.constant0."
_DEBUG_SECTION = re.compile(rb"debug_(?<=[._z]debug_)(?!frame\0)")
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
    names_end = prefix.find(_NAME_TABLE, _ELF_HEADER_SIZE + 1)
    names = bytes(memoryview(prefix.data)[_ELF_HEADER_SIZE : names_end + 1])
    if _DEBUG_SECTION.search(names):
        return None
    kernels = dict.fromkeys(part.partition("\0")[0] for part in text_of(names).split(_KERNEL)[1:])
    if not kernels:
        return None
    notes = _toolkit_notes(prefix, names_end) if b"\0.note.nv.tkinfo\0" in names else b""
    functions = [Function(name, True, Level.NONE) for name in kernels if name]
    return BareView(
        cubin.with_toolkit_facts(Image(Format.CUBIN, size=size), header, memoryview(notes), label), functions
    )


def _toolkit_notes(prefix: _Prefix, after: int) -> bytes:
    start = end = prefix.find(_TOOLKIT_NOTE, after) - 8
    while True:
        prefix.grow_to(end + 8 + len(_TOOLKIT_NOTE))
        if not prefix.data.startswith(_TOOLKIT_NOTE, end + 8):
            return bytes(prefix.data[start:end])
        size = int.from_bytes(prefix.data[end + 4 : end + 8], "little")
        end += 8 + len(_TOOLKIT_NOTE) + size + -size % 4
