from collections.abc import Iterator

from ...parsers.model import Level, VariableCounts
from ...parsers.sentences import sentence
from ..model.image import DeviceImage, user_level, variables_in
from ..model.report import Severity
from ..toolchains import toolchain_of
from .rule import NEEDS_DEEP, Hit, Rule, Subject, Topic, Use


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.lined_code:
        total, located, _, _ = variables_in([image]) or VariableCounts()
        if 2 * located >= total:
            continue
        given = toolchain_of(image).to_keep_variables().because("optimisation, -Og included, drops their locations")
        given = given._replace(raises_to=Level.FULL)
        seen = sentence("in {}, {:,} of {:,} parameters have a location", subject.name_of(image), located, total)
        groups = tuple(group for group in image.kernel_groups if group.level is Level.FULL)
        yield Hit(image, "{targets} {has} full debug info, but most parameters are optimised out", seen, given, groups)


def _locations_are_unknown(image: DeviceImage, subject: Subject) -> str | None:
    if user_level(image.content) is not Level.FULL:
        return None
    if not subject.deep:
        return NEEDS_DEEP
    is_counted = any(detail.variables for detail in (image.details.by_function or {}).values())
    return None if is_counted else "its variables get their locations in a later step"


RULE = Rule(
    "variables-optimized-out",
    Severity.NOTE,
    Topic.OTHER,
    "The level is `full`, but most parameters have no location. Needs `--deep`.",
    """The debugger will know the variables and print `<optimized out>`. Any optimisation does this, `-Og` included.
    `--deep --functions` shows the counts for each function, and `--deep --kernel NAME` names the variables that are
    gone. An undefined value, an empty expression and an empty list are no location.""",
    check,
    _locations_are_unknown,
    hinders=Use.NOTHING,
)
