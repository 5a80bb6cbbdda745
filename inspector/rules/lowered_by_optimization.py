"""Finds NVPTX code for which the compiler turned `-g` into line directives."""

from collections.abc import Iterator

from ...parsers.model import FunctionGroup, Level
from ...parsers.paths import may_be_same_file
from ...parsers.provenance import Tool
from ...parsers.sentences import sentence
from ..model.fix import Goal
from ..model.image import DeviceImage, RequestedLevel, user_level
from ..model.report import Severity
from ..scan import requested_level
from ..toolchains import toolchain_of
from ._requests import request_seen
from .program import Program
from .rule import Rule
from .symptom import Capability, Claim, Counted, Fault, Symptom


def check(program: Program) -> Iterator[Symptom]:
    """Yield a symptom for each image with kernels that have line directives where more was asked for."""
    for image in program.code_with_lines:
        if not toolchain_of(image).why_lowered():
            continue
        requests = {
            group: request
            for group in image.judged_groups
            if group.level is Level.LINE_DIRECTIVES
            and (request := _asked_of(image, group))
            and request.level > Level.LINE_DIRECTIVES
        }
        if requests:
            request = max(requests.values(), key=lambda found: found.level)
            lacks = "variables" if request.level is Level.FULL else "line tables"
            yield Symptom(
                image=image,
                fault=Fault.LOWERED_BY_OPTIMIZATION,
                claim=Claim(Counted.TARGETS, "has", f"source lines but no {lacks}"),
                seen=sentence("{}, and the device code has only line-directives", request_seen(request)),
                groups=tuple(requests),
                expected=Goal(at_least=request.level),
            )


def _asked_of(image: DeviceImage, group: FunctionGroup) -> RequestedLevel | None:
    """Return what was asked for these functions. In a linked image, only their own translation unit tells that."""
    if own_commands := [item.command for item in image.compiles if not set(item.functions).isdisjoint(group.names)]:
        return requested_level.request_from_commands(own_commands, image.arch, None)
    if len(image.host_units) <= 1:
        return image.asked
    own = [unit for unit in image.host_units if group.source and may_be_same_file(unit.source, group.source)]
    return requested_level.infer_request((), own, image.arch, group.level) if len(own) == 1 else None


def _request_is_unknown(image: DeviceImage, program: Program) -> str | None:
    is_candidate = toolchain_of(image).why_lowered() and user_level(image.content) is Level.LINE_DIRECTIVES
    has_evidence = any(unit.level for unit in image.host_units) or (image.asked and image.asked.tool is Tool.DRIVER)
    return "nothing shows which level was asked for" if is_candidate and not has_evidence else None


RULE = Rule(
    id="lowered-by-optimization",
    severity=Severity.WARNING,
    summary="The compiler lowered `-g` to line directives because the NVPTX code is optimised.",
    explanation="""Profilers still see source lines; a debugger sees no variables. The host and any amdgcn image keep
    the level that was asked for.""",
    check=check,
    breaks=Capability.NOTHING,
    undecided_reason=_request_is_unknown,
    about_level=True,
    explains_loss=True,
)
