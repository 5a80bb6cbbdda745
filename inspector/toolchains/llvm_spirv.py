"""LLVM's two ways to SPIR-V, which any front end can take: its own backend, and the Khronos translator."""

from ...parsers.model import Format
from ...parsers.provenance import KnownProducer
from ..model.fix import ExemptBy
from ..model.image import DeviceImage
from .fixes import Cause, no_flag_helps

SET_200_FLAG = "--spirv-debug-info-version=nonsemantic-shader-200"

NOTES = {
    "toolchain-drops-debug": """LLVM's own SPIR-V backend (`spirv64`, `spirv64-intel` and `amdgcnspirv`, seen in
        22 and 23) writes no line information, and no flag changes that.
        Build with `-emit-llvm` and translate with `llvm-spirv`,
        or build for a real processor.""",
    "spirv-debug-set": """llvm-spirv chooses with `--spirv-debug-info-version=ocl-100` or `=nonsemantic-shader-200`;
        release 15 lacks the second.""",
}


def dropped_by_backend(image: DeviceImage, llvm_major: int) -> Cause | None:
    """Return the cause if LLVM's backend wrote the image. `llvm_major` is the front end's release, or 0.

    No release has been seen to write lines, so newer ones are assumed not to either.
    """
    if image.format is not Format.SPIRV:
        return None
    triple = image.content.triple or ""
    # spirv-link writes its own name over the backend's, which clang uses for this triple from release 22 on.
    is_relinked = triple.startswith("spirv64-intel") and llvm_major >= 22
    if not (is_relinked or image.content.version_of(KnownProducer.LLVM_SPIRV_BACKEND)):
        return None
    other = "build for a real processor" if "amd" in triple else "translate the output of -emit-llvm with llvm-spirv"
    return Cause("LLVM's SPIR-V backend writes no line information", no_flag_helps(other, ExemptBy.FORMAT))
