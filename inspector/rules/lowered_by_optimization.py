from collections.abc import Iterator

from ...parsers.model import FunctionGroup, Level
from ...parsers.paths import may_be_same_file
from ...parsers.provenance import Tool
from ...parsers.sentences import sentence
from ..model.image import DeviceImage, RequestedLevel, user_level
from ..model.report import Severity
from ..scan import requested_level
from ..toolchains import toolchain_of
from ._requests import request_seen
from .rule import Hit, Rule, Subject, Topic


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.lined_code:
        toolchain = toolchain_of(image)
        if not (cause := toolchain.why_lowered()):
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
            seen = sentence("{}; the {} has line directives only", request_seen(image, request), image.format)
            given = toolchain.to_reach(request.level, cause)
            yield Hit(image, f"{{targets}} {{has}} source lines but no {lacks}", seen, given, tuple(requests))


def _asked_of(image: DeviceImage, group: FunctionGroup) -> RequestedLevel | None:
    """In an image linked from several units, only the function's own unit speaks for it."""
    if own_commands := [item.command for item in image.compiles if not set(item.functions).isdisjoint(group.names)]:
        return requested_level.request_from_commands(own_commands, image.arch, None)
    if len(image.host_units) <= 1:
        return image.asked
    own = [unit for unit in image.host_units if group.source and may_be_same_file(unit.source, group.source)]
    return requested_level.infer_request((), own, image.arch, group.level) if len(own) == 1 else None


def _request_is_unknown(image: DeviceImage, subject: Subject) -> str | None:
    is_candidate = toolchain_of(image).why_lowered() and user_level(image.content) is Level.LINE_DIRECTIVES
    has_evidence = any(unit.level for unit in image.host_units) or (image.asked and image.asked.tool is Tool.DRIVER)
    return "nothing shows which level was asked for" if is_candidate and not has_evidence else None


RULE = Rule(
    "lowered-by-optimization",
    Severity.WARNING,
    Topic.LOSS,
    "The compiler lowered `-g` to line directives because the NVPTX code is optimised.",
    """Profilers still see source lines; a debugger sees no variables. The host and any amdgcn image keep the level that
    was asked for.""",
    check,
    _request_is_unknown,
)
