"""Intel's back end, which turns SPIR-V from any front end into a zebin: ocloc, and IGC inside it."""

from collections.abc import Sequence

from ...parsers.model import Level
from ...parsers.provenance import RecordedOptions, Tool
from ..model.image import DeviceImage, RequestedLevel, Role
from .fixes import Cause, adding, doing
from .options import highest_request

FLAGS_FOR_DEBUG_INFO = doing("compile the source with -g; for OpenCL C, give ocloc -options -g")

NOTES = {
    "request-lost": """IGC 1.0.12504 writes no debug info for a zebin of several kernels: add
        `-fsycl-device-code-split=per_kernel`.""",
}


def request(item: RecordedOptions, arch: str | None) -> RequestedLevel | None:
    """Return the level that the recorded options of ocloc ask for."""
    return highest_request(item, {"-g": Level.FULL, "-gline-tables-only": Level.LINE_TABLES})


def why_lost(image: DeviceImage, lost: Sequence[RequestedLevel], program: Sequence[DeviceImage]) -> Cause | None:
    """Return the cause if a request in `lost` went to ocloc. `program` has the images that ship with this one."""
    if not any(request.tool is Tool.OCLOC for request in lost):
        return None
    beside = (other for other in program if other.role is Role.EMBEDDED and other.members == image.members)
    if any(other.level > Level.NONE and other.kernels.keys() & image.kernels.keys() for other in beside):
        cause = "the embedded IR has debug info; IGC 1.0.12504 is known to write none for a zebin of several kernels"
        return Cause(
            cause, adding("-fsycl-device-code-split=per_kernel").or_else(doing("run ocloc without --format zebin"))
        )
    cause = "the IR that ocloc was given has no debug info, and its -g cannot add any"
    return Cause(cause, adding("-g"))
