"""How formats start. These stand apart from the layouts, so that telling what a file is imports no reader."""

import re

from ..binary.files import release
from . import elf

ARCHIVE_MAGIC, THIN_ARCHIVE_MAGIC = b"!<arch>\n", b"!<thin>\n"
BITCODE_MAGIC, BITCODE_WRAPPER_MAGIC = b"BC\xc0\xde", b"\xde\xc0\x17\x0b"
BUNDLE_MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
SPIRV_MAGIC = b"\x03\x02\x23\x07"
COFF_MACHINES = {0x14C: "x86", 0x1C4: "Arm", 0x8664: "x86-64", 0xA641: "Arm64EC", 0xAA64: "AArch64"}
BIGOBJ_GUID = bytes.fromhex("c7a1bad1eebaa94baf20faf66aa4dcb8")
PTX_LINE_MARKER = rb'#[ \t]*+(?:line)?[ \t]*+\d++[ \t]*+"[^\r\n]*+'  # as a preprocessor leaves it
PTX_FILLER = rb"(?:\s++|//[^\r\n]*+|/\*(?s:.*?)\*/|%s)*+" % PTX_LINE_MARKER
PTX_START = rb"(?:\xef\xbb\xbf)?" + PTX_FILLER + rb"\.version" + PTX_FILLER + rb"\d+\.\d"
_LLVM_TEXT_START = (
    rb"(?:\xef\xbb\xbf)?(?:\s++|;[^\r\n]*+|/\*(?s:.*?)\*/)*+"
    rb"(?:(?:source_filename|target\s++(?:triple|datalayout)|attributes\s++#\d++)\s*+=|module\s++asm\b"
    rb'|(?:define|declare)\s[^@]{0,512}@|[@%$!](?:[-\w$.]++|"[^"]*+")\s*+=\s*+[a-z!])'
)

_PIECE, _BYTES_PER_RELEASE = 1 << 16, 1 << 24
_OPENCL_ELF_TYPES = range(0xFF01, 0xFF06)
_ZEBIN_TYPES = range(0xFF11, 0xFF14)


def is_text(data: memoryview) -> bool:
    return not re.search(rb"[\x00-\x08\x0e-\x1a]", data[:4096])


def is_binary(data: memoryview) -> bool:
    return not is_text(data)


def first_nul(data: memoryview) -> int | None:
    for start in range(0, len(data), _PIECE):
        if (at := bytes(data[start : start + _PIECE]).find(0)) >= 0:
            return start + at
        if start and start % _BYTES_PER_RELEASE == 0:
            release(data)
    return None


def is_cuda_core_dump(data: memoryview) -> bool:
    header = elf.read_header(data)
    return header.type == elf.ET_CORE and header.machine == elf.EM_CUDA


def is_rocm_core_dump(data: memoryview) -> bool:
    """As the runtime writes it, or merged into the host's by roccoremerge or rocgdb."""
    dump = elf.Elf(data)
    if dump.header.type != elf.ET_CORE:
        return False
    if dump.header.machine == elf.EM_AMDGPU:
        return True
    notes = (data[part.offset : part.offset + part.size] for part in dump.segments if part.type == elf.PT_NOTE)
    return any(note.owner == "AMDGPU" for table in notes for note in elf.read_notes(table, dump.header.prefix))


def is_cuda_elf(data: memoryview) -> bool:
    return elf.read_header(data).machine == elf.EM_CUDA


def is_amdgpu_elf(data: memoryview) -> bool:
    return elf.read_header(data).machine == elf.EM_AMDGPU


def is_intel_elf(data: memoryview) -> bool:
    header = elf.read_header(data)
    return header.machine == elf.EM_INTELGT or header.type in _OPENCL_ELF_TYPES or header.type in _ZEBIN_TYPES


def has_small_version(data: memoryview) -> bool:
    """After four letters that a text may start with too: a u16 below 256."""
    return bytes(data[5:6]) in (b"", b"\0")


def is_coff(data: memoryview) -> bool:
    head = bytes(data[:32])
    if head.startswith(b"MZ"):
        signature = int.from_bytes(data[0x3C:0x40], "little")
        return bytes(data[signature : signature + 4]) == b"PE\0\0"
    if head.startswith(b"\0\0\xff\xff"):
        return head[12:28] == BIGOBJ_GUID
    # An object has no magic: a known machine, some sections, no optional header, and a printable section name.
    return (
        int.from_bytes(head[:2], "little") in COFF_MACHINES
        and head[2:4] != b"\0\0"
        and head[16:18] == b"\0\0"
        and re.fullmatch(rb"[./_A-Za-z][!-~]*\0*", head[20:28]) is not None
    )


def is_ptx(data: memoryview) -> bool:
    return re.match(PTX_START, data) is not None


def is_amdgpu_assembly(data: memoryview) -> bool:
    return _has_line(data, (b".amdgcn_target", b".amdhsa_kernel", b".amdhsa_code_object", b".hsa_code_object"))


def is_spirv_assembly(data: memoryview) -> bool:
    return _has_line(data, (b"; SPIR-V", b"OpCapability "))


def _has_line(data: memoryview, starts: tuple[bytes, ...]) -> bool:
    head = bytes(data[:4096])
    if not any(start in head for start in starts):
        return False
    return (
        is_text(data)
        and first_nul(data) is None
        and any(line.lstrip().startswith(starts) for line in head.splitlines())
    )


def is_llvm_text(data: memoryview) -> bool:
    return re.match(_LLVM_TEXT_START, data) is not None and is_text(data)
