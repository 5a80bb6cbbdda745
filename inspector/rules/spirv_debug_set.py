from collections.abc import Iterator

from ...parsers.model import Level
from ...parsers.provenance import ProgrammingModel
from ...parsers.sentences import sentence
from ..model.image import user_level
from ..model.report import Severity
from ..toolchains import toolchain_of
from ..toolchains.advice import Advice
from ..wording import listed
from .rule import Hit, Rule, Subject, Topic

_PREFERRED_SET = "NonSemantic.Shader.DebugInfo.200"

_READERS = {
    "OpenCL.DebugInfo.100": "Intel's compiler reads this set, old releases too",
    "SPIRV.debug": "Intel's compiler reads this legacy set, and few other tools do",
    "NonSemantic.Shader.DebugInfo.100": "RenderDoc and Nsight Graphics read this set; IGC 1.0.12504 rejects it",
}


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.lined_code:
        sets = image.content.debug_sets
        is_candidate = (
            image.model in (ProgrammingModel.HIP, ProgrammingModel.SYCL) and user_level(image.content) > Level.NONE
        )
        if not is_candidate or not sets or _PREFERRED_SET in sets:
            continue
        readers = _READERS.get(sets[0], "no consumer is known to read this set")
        fix = f"only if your debugger needs .200: {toolchain_of(image).to_get_debug_set_200().text}"
        given = Advice(f"{readers}; gdb-oneapi is reported to work with .200", fix)
        seen = sentence("{} uses {}", subject.name_of(image), listed(sets))
        yield Hit(image, "the SPIR-V debug set is not NonSemantic .200", seen, given)


RULE = Rule(
    "spirv-debug-set",
    Severity.NOTE,
    Topic.OTHER,
    "HIP or SYCL SPIR-V uses a debug set other than `NonSemantic.Shader.DebugInfo.200`.",
    """SPIR-V has several instruction sets for debug info. The set never lowers the level, but each consumer reads
    only some:

    - IGC 1.0.12504 reads `OpenCL.DebugInfo.100` and `SPIRV.debug`, and fails the build on the NonSemantic sets.
    - Current IGC reads through the Khronos translator, which knows all four. gdb-oneapi is reported to work with
      .200.
    - RenderDoc looks for `NonSemantic.Shader.DebugInfo.100` alone.""",
    check,
)
