"""Finds functions that carry the debug info of a copy which the device link discarded."""

from collections.abc import Iterator

from ...parsers.model import StaleDebugData
from ..model.image import DeviceImage
from ..model.report import Severity
from .program import Program
from .rule import Rule
from .symptom import Capability, Claim, Counted, Fault, Symptom

_CLAIMS_AND_EVIDENCE = {
    StaleDebugData.MISLEADING: (
        "the debug info of a copy that the device link discarded",
        "the lines of another copy are tied to the code, so a debugger shows wrong lines and values",
    ),
    StaleDebugData.UNDECIDED: (
        "an undecided level: nothing shows which copy the device link kept",
        "copies of one size and different levels are tied to the code; the highest level is shown",
    ),
    StaleDebugData.SPARE: (
        "the lines of a discarded copy beside the right ones",
        "the lines of another copy are tied to the code as well, so a tool may pick the wrong ones",
    ),
}


def check(program: Program) -> Iterator[Symptom]:
    """Yield a symptom for each way in which stale debug info affects an image's functions."""
    for image in program.code:
        if not (stale := [group for group in image.user_groups if group.stale]):
            continue
        for kind, (claim, seen) in _CLAIMS_AND_EVIDENCE.items():
            if groups := tuple(group for group in stale if group.stale is kind):
                yield Symptom(
                    image=image,
                    fault=Fault.STALE_COPY,
                    claim=Claim(Counted.FUNCTIONS, "has", claim),
                    seen=seen,
                    groups=groups,
                    severity=None if kind is StaleDebugData.MISLEADING else Severity.NOTE,
                )


def _copy_is_unknown(image: DeviceImage, program: Program) -> str | None:
    is_open = any(group.stale is StaleDebugData.UNDECIDED for group in image.user_groups)
    return "nothing shows which copy of a template the device link kept" if is_open else None


RULE = Rule(
    id="stale-debug-info",
    severity=Severity.WARNING,
    summary="A function's code is from one copy of a template, and its debug info from another.",
    explanation="""When several sources instantiate one template or inline function, NVIDIA's device link keeps the code
    of one copy. It can leave the lines and variables of another copy tied to that code. A debugger then shows wrong
    lines, reads the wrong registers, and can set a breakpoint past the function's end.

    The function gets the level of the copy whose code was kept, which may be `none`. Compile every source that
    instantiates it with the same debug option.

    Two milder cases are only notes. In the first, the function's own debug info is there too, at a level that is no
    lower. In the second, two copies have the same size, and a link from before CUDA 12.9 does not show which one it
    kept. The function then gets the higher of their levels, and `--require` is undecided.""",
    check=check,
    breaks=Capability.ALL,
    undecided_reason=_copy_is_unknown,
    names_functions=True,
)
