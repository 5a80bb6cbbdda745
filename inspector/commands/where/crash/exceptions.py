"""Names the exceptions of a GPU, as cuda-gdb 13.2 does. The codes are those of `CUDBGException_t`."""

from .....parsers.formats.cuda_core.threads import UNKNOWN_EXCEPTION
from ..results import GpuException

TRAP = GpuException(None, "Trap or breakpoint")
# The GPU reports a cluster's exceptions some time after the access.
IMPRECISE_CODES = (17, 18)
_NAMES = {
    4: "Warp Illegal Instruction",
    5: "Warp Out of range Address",
    6: "Warp Misaligned Address",
    7: "Warp Invalid Address Space",
    8: "Warp Invalid PC",
    9: "Warp Hardware Stack Overflow",
    10: "Device Illegal Address",
    12: "Assertion failed",
    14: "Warp Illegal Address",
    17: "Cluster out of range address",
    18: "Cluster target block not present",
    19: "Warp Stack Canary",
    20: "Warp Tensor Memory Access Check",
    21: "Warp Tensor Memory Leak",
    22: "Warp Call Requires Newer Driver",
    23: "Warp Misaligned PC",
    24: "Warp PC Overflow",
    25: "Warp Misaligned Register",
    26: "Warp Illegal Instruction Encoding",
    27: "Warp Illegal Instruction Parameter",
    28: "Warp Out of Range Register",
    29: "Warp Illegal Constant Address Access",
    30: "Warp MMU Fault",
    31: "Warp Barrier Arrival Mismatch",
    32: "Warp Shared Memory Issue",
    33: "Warp API Stack Error",
    34: "Warp Block Not Present",
    35: "Warp User Stack Overflow",
}


def exception_with(code: int) -> GpuException:
    """Return the exception that has this code."""
    return GpuException(None if code == UNKNOWN_EXCEPTION else code, _NAMES.get(code, "Unknown exception"))
