"""Finds images with more debug info than the policy's ceiling allows."""

from ...parsers.model import EmbeddedText, Level, StaleDebugData
from ...parsers.sentences import sentence
from ..model.fix import Goal
from ..model.image import DeviceImage, Groups, count_by_level
from ..model.report import Severity
from ..wording import listed
from .absolute_paths import telling_example
from .rule import Rule
from .symptom import Capability, Claim, Counted, Fault, Symptom


def check_ceiling(image: DeviceImage, groups: Groups, ceiling: Level) -> Symptom | None:
    """Return the symptom if `groups`, or anything else in the image, is above `ceiling`."""
    high = tuple(group for group in groups if group.level > ceiling)
    traces = _traces(image) if ceiling is Level.NONE else []
    if ceiling < Level.FULL and _has_discarded_variables(image, groups):
        traces.append("the variables of a discarded copy")
    if (unused := image.content.unused_level) > ceiling:
        traces.insert(0, "DWARF with variables or types" if unused is Level.FULL else "DWARF compile units")
    if not high and not traces:
        return None
    # Text that comes with a level goes away with it, and the rule embedded-source reports it.
    holds = listed(count_by_level(high) or traces, most=5)
    user = tuple(group for group in high or groups if not group.runtime)
    return Symptom(
        image=image,
        fault=Fault.ABOVE_CEILING,
        claim=Claim(Counted.IMAGES, "is", f"above {ceiling}"),
        seen=holds,
        groups=tuple(group for group in user if group.kernel) or user or high,
        expected=Goal(at_most=ceiling),
    )


def level_of_traces(image: DeviceImage) -> Level:
    """Return the level of the debug info in the image that belongs to no function."""
    return Level.FULL if _has_discarded_variables(image, image.content.groups) else image.content.unused_level


def _has_discarded_variables(image: DeviceImage, groups: Groups) -> bool:
    """Return whether the image ships the variables of a template's discarded copy, which give no function a level."""
    is_stale = any(group.stale is StaleDebugData.MISLEADING for group in groups)
    return is_stale and EmbeddedText.REGISTER_MAPS in image.content.embedded_text


def _traces(image: DeviceImage) -> list[str]:
    """Return what debug info has left in the image besides the levels of its functions."""
    content = image.content
    traces: list[str] = [*content.embedded_text]
    if image.level is Level.NONE and content.absolute_paths:
        traces.append(sentence("build paths (such as {})", telling_example(content.absolute_paths)))
    if image.level is Level.NONE and content.has_debug_unit:
        traces.append("debug metadata")
    return traces


RULE = Rule(
    id="above-maximum",
    severity=Severity.ERROR,
    summary="An image is above the level that `--max` sets.",
    explanation="""`--max` judges every image that ships, whatever its role, because each one adds size and shows
    something of the source. `lines` means `line-tables` here.

    `--max none` also fails an image that has no lines and still holds source text, build paths, debug metadata, PTX
    text or register maps. A device `.dwo` or `.dwp`, DWARF that has lost its line table, and a unit that has variables
    and no function are judged by what they describe.""",
    check=None,
    breaks=Capability.NOTHING,
)
