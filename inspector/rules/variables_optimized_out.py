from collections.abc import Iterator

from ...parsers.model import Level, Variables
from ...parsers.provenance import Model
from ..model.image import DeviceImage, user_level, variables_in
from ..model.report import Severity
from . import advice
from .rule import NEEDS_DEEP, Advice, Hit, Rule, Subject, Topic


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.code:
        total, located, _, _ = variables_in([image]) or Variables()
        if 2 * located >= total:
            continue
        if advice.compiler_name(image) == "clang" and not (
            image.model == Model.OPENMP and advice.clang_major(image) == 15
        ):
            fix: tuple[str, ...] = ("-Xarch_device", "-O0")
        else:
            fix = ("-G",) if advice.compiler_name(image) == "nvcc" else ("-O0",)
        given = Advice("optimisation, -Og included, drops their locations", f"compile with {' '.join(fix)}", fix)
        seen = f"in {subject.name_of(image)}, {located:,} of {total:,} parameters have a location"
        groups = tuple(group for group in image.kernel_groups if group.level is Level.FULL)
        yield Hit(image, "{targets} {has} full debug info, but most parameters are optimised out", seen, given, groups)


def _locations_are_unknown(image: DeviceImage, subject: Subject) -> str | None:
    if user_level(image.content) is not Level.FULL:
        return None
    if not subject.deep:
        return NEEDS_DEEP
    is_counted = any(detail.variables for detail in (image.content.details or {}).values())
    return None if is_counted else "its variables get their locations in a later step"


RULE = Rule(
    "variables-optimized-out",
    Severity.NOTE,
    Topic.OTHER,
    "The level is `full`, but most parameters have no location. Needs `--deep`.",
    """The debugger will know the variables and print `<optimized out>`. Any optimisation does this, `-Og` included.
    With clang, `-Xarch_device -O0` leaves the host optimised. `--deep --functions` shows the counts for each
    function.""",
    check,
    _locations_are_unknown,
)
