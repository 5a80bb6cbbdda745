from ...parsers.model import Level
from ...parsers.sentences import join, sentence
from ..model.image import DeviceImage, Groups, count_by_level
from ..model.report import Severity
from ..toolchains import toolchain_of
from ..toolchains.advice import Advice, Exempt
from ..wording import listed
from ._lost_levels import losses_in
from ._mixed_levels import may_have_nothing_to_describe
from .rule import Hit, Rule, Subject, Topic


def check(image: DeviceImage, groups: Groups, floor: Level, subject: Subject) -> Hit | None:
    low = tuple(group for group in groups if group.level < floor)
    if not low:
        return None
    levels: dict[str, list[Level]] = {}  # by the sources, which differ in a linked image
    for level in count_by_level(low):
        levels.setdefault(subject.name_of(image, tuple(g for g in low if g.level is level)), []).append(level)
    seen = join("; ", (sentence("{} has {}", name, listed(found)) for name, found in levels.items()))
    loss = losses_in(subject).get(image.id)
    given = loss[1].advice if loss else _why(image, low, floor)
    return Hit(image, f"{{functions}} {{is}} below {floor}", seen, given, low, bound=floor)


def _why(image: DeviceImage, low: Groups, floor: Level) -> Advice:
    toolchain = toolchain_of(image)
    if all(map(may_have_nothing_to_describe, low)):
        given = toolchain.to_reach(floor, "it was built with line tables only, or it has no variable to describe")
        if given.exempt:
            return given
        return given._replace(fix=f"{given.fix}; if the kernel is empty, exempt it", exempt=Exempt.KERNELS)
    return toolchain.to_reach(floor, toolchain.why_below(floor, max(group.level for group in low)))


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
