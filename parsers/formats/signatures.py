"""How formats start. These stand apart from the layouts, so that telling what a file is imports no reader."""

import re

from ..binary.codecs import ZSTD_MAGIC, Codec
from . import elf

ARCHIVE_MAGIC, THIN_ARCHIVE_MAGIC = b"!<arch>\n", b"!<thin>\n"
BITCODE_MAGIC, BITCODE_WRAPPER_MAGIC = b"BC\xc0\xde", b"\xde\xc0\x17\x0b"
BUNDLE_MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
SPIRV_MAGIC = b"\x03\x02\x23\x07"
COFF_MACHINES = {0x14C: "x86", 0x1C4: "Arm", 0x8664: "x86-64", 0xA641: "Arm64EC", 0xAA64: "AArch64"}
BIGOBJ_GUID = bytes.fromhex("c7a1bad1eebaa94baf20faf66aa4dcb8")
PTX_FILLER = rb"(?:\s++|//[^\r\n]*+|/\*(?s:.*?)\*/)*+"
PTX_START = rb"(?:\xef\xbb\xbf)?" + PTX_FILLER + rb"\.version" + PTX_FILLER + rb"\d+\.\d"

_CODECS = {
    b"\x1f\x8b\x08": Codec.GZIP,
    b"\xfd7zXZ\0": Codec.XZ,
    ZSTD_MAGIC: Codec.ZSTD,
    b"\x50\x2a\x4d\x18": Codec.ZSTD,  # pzstd starts with a skippable frame
}
_OPENCL_ELF_TYPES = range(0xFF01, 0xFF06)
_ZEBIN_TYPES = range(0xFF11, 0xFF14)


def codec_of(data: memoryview) -> Codec | None:
    head = bytes(data[:16])
    if head.startswith(b"BZh") and head[4:10] in (b"1AY&SY", b"\x17rE8P\x90"):
        return Codec.BZ2
    return next((codec for magic, codec in _CODECS.items() if head.startswith(magic)), None)


def is_compressed(data: memoryview) -> bool:
    return codec_of(data) is not None


def is_text(data: memoryview) -> bool:
    return not re.search(rb"[\x00-\x08\x0e-\x1a]", data[:4096])


def is_tar(data: memoryview) -> bool:
    return bytes(data[257:262]) == b"ustar" and bytes(data[148:156]).strip(b" \0").isdigit()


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
