"""Recognises the SYCL and OpenMP images of Intel's icpx, and gives advice in its flags."""

from collections.abc import Sequence

from ...parsers.model import Level
from ...parsers.provenance import ProgrammingModel, RecordedOptions, Tool
from ..model.fix import Fix
from ..model.image import DeviceImage, RequestedLevel
from .driver import Driver
from .fixes import Cause, adding
from .llvm_spirv import SET_200_FLAG
from .options import highest_request

NOTES = {
    "request-lost": """icpx ignores `-gline-tables-only` for the device, and its `-g` at the link alone adds nothing:
        compile with `-g`.""",
    "spirv-debug-set": """With icpx, choose the set by passing llvm-spirv's `--spirv-debug-info-version` after
        `-Xspirv-translator`.""",
}


def request(item: RecordedOptions, arch: str | None) -> RequestedLevel | None:
    """Return the level that the options kept for SYCL's run-time compiler ask for."""
    return highest_request(item, {"-g": Level.FULL})


class Icpx(Driver):
    """Intel's oneAPI DPC++/C++ compiler."""

    name = "icpx"
    producer = r"Intel\(R\) oneAPI DPC\+\+/C\+\+ Compiler (\d[\d.]*)"

    def flags_to_cap(self, ceiling: Level) -> Fix:
        return self.removal_of("-g")

    def why_lost(self, lost: Sequence[RequestedLevel], program: Sequence[DeviceImage]) -> Cause:
        if not any(request.tool is Tool.SYCL_JIT for request in lost):
            return super().why_lost(lost, program)
        text = "this source was compiled without -g, or with -gline-tables-only, which icpx ignores for the device"
        return Cause(text, adding("-g").or_else(adding("-Xarch_device -g")))

    def flags_for_debug_set_200(self) -> Fix:
        if self.image.model is not ProgrammingModel.SYCL:
            return super().flags_for_debug_set_200()
        return adding(f"-Xspirv-translator {SET_200_FLAG}")


TOOLCHAIN = Icpx
