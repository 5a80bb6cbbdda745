from collections.abc import Iterator

from ...parsers.images.runtime_symbols import is_device_runtime
from ...parsers.model import Level
from ...parsers.sentences import sentence
from ..model.image import user_level
from ..model.report import Severity
from ..toolchains import toolchain_of
from ..wording import counted
from .rule import Hit, Rule, Subject, Topic, Use

_CAUSE = "the runtime is linked in prebuilt, and your -g does not apply to it"


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.lined_code:
        if user_level(image.content) is Level.NONE:
            continue
        supplied = (group for group in image.content.groups if group.runtime)
        runtime = [(name, group.level) for group in supplied for name in group.names if is_device_runtime(name)]
        if not runtime or any(level > Level.NONE for _, level in runtime):
            continue
        seen = sentence("{} has {} without lines", subject.name_of(image), counted(len(runtime), "runtime function"))
        given = toolchain_of(image).to_debug_runtime().because(_CAUSE)
        yield Hit(image, "the device runtime in {targets} has no debug info", seen, given)


RULE = Rule(
    "runtime-without-debug",
    Severity.NOTE,
    Topic.OTHER,
    "The user's code has debug info and the device runtime linked with it has none.",
    """This is how distributions ship the OpenMP device runtime (`__kmpc_*`, `omp_*`, `gomp_*`). The user's own
    kernels can be debugged, but a stack that passes through the runtime, as that of every parallel region does,
    has frames without source. To step into it, rebuild the runtime with `-g`. CUDA's device runtime cannot be
    rebuilt.""",
    check,
    hinders=Use.NOTHING,
)
