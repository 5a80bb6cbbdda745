"""Tells a host's tables and debug data from other bytes that bear their names, without searching gigabytes of DWARF."""

from contextlib import suppress

from ...binary.codecs import Codec, DecompressionStream
from ...errors import ReadError
from ...formats import elf
from .magics import COMMON_MAGICS, IMAGE_MAGICS
from .scan import starts

_SHT_GNU_HASH, _SHT_LLVM_ADDRSIG = 0x6FFFFFF6, 0x6FFF4C03
_SHT_GNU_VERSIONS = (0x6FFFFFFD, 0x6FFFFFFE, 0x6FFFFFFF)
_TABLE_TYPES = frozenset(
    {elf.SHT_SYMTAB, elf.SHT_RELA, elf.SHT_REL, elf.SHT_DYNSYM, _SHT_GNU_HASH, _SHT_LLVM_ADDRSIG, *_SHT_GNU_VERSIONS}
)
_GIMPLE = (".gnu.lto_", ".gnu.offload_lto_")
_TABLE_PREFIXES = (".debug_", ".zdebug_", ".eh_frame", ".gcc_except_table", ".gnu.debuglto_")
_ZDEBUG_MAGIC, _ZDEBUG_HEADER = b"ZLIB", 12
_ELFCOMPRESS_ZSTD = 2
_HEAD, _PROBE = 4 << 10, 256 << 10


def is_table(host: elf.Elf, section: elf.ElfSection) -> bool:
    """Return whether a linker or a compiler filled the section, so that the scan can leave it out."""
    data = host.data[section.offset : section.offset + section.size]
    # objcopy derives a type from a name, so the first bytes have to agree.
    if section.type in _TABLE_TYPES:
        return not any(starts(data, 0, COMMON_MAGICS, _HEAD))
    if section.name.startswith(_GIMPLE):  # GCC's IR is a compressed stream, and has a reader of its own.
        return not any(starts(data, 0, IMAGE_MAGICS, _HEAD))
    if section.type not in (elf.SHT_NULL, elf.SHT_STRTAB) and not section.name.startswith(_TABLE_PREFIXES):
        return False
    if section.flags & elf.SHF_COMPRESSED:
        is_zstd = _ELFCOMPRESS_ZSTD in data[:4]  # The type is a word in either byte order.
        data = _first_unpacked(data, Codec.ZSTD if is_zstd else Codec.ZLIB, 3 * host.word_size)
    elif data[: len(_ZDEBUG_MAGIC)] == _ZDEBUG_MAGIC:
        data = _first_unpacked(data, Codec.ZLIB, _ZDEBUG_HEADER)
    return not has_code_near_an_end(data)


def has_code_near_an_end(data: memoryview) -> bool:
    """Return whether the scan finds anything near the start or the end, where tools put what they add to a section."""
    tail = max(_PROBE, len(data) - _PROBE)
    return any(starts(data, 0, COMMON_MAGICS, _PROBE)) or any(starts(data, tail, COMMON_MAGICS))


def _first_unpacked(data: memoryview, codec: Codec, start: int) -> memoryview:
    """Return the start of a compressed section's content, or the section as it is if it does not decode."""
    with suppress(ReadError):
        return memoryview(next(filter(None, DecompressionStream(codec, data, start, _PROBE)), b""))
    return data
