"""LLVM's two ways to SPIR-V, which any front end can take: its own backend, and the Khronos translator."""

from ...parsers.model import Format
from ...parsers.provenance import KnownProducer
from ..model.fix import ExemptBy
from ..model.image import DeviceImage
from .fixes import Cause, no_flag_helps

# The newest release seen to drop debug info. A later one gets no such blame.
LAST_DROPPING_LLVM = 22
SET_200_FLAG = "--spirv-debug-info-version=nonsemantic-shader-200"

NOTES = {
    "toolchain-drops-debug": """LLVM's own SPIR-V backend (clang 22: `spirv64`, `spirv64-intel` and `amdgcnspirv`)
        writes no line information, and no flag changes that. Build with `-emit-llvm` and translate with `llvm-spirv`,
        or build for a real processor.""",
    "spirv-debug-set": """llvm-spirv chooses with `--spirv-debug-info-version=ocl-100` or `=nonsemantic-shader-200`;
        release 15 lacks the second.""",
}


def dropped_by_backend(image: DeviceImage, llvm_major: int) -> Cause | None:
    """`llvm_major` is the front end's, or 0."""
    if image.format is not Format.SPIRV:
        return None
    triple = image.content.triple or ""
    if tool_version := image.content.version_of(KnownProducer.LLVM_SPIRV_BACKEND):
        drops = int(tool_version.release or llvm_major) <= LAST_DROPPING_LLVM
    else:  # spirv-link writes its own name over the backend's
        drops = triple.startswith("spirv64-intel") and llvm_major == LAST_DROPPING_LLVM
    if not drops:
        return None
    other = "build for a real processor" if "amd" in triple else "translate the output of -emit-llvm with llvm-spirv"
    cause = f"LLVM's SPIR-V backend writes no line information, up to release {LAST_DROPPING_LLVM}"
    return Cause(cause, no_flag_helps(other, ExemptBy.FORMAT))
