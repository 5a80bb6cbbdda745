"""The floor and the ceiling. Unlike other rules these need the policy, so the judge calls them."""

from ...parsers.model import Embedded, Level
from ..model.image import DeviceImage, Groups, Role, count_by_level
from ..model.report import Severity
from ..wording import byte_size, listed
from . import advice
from .rule import Advice, Hit, Rule, Subject, Topic

_PTX_TRACES = (Embedded.PTX_TEXT, Embedded.REGISTER_MAPS)


def below(image: DeviceImage, groups: Groups, floor: Level, subject: Subject) -> Hit | None:
    low = tuple(group for group in groups if group.level < floor)
    if not low:
        return None
    seen = f"{subject.name_of(image)} has {listed(count_by_level(low))}"
    loss = subject.losses.get(image.id)
    return Hit(
        image, f"{{functions}} {{is}} below {floor}", seen, loss.advice if loss else _why(image, low, floor), low
    )


def _why(image: DeviceImage, low: Groups, floor: Level) -> Advice:
    if all(map(advice.may_have_nothing_to_describe, low)):
        given = advice.to_reach(image, floor, "it was built with line tables only, or it has no variable to describe")
        return given._replace(fix=f"{given.fix}; if the kernel is empty, exempt it in the configuration")
    if advice.compiler_name(image) == "nvcc" and any(group.level > Level.NONE for group in low):
        cause = "-lineinfo gives lines only, and so does -G together with -dopt on"
    elif image.asked and image.asked.level >= floor:
        cause = "the request did not reach the device compiler for this code, or a later option lowered it"
    else:
        cause = "nothing in the binary shows that this level was asked for"
    return advice.to_reach(image, floor, cause)


def above(image: DeviceImage, groups: Groups, ceiling: Level, subject: Subject) -> Hit | None:
    high = tuple(group for group in groups if group.level > ceiling)
    traces = [text for text in image.content.embedded_text if text in _PTX_TRACES and ceiling is Level.NONE]
    if not high and not traces:
        return None
    holds = listed([*count_by_level(high), *traces], most=5)
    seen = f"{subject.name_of(image)} has {holds} ({byte_size(image.content.debug_bytes)})"
    user = tuple(group for group in high or groups if not group.runtime)
    if image.role is Role.VENDOR or (high and not user):
        fix = "link a build of that library without debug info, or exempt it in the configuration"
        given = Advice("a prebuilt library or runtime brought its own debug info", fix)
    else:
        given = Advice("a debug option reached the device compiler", advice.to_stay_within(image, ceiling))
    named = tuple(group for group in user if group.kernel) or user or high
    return Hit(image, f"{{images}} {{is}} above {ceiling}", seen, given, named)


BELOW_REQUIRED = Rule(
    "below-required",
    Severity.ERROR,
    Topic.OTHER,
    "A kernel is below the level that `--require` sets.",
    """The floor applies to every kernel of every `code` image, except kernels that the toolchain supplied. An image
    without a kernel is judged by its highest function. `lines` means `line-directives` here.

    Where another rule knows why the level was lost, this finding repeats its cause and fix. Otherwise it gives the
    flag that asks the detected compiler for the level.""",
)
ABOVE_MAXIMUM = Rule(
    "above-maximum",
    Severity.ERROR,
    Topic.OTHER,
    "An image is above the level that `--max` sets.",
    """The ceiling applies to every image that ships, whatever its role, because each one adds size and shows
    something of the source. `lines` means `line-tables` here.

    `--max none` also fails a cubin that holds PTX text or register maps. `-Xptxas -g` and `-Xptxas -lineinfo` leave
    those behind without giving a single source line.""",
)
