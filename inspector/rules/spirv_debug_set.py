"""Finds HIP and SYCL SPIR-V with a debug instruction set that not every consumer reads."""

from collections.abc import Iterator

from ...parsers.model import Level
from ...parsers.provenance import ProgrammingModel
from ..model.image import user_level
from ..model.report import Severity
from ..wording import listed
from .program import Program
from .rule import Rule
from .symptom import Capability, Claim, Counted, Fault, Symptom

_PREFERRED_SET = "NonSemantic.Shader.DebugInfo.200"
_CLAIM = Claim(Counted.IMAGES, "has", "a SPIR-V debug set other than NonSemantic .200")


def check(program: Program) -> Iterator[Symptom]:
    """Yield a symptom for each such image that does not use the preferred set."""
    for image in program.code_with_lines:
        sets = image.content.debug_sets
        is_candidate = (
            image.model in (ProgrammingModel.HIP, ProgrammingModel.SYCL) and user_level(image.content) > Level.NONE
        )
        if is_candidate and sets and _PREFERRED_SET not in sets:
            yield Symptom(image, Fault.OTHER_SPIRV_SET, _CLAIM, listed(sets))


RULE = Rule(
    id="spirv-debug-set",
    severity=Severity.NOTE,
    summary="HIP or SYCL SPIR-V uses a debug set other than `NonSemantic.Shader.DebugInfo.200`.",
    explanation="""SPIR-V has several instruction sets for debug info. The set never lowers the level, but each
    consumer reads only some:

    - IGC 1.0.12504 reads `OpenCL.DebugInfo.100` and `SPIRV.debug`, and fails the build on the NonSemantic sets.
    - Current IGC reads through the Khronos translator, which knows all four. gdb-oneapi is reported to work with
      .200.
    - RenderDoc looks for `NonSemantic.Shader.DebugInfo.100` alone.""",
    check=check,
    breaks=Capability.ALL,
)
