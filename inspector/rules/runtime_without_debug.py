"""Finds a device runtime without debug info beside user code that has some."""

from collections.abc import Iterator

from ...parsers.images.runtime_symbols import is_device_runtime
from ...parsers.model import Level
from ..model.image import user_level
from ..model.report import Prominence, Severity
from ..wording import counted
from .program import Program
from .rule import Rule
from .symptom import Capability, Claim, Counted, Fault, Symptom

_CLAIM = Claim(Counted.TARGETS, "has", "a device runtime without debug info")


def check(program: Program) -> Iterator[Symptom]:
    """Yield a symptom for each image in which no function of the runtime has a line."""
    for image in program.code_with_lines:
        if user_level(image.content) is Level.NONE:
            continue
        supplied = (group for group in image.content.groups if group.runtime)
        runtime = [group.level for group in supplied for name in group.names if is_device_runtime(name)]
        if runtime and max(runtime) is Level.NONE:
            seen = f"{counted(len(runtime), 'runtime function')} without lines"
            yield Symptom(image, Fault.RUNTIME_WITHOUT_LINES, _CLAIM, seen)


RULE = Rule(
    id="runtime-without-debug",
    severity=Severity.NOTE,
    summary="The user's code has debug info and the device runtime linked with it has none.",
    explanation="""This is how distributions ship the OpenMP device runtime (`__kmpc_*`, `omp_*`, `gomp_*`). The user's
    own kernels can be debugged, but a stack that passes through the runtime, as that of every parallel region does,
    has frames without source. To step into it, rebuild the runtime with `-g`. CUDA's device runtime cannot be
    rebuilt.""",
    check=check,
    breaks=Capability.NOTHING,
    prominence=Prominence.ONE_LINE,
)
