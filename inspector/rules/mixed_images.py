from collections import Counter
from collections.abc import Iterator

from ...parsers.model import Format
from ...parsers.sentences import sentence
from ..model.report import Severity
from ..toolchains.advice import Advice
from ._lost_levels import losses_in
from ._mixed_levels import telling_kernels, to_even, usual_level
from .rule import Hit, Rule, Subject, Topic


def check(subject: Subject) -> Iterator[Hit]:
    if not subject.lined_code:
        return
    # An image whose own kernels differ counts with its best, so that one loss is not reported twice.
    compared = (image for image in subject.code if image.format is not Format.TILE_IR)
    levels = [(image, max(g.level for g in kernels)) for image in compared if (kernels := telling_kernels(image))]
    counts = Counter(level for _, level in levels)
    if len(counts) < 2:
        return
    losses = losses_in(subject)
    usual = usual_level(counts, ((level, image.content.sources or image.id) for image, level in levels), subject)
    usual_loss = next((losses[image.id] for image, level in levels if level is usual and image.id in losses), None)
    usual_targets = {image.target for image, level in levels if level is usual}
    for image, level in levels:
        if level is usual:
            continue
        if level < usual and image.id in losses:
            given = losses[image.id][1].advice
        elif level > usual and usual_loss and subject.allows(level):
            # However many images lost their level, they are not what was meant.
            lost = usual_loss[1].advice
            given = Advice(f"the others lost their level: {lost.cause}", f"for the others, {lost.fix}", raises_to=level)
        elif image.target in usual_targets:
            given = to_even(image, level, usual, "their sources were compiled with other debug options")
        else:
            cause = "this target got other options, such as -Xarch_TARGET -g, or its toolchain lowered them"
            given = to_even(image, level, usual, cause)
        best = tuple(group for group in image.kernel_groups if group.level is level)
        message = f"{{images}} {{is}} at {level}, beside {counts[usual]:,} at {usual}"
        yield Hit(
            image, message, sentence("{} has {}", subject.name_of(image, best), level), given, image.kernel_groups
        )


RULE = Rule(
    "mixed-images",
    Severity.WARNING,
    Topic.LEVEL,
    "The `code` images of one file have different levels.",
    """One source was compiled with other options than the rest, or one target was: by `-Xarch_gfx90a -g`, or
    because a toolchain lowers what another keeps. The finding names the images that break the policy, or without
    one, the minority. Images without a kernel, and those of any other role, do not count. Nor does Tile IR,
    which has lines whatever was asked.""",
    check,
    names_functions=True,
)
