from ...parsers.model import Level
from ..model.image import DeviceImage, Groups, count_by_level
from ..model.report import Severity
from ..wording import listed
from . import advice
from .losses import losses_in
from .rule import Advice, Hit, Rule, Subject, Topic


def check(image: DeviceImage, groups: Groups, floor: Level, subject: Subject) -> Hit | None:
    low = tuple(group for group in groups if group.level < floor)
    if not low:
        return None
    seen = f"{subject.name_of(image)} has {listed(count_by_level(low))}"
    loss = losses_in(subject).get(image.id)
    given = loss[1].advice if loss else _why(image, low, floor)
    return Hit(image, f"{{functions}} {{is}} below {floor}", seen, given, low, bound=floor)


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


RULE = Rule(
    "below-required",
    Severity.ERROR,
    Topic.OTHER,
    "A kernel is below the level that `--require` sets.",
    """The floor applies to every kernel of every `code` image, except kernels that the toolchain supplied. An image
    without a kernel is judged by its highest function. `lines` means `line-directives` here.

    Where another rule knows why the level was lost, this finding repeats its cause and fix. Otherwise it gives the
    flag that asks the detected compiler for the level.""",
)
