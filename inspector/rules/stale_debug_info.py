from collections.abc import Iterator

from ...parsers.model import EmbeddedText, Level, StaleDebugData
from ...parsers.sentences import sentence
from ..model.image import DeviceImage
from ..model.report import Severity
from ._mixed_levels import to_match
from .rule import Hit, Rule, Subject, Topic

_CAUSE = "several sources instantiate it with different debug options, and the device link kept one copy's code"
_WORDS = {
    StaleDebugData.MISLEADING: (
        "{functions} {has} the debug info of a copy that the device link discarded",
        "the lines of another copy are tied to the code, so a debugger shows wrong lines and values",
    ),
    StaleDebugData.UNDECIDED: (
        "the level of {functions} is undecided: nothing shows which copy the device link kept",
        "copies of one size and different levels are tied to the code; the highest level is shown",
    ),
    StaleDebugData.SPARE: (
        "{functions} {has} the lines of a discarded copy beside the right ones",
        "the lines of another copy are tied to the code as well, so a tool may pick the wrong ones",
    ),
}


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.code:
        if not (stale := [group for group in image.user_groups if group.stale]):
            continue
        had_variables = EmbeddedText.REGISTER_MAPS in image.content.embedded_text
        given = to_match(image, Level.FULL if had_variables else Level.LINE_DIRECTIVES, _CAUSE, subject)
        for kind, (message, words) in _WORDS.items():
            if groups := tuple(group for group in stale if group.stale is kind):
                seen = sentence("in {}, {}", subject.name_of(image), words)
                severity = None if kind is StaleDebugData.MISLEADING else Severity.NOTE
                yield Hit(image, message, seen, given, groups, severity)


def _copy_is_unknown(image: DeviceImage, subject: Subject) -> str | None:
    is_open = any(group.stale is StaleDebugData.UNDECIDED for group in image.user_groups)
    return "nothing shows which copy of a template the device link kept" if is_open else None


RULE = Rule(
    "stale-debug-info",
    Severity.WARNING,
    Topic.OTHER,
    "A function's code is from one copy of a template, and its debug info from another.",
    """When several sources instantiate one template or inline function, NVIDIA's device link keeps the code of one
    copy. It can leave the lines and variables of another copy tied to that code. A debugger then shows wrong lines,
    reads the wrong registers, and can set a breakpoint past the function's end.

    The function gets the level of what really describes its code, which may be `none`. Compile every source that
    instantiates it with the same debug option.

    Two milder cases are notes. The function's own lines may be there too, and as full. Or two copies have one size,
    and a link from before CUDA 12.9 does not show which it kept: the level is then that of the fuller copy, and
    `--require` is undecided.""",
    check,
    _copy_is_unknown,
    names_functions=True,
)
