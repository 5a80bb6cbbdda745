from collections.abc import Iterator

from ...parsers.errors import ProblemKind
from ...parsers.sentences import join
from ..model.image import DeviceImage
from ..model.report import Severity
from ..toolchains.advice import Advice
from .rule import Hit, Rule, Subject, Topic

_TROUBLES = {
    ProblemKind.DAMAGED: Advice(
        "the file is truncated, damaged or still being written", "rebuild or fetch it again, then audit the new copy"
    ),
    ProblemKind.LIMIT: Advice(
        "it is over a limit that guards against hostile input", "if you trust it, raise that limit"
    ),
    ProblemKind.UNREADABLE: Advice(
        "the system did not let it be read", "remove the obstacle named above, and run again"
    ),
    ProblemKind.INTERNAL: Advice("a fault in debugaudit", "please report it, with the file if you can share it"),
}


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.images:
        if problem := image.damage:
            yield Hit(image, "{parts} could not be read", _where_and_why(image), _TROUBLES[problem.kind])


def _where_and_why(image: DeviceImage) -> str:
    assert image.content.problem
    return join(": ", filter(None, (image.location_in_member, image.content.problem.reason)))


RULE = Rule(
    "damaged-input",
    Severity.ERROR,
    Topic.INPUT,
    "Something in the file cannot be read.",
    """The finding gives the place, the offset and what was expected there, or the limit that was reached and the
    flag that raises it. The part is listed as an `unknown` image, and the rest of the file is still reported.
    The exit status is 3, with or without a policy.""",
    check,
)
