"""The one place that tells formats apart, by their bytes alone."""

import re

from ..binary.codecs import ZSTD_MAGIC, Codec
from ..formats import elf
from .payload import Kind

BITCODE_MAGIC = b"BC\xc0\xde"
BITCODE_WRAPPER_MAGIC = b"\xde\xc0\x17\x0b"
BUNDLE_MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
FATBIN_MAGIC = b"\x50\xed\x55\xba"
OFFLOAD_MAGIC = b"\x10\xff\x10\xad"
COMPRESSED_BUNDLE_MAGIC = b"CCOB"
SPIRV_MAGIC = b"\x03\x02\x23\x07"
ARCHIVE_MAGIC, THIN_ARCHIVE_MAGIC = b"!<arch>\n", b"!<thin>\n"
BIGOBJ_GUID = bytes.fromhex("c7a1bad1eebaa94baf20faf66aa4dcb8")
COFF_MACHINES = {0x14C: "x86", 0x1C4: "Arm", 0x8664: "x86-64", 0xA641: "Arm64EC", 0xAA64: "AArch64"}

DEVICE_CONTAINERS = {
    FATBIN_MAGIC: Kind.FATBIN,
    OFFLOAD_MAGIC: Kind.OFFLOAD_BINARY,
    BUNDLE_MAGIC: Kind.BUNDLE,
    COMPRESSED_BUNDLE_MAGIC: Kind.COMPRESSED_BUNDLE,
}
_MAGICS = {
    **dict.fromkeys(DEVICE_CONTAINERS, Kind.DEVICE_RUN),
    BITCODE_MAGIC: Kind.BITCODE_FILES,
    BITCODE_WRAPPER_MAGIC: Kind.BITCODE_FILES,
    SPIRV_MAGIC: Kind.SPIRV,
    SPIRV_MAGIC[::-1]: Kind.SPIRV,
    ARCHIVE_MAGIC: Kind.AR,
    THIN_ARCHIVE_MAGIC: Kind.AR,
    b"PK\x03\x04": Kind.ZIP,
    b"PK\x05\x06": Kind.ZIP,
}
_CODECS = {
    b"\x1f\x8b\x08": Codec.GZIP,
    b"\xfd7zXZ\0": Codec.XZ,
    ZSTD_MAGIC: Codec.ZSTD,
    b"\x50\x2a\x4d\x18": Codec.ZSTD,  # pzstd starts with a skippable frame
}
_ELF_IMAGES = {elf.EM_CUDA: Kind.CUBIN, elf.EM_AMDGPU: Kind.AMDGCN}
_OPENCL_ELF_TYPES = range(0xFF01, 0xFF06)
_ZEBIN_TYPES = range(0xFF11, 0xFF14)
PTX_FILLER = rb"(?:\s++|//[^\r\n]*+|/\*(?s:.*?)\*/)*+"
PTX_START = rb"(?:\xef\xbb\xbf)?" + PTX_FILLER + rb"\.version" + PTX_FILLER + rb"\d+\.\d"


def identify(data: memoryview, in_device_container: bool) -> Kind:
    head = bytes(data[:32])
    if head.startswith(elf.MAGIC):
        return _elf_kind(data, in_device_container)
    if bytes(data[257:262]) == b"ustar" and data[148:156].tobytes().strip(b" \0").isdigit():
        return Kind.TAR  # before the magics, since a tar file starts with any name at all
    for magic, kind in _MAGICS.items():
        if head.startswith(magic) and (magic != COMPRESSED_BUNDLE_MAGIC or head[5:6] in b"\0"):
            return kind
    if codec_of(head):
        return Kind.COMPRESSED
    if _is_coff(data, head):
        return Kind.COFF
    return Kind.PTX if re.match(PTX_START, data) else Kind.OTHER


def device_container_at(data: memoryview, offset: int) -> Kind | None:
    head = bytes(data[offset : offset + len(BUNDLE_MAGIC)])
    return DEVICE_CONTAINERS.get(head[:4]) or DEVICE_CONTAINERS.get(head)


def codec_of(head: bytes) -> Codec | None:
    if head.startswith(b"BZh") and head[4:10] in (b"1AY&SY", b"\x17rE8P\x90"):
        return Codec.BZ2
    return next((codec for magic, codec in _CODECS.items() if head.startswith(magic)), None)


def is_text(data: memoryview) -> bool:
    return not re.search(rb"[\x00-\x08\x0e-\x1a]", data[:4096])


def _elf_kind(data: memoryview, in_device_container: bool) -> Kind:
    header = elf.read_header(data)
    if header.machine in _ELF_IMAGES:
        return _ELF_IMAGES[header.machine]
    if header.machine == elf.EM_INTELGT or header.type in _OPENCL_ELF_TYPES or header.type in _ZEBIN_TYPES:
        return Kind.INTEL_ELF
    return Kind.CPU_ELF if in_device_container else Kind.HOST_ELF


def _is_coff(data: memoryview, head: bytes) -> bool:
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
