"""Reads SPIR-V as a stream of words: its opcodes, its strings, and the end of an embedded module."""

import re
import struct
import sys
from array import array
from collections.abc import Iterator, Sequence

from ...binary.cursor import text_of
from ...errors import ReadError, Unsupported
from ..signatures import SPIRV_MAGIC

HEADER_WORDS = 5
_NEWEST_MINOR = 6
OpUndef, OpSourceContinued, OpSource, OpName, OpString, OpLine = 1, 2, 3, 5, 7, 8
OpExtInstImport, OpExtInst, OpMemoryModel, OpEntryPoint, OpCapability = 11, 12, 14, 15, 17
OpConstant, OpConstantComposite = 43, 44
OpFunction, OpFunctionParameter, OpFunctionEnd, OpFunctionCall, OpVariable = 54, 55, 56, 57, 59
OpDecorate, OpPhi, OpLabel, OpNoLine, OpModuleProcessed, OpExtInstWithForwardRefs = 71, 245, 248, 317, 330, 4433
OpUntypedVariableKHR, OpPoisonKHR = 4418, 5158
TYPES = range(19, 40)  # These are OpTypeVoid to OpTypeForwardPointer.
TERMINATORS = frozenset({*range(249, 256), 4416, 4448, 4449, 5294})
_MAY_FOLLOW_FUNCTION = frozenset({5 << 16 | OpFunction, 4 << 16 | OpLine, 1 << 16 | OpNoLine})


def read_words(data: memoryview) -> Sequence[int]:
    """Return the module's words in native byte order, after checking its version."""
    if len(data) % 4 or len(data) < 4 * HEADER_WORDS:
        raise ReadError("expected a header and a whole number of words", len(data), "SPIR-V")
    words = array("I")
    words.frombytes(data)
    if (data[:4] == SPIRV_MAGIC) != (sys.byteorder == "little"):
        words.byteswap()
    major, minor = words[1] >> 16, words[1] >> 8 & 0xFF
    if major != 1 or minor > _NEWEST_MINOR:
        raise Unsupported(f"SPIR-V version {major}.{minor} is not among 1.0 to 1.{_NEWEST_MINOR}, which can be read")
    return words


def instructions(words: Sequence[int]) -> Iterator[tuple[int, Sequence[int]]]:
    """Yield the opcode and the operands of each instruction. The instruction sizes must have been checked already."""
    at = HEADER_WORDS
    while at < len(words):
        end = at + (words[at] >> 16)
        yield words[at] & 0xFFFF, words[at + 1 : end]
        at = end


def read_string(words: Sequence[int]) -> str:
    """Decode the NUL-terminated literal string at the start of `words`."""
    return text_of(struct.pack(f"<{len(words)}I", *words).partition(b"\0")[0])


def is_plausible(data: memoryview) -> bool:
    """Return whether version 1.x, two words, schema 0 and OpCapability follow the magic, in either byte order."""
    return re.match(rb"(?s)\0.\x01\0.{8}\0{4}\x11\0\x02\0|\0\x01.\0.{8}\0{4}\0\x02\0\x11", data[4:24]) is not None


def embedded_size(data: memoryview) -> int | None:
    """Return the size of the module at the start of `data`, or None if there is none.

    A module has no length field. It is taken to end at the first OpFunctionEnd after which comes something that cannot
    stand between functions.
    """
    word = struct.Struct("<I" if data[:4] == SPIRV_MAGIC else ">I").unpack_from
    if len(data) < 24 or word(data, 4)[0] & 0xFFFF00FF != 0x10000:
        return None
    if word(data, 16)[0] or word(data, 20)[0] != 2 << 16 | OpCapability:
        return None
    offset, end = 4 * HEADER_WORDS, None
    has_memory_model = False
    while offset + 4 <= len(data):
        (first,) = word(data, offset)
        opcode, size = first & 0xFFFF, 4 * (first >> 16)
        is_stray = offset == end and first not in _MAY_FOLLOW_FUNCTION and opcode != OpExtInst
        if not size or is_stray or (opcode == OpCapability and has_memory_model):
            break
        offset += size
        has_memory_model |= opcode == OpMemoryModel
        if opcode == OpFunctionEnd and offset <= len(data):
            end = offset
    return end if has_memory_model else None
