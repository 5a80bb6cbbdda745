"""Reads DXBC, DirectX's shader container. Its parts have four-letter names, and some hold LLVM 3.7 bitcode (DXIL)."""

from typing import Annotated, NamedTuple

from ..binary.cursor import Cursor, check_range, text_of, unpack_at, window
from ..binary.layout import U8, U16, U32, Layout
from ..errors import Unsupported

CODE, CODE_WITH_DEBUG_INFO, PDB_NAME, SOURCES = b"DXIL", b"ILDB", b"ILDN", b"SRCI"
SHADER_MODEL_5_CODE = (b"SHDR", b"SHEX")
SHADER_MODEL_5_DEBUG_INFO = (b"SDBG", b"SPDB")
# Kinds 7 to 12 are the ray tracing stages.
_STAGES = ("ps", "vs", "gs", "hs", "ds", "cs", "lib", *["lib"] * 6, "ms", "as")


class _ContainerHeader(NamedTuple):
    HeaderFourCC: Annotated[bytes, "4s"]
    Hash: Annotated[bytes, "16s"]
    Major: U16
    Minor: U16
    ContainerSizeInBytes: U32
    PartCount: U32


class _ProgramHeader(NamedTuple):
    ShaderModel: U8
    ShaderKind: Annotated[int, "x H"]
    SizeInUint32: U32
    DxilMagic: U32
    DxilVersion: U32
    BitcodeOffset: U32  # This counts from DxilMagic.
    BitcodeSize: U32


_HEADER = Layout(_ContainerHeader, "<")
_PROGRAM_HEADER = Layout(_ProgramHeader, "<")


class DxilProgram(NamedTuple):
    """The shader profile and the bitcode of a DXIL part."""

    profile: str  # An example is cs_6_0.
    bitcode: memoryview


def is_plausible(data: memoryview) -> bool:
    """Return whether version 1.0 follows the magic and the hash. Tools that read DXBC contain the bare magic too."""
    return bytes(data[20:24]) == b"\1\0\0\0"


def embedded_size(data: memoryview) -> int | None:
    """Return the container's size, or None if it has no code, as with a root signature."""
    has_content = not read_parts(data).keys().isdisjoint((CODE, CODE_WITH_DEBUG_INFO, SOURCES, *SHADER_MODEL_5_CODE))
    return extent(data) if has_content else None


def extent(data: memoryview) -> int:
    """Return the container's size, as its header states it."""
    header = _HEADER.read(data, 0, "DXBC header")
    if header.Major != 1:
        raise Unsupported(f"DXBC version {header.Major}.{header.Minor} is not version 1, the one that can be read")
    return header.ContainerSizeInBytes


def read_parts(data: memoryview) -> dict[bytes, memoryview]:
    """Return the contents of each part, by name."""
    data = window(data, 0, extent(data), "DXBC container")
    cursor = Cursor(data, "DXBC header")
    parts = {}
    for _ in range(_HEADER.take(cursor).PartCount):
        offset = cursor.uint(4)
        name, size = unpack_at("<4sI", data, offset, "DXBC part")
        parts[name] = window(data, offset + 8, size, "DXBC part")
    return parts


def read_program(part: memoryview) -> DxilProgram:
    """Read a DXIL or ILDB part."""
    header = _PROGRAM_HEADER.read(part, 0, "DXIL header")
    bitcode = window(part, 8 + header.BitcodeOffset, header.BitcodeSize, "DXIL bitcode")
    return DxilProgram(_profile(header.ShaderModel, header.ShaderKind), bitcode)


def bytecode_profile(part: memoryview) -> str:
    """Return the profile of bytecode of shader model 4 or 5, such as cs_5_0."""
    model, stage, words = unpack_at("<BxHI", part, 0, "shader bytecode")
    check_range(part, 0, 4 * words, "shader bytecode")
    return _profile(model, stage)


def _profile(model: int, stage: int) -> str:
    name = _STAGES[stage] if stage < len(_STAGES) else f"stage{stage}"
    return f"{name}_{model >> 4}_{model & 15}"


def pdb_name(part: memoryview) -> str:
    """Return the name of the debug file that an ILDN part records."""
    (size,) = unpack_at("<2xH", part, 0, "ILDN part")
    return text_of(window(part, 4, size, "ILDN part"))
