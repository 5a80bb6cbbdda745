from collections import Counter
from collections.abc import Iterator

from ..model.report import Severity
from .losses import losses_in
from .rule import Hit, Rule, Subject, Topic
from .uneven import telling_kernels, to_even, usual_level


def check(subject: Subject) -> Iterator[Hit]:
    # An image whose own kernels differ counts with its best, so that one loss is not reported twice.
    levels = [(image, max(g.level for g in kernels)) for image in subject.code if (kernels := telling_kernels(image))]
    counts = Counter(level for _, level in levels)
    if len(counts) < 2:
        return
    losses = losses_in(subject)
    # However many images lost their level, they are not what was meant.
    usual = usual_level(Counter(level for image, level in levels if image.id not in losses) or counts)
    usual_targets = {image.target for image, level in levels if level is usual}
    for image, level in levels:
        if level is usual:
            continue
        if level < usual and image.id in losses:
            given = losses[image.id][1].advice
        elif image.target in usual_targets:
            given = to_even(image, level, usual, "their sources were compiled with other debug options")
        else:
            cause = "this target got other options, such as -Xarch_TARGET -g, or its toolchain lowered them"
            given = to_even(image, level, usual, cause)
        message = f"{{images}} {{is}} at {level}, beside {counts[usual]:,} at {usual}"
        yield Hit(image, message, f"{subject.name_of(image)} has {level}", given, image.kernel_groups)


RULE = Rule(
    "mixed-images",
    Severity.WARNING,
    Topic.LEVEL,
    "The `code` images of one file have different levels.",
    """One source was compiled with other options than the rest, or one target was: by `-Xarch_gfx90a -g`, or
    because a toolchain lowers what another keeps. The finding names the images that differ from the commonest
    level. Images without a kernel, and those of any other role, do not count.""",
    check,
    names_functions=True,
)
