"""Tells whether a function has the same machine code in two builds.

Every byte counts, with two exceptions. The driver patches the relocated instructions of a cubin when it loads it. An
AMD function holds its distance to each global and callee, which moves when any other function changes size.
"""

import hashlib
import re
import struct
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_SASS_INSTRUCTION_SIZE = 16
_FIRST_SM_WITH_16_BYTES, _OLD_SASS_INSTRUCTION_SIZE = 70, 8
# The lookahead finds each `s_getpc_b64` that an `s_add_u32` and an `s_addc_u32` follow, both with a literal.
_PC_RELATIVE = rb"(?s)(?=\x00%b[\x80-\xff]\xbe.\xff.\x80.{4}.\xff.\x82.{4})"
_PC_RELATIVE_WORDS = struct.Struct("<5I")
_S_ADD_U32, _S_ADDC_U32 = 0x8000FF00, 0x8200FF00


class MachineCode(NamedTuple):
    """A fingerprint of the code that is compared as a whole: a cubin's `.text.NAME` section, or an AMD function."""

    name: str
    """The symbol of the function at the start of the code."""
    start: int
    """Where the code starts, counted as `CodeExtent.start` is."""
    size: int
    digest: bytes
    relocated: tuple[range, ...] = ()
    """The bytes of each instruction that a relocation names, in a cubin."""
    digest_of_rest: bytes = b""
    """The digest of the code without the `relocated` instructions."""
    loaded: bytes | None = None
    """The code itself if the driver has loaded it, since only the other build knows which instructions were patched."""
    literals: bytes | None = None
    """The constants that ptxas moved out of the instructions. They change what the code does, and not its offsets."""

    def is_same_as(self, other: "MachineCode") -> bool:
        """Return whether the code agrees, so that an offset means the same instruction in both."""
        return self.digest == other.digest or self._is_loaded_from(other) or other._is_loaded_from(self)

    def _is_loaded_from(self, built: "MachineCode") -> bool:
        if self.loaded is None or self.size != built.size:
            return False
        return _digest(self.loaded, built.relocated) == built.digest_of_rest


class CodeReference(NamedTuple):
    """What the instruction at `offset` refers to."""

    offset: int
    symbols: tuple[str, ...]
    """The names of the target. There are none if it has no symbol, and several if it has aliases."""
    distance: int
    """How far the target lies from the start of the symbol or, without a symbol, from that of the referring code."""
    is_unnamed_code: bool = False
    """Whether the target is a function whose symbol was stripped, so that its code cannot be found again."""


class Resources(NamedTuple):
    """What a kernel needs in order to run. A figure that the image does not record is None."""

    registers: int | None = None
    """The registers of each thread. On AMD these are the vector registers."""
    scalar_registers: int | None = None
    """The scalar registers, on AMD."""
    accumulator_registers: int | None = None
    """The accumulator registers, on those AMD targets that have them."""
    stack: int | None = None
    """The bytes of stack for each thread, with callees."""
    has_dynamic_stack: bool = False
    """Whether the compiler could not bound the stack, as with recursion."""
    shared_memory: int | None = None
    """The bytes of static shared memory, which AMD calls LDS."""


class PcRelative(NamedTuple):
    """A sequence of AMD instructions that computes an address from the program counter."""

    offset: int
    """The offset of the `s_getpc_b64` in its function."""
    target: int
    """The computed address, counted from the start of the function. It means nothing before the link."""

    @property
    def literals(self) -> tuple[range, range]:
        """The bytes that hold the low and the high half of the distance."""
        return range(self.offset + 8, self.offset + 12), range(self.offset + 16, self.offset + 20)


def of_cubin_section(
    name: str, address: int, code: memoryview, relocations: Iterable[int], sm_number: int
) -> MachineCode:
    """Return the fingerprint of a code section, whose relocations apply at these offsets. It is loaded if `address`."""
    step = _SASS_INSTRUCTION_SIZE if sm_number >= _FIRST_SM_WITH_16_BYTES else _OLD_SASS_INSTRUCTION_SIZE
    relocated = tuple(range(start, start + step) for start in sorted({at - at % step for at in relocations}))
    digest = _digest(code, ())
    return MachineCode(
        name=name,
        start=address,
        size=len(code),
        digest=digest,
        relocated=relocated,
        digest_of_rest=_digest(code, relocated) if relocated else digest,
        loaded=bytes(code) if address else None,
    )


def of_amd_function(name: str, start: int, code: memoryview, arch: str) -> MachineCode:
    """Return the fingerprint of an AMD function, without its distances to globals and callees."""
    literals = [literal for sequence in pc_relative_sequences(code, arch) for literal in sequence.literals]
    return MachineCode(name, start, len(code), _digest(code, literals))


def pc_relative_sequences(code: memoryview, arch: str) -> Iterator[PcRelative]:
    """Yield each sequence of `s_getpc_b64 s[N:N+1]`, `s_add_u32 sN, sN, LOW` and `s_addc_u32 sN+1, sN+1, HIGH`."""
    for found in re.finditer(_PC_RELATIVE % _getpc_opcode(arch), code):
        at = found.start()
        getpc, add, low, add_carry, high = _PC_RELATIVE_WORDS.unpack_from(code, at)
        first = getpc >> 16 & 0x7F
        second = first + 1
        if at % 4 == 0 and (add, add_carry) == (_S_ADD_U32 | first << 16 | first, _S_ADDC_U32 | second << 16 | second):
            distance = (high << 32 | low) - (high >> 31 << 64)
            yield PcRelative(at, at + 4 + distance)  # The program counter is that of the next instruction.


def _getpc_opcode(arch: str) -> bytes:
    if arch.startswith(("gfx8", "gfx9")):
        return rb"\x1c"
    return rb"\x1f" if arch.startswith(("gfx6", "gfx7", "gfx10")) else rb"\x47"


def _digest(code: bytes | memoryview, skipped: Iterable[range]) -> bytes:
    """Return the SHA-256 of the code, with zeros in place of the skipped bytes."""
    masked = bytearray(code)
    for piece in skipped:
        masked[piece.start : piece.stop] = bytes(len(masked[piece.start : piece.stop]))
    return hashlib.sha256(masked).digest()
