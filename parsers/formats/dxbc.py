"""DirectX's shader container, DXBC: parts named by four letters, some of which hold LLVM 3.7 bitcode (DXIL)."""

from typing import NamedTuple

from ..binary.cursor import Cursor, check_range, text_of, unpack_at, window
from ..errors import Unsupported

CODE, CODE_WITH_DEBUG_INFO, PDB_NAME, SOURCES = b"DXIL", b"ILDB", b"ILDN", b"SRCI"
SHADER_MODEL_5_CODE = (b"SHDR", b"SHEX")
SHADER_MODEL_5_DEBUG_INFO = (b"SDBG", b"SPDB")
_HEADER = "<4x16xHHII"  # after the magic and a digest: major and minor version, size, number of parts
_STAGES = ("ps", "vs", "gs", "hs", "ds", "cs", "lib", *["lib"] * 6, "ms", "as")  # 7 to 12 are ray tracing's


class DxilProgram(NamedTuple):
    profile: str  # such as cs_6_0
    bitcode: memoryview


def is_plausible(data: memoryview) -> bool:
    """Tools that read the format hold its magic too, but not the version 1.0 after a digest."""
    return bytes(data[20:24]) == b"\1\0\0\0"


def embedded_size(data: memoryview) -> int | None:
    """None for a container without code, such as a root signature."""
    has_content = not read_parts(data).keys().isdisjoint((CODE, CODE_WITH_DEBUG_INFO, SOURCES, *SHADER_MODEL_5_CODE))
    return extent(data) if has_content else None


def extent(data: memoryview) -> int:
    major, minor, size, _ = unpack_at(_HEADER, data, 0, "DXBC header")
    if major != 1:
        raise Unsupported(f"DXBC version {major}.{minor} is not version 1, the one that can be read")
    return int(size)


def read_parts(data: memoryview) -> dict[bytes, memoryview]:
    data = window(data, 0, extent(data), "DXBC container")
    cursor = Cursor(data, "DXBC header")
    parts = {}
    for _ in range(cursor.fields(_HEADER)[-1]):
        offset = cursor.uint(4)
        name, size = unpack_at("<4sI", data, offset, "DXBC part")
        parts[name] = window(data, offset + 8, size, "DXBC part")
    return parts


def read_program(part: memoryview) -> DxilProgram:
    model, stage, offset, size = unpack_at("<BxH12xII", part, 0, "DXIL header")
    return DxilProgram(_profile(model, stage), window(part, 8 + offset, size, "DXIL bitcode"))


def bytecode_profile(part: memoryview) -> str:
    """Return the profile of bytecode of shader model 4 or 5, such as cs_5_0."""
    model, stage, words = unpack_at("<BxHI", part, 0, "shader bytecode")
    check_range(part, 0, 4 * words, "shader bytecode")
    return _profile(model, stage)


def _profile(model: int, stage: int) -> str:
    name = _STAGES[stage] if stage < len(_STAGES) else f"stage{stage}"
    return f"{name}_{model >> 4}_{model & 15}"


def pdb_name(part: memoryview) -> str:
    (size,) = unpack_at("<2xH", part, 0, "ILDN part")
    return text_of(window(part, 4, size, "ILDN part"))
