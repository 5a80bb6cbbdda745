"""The rule `mixed-images`. The module `odd_files` has its comparison of whole files."""

from collections import Counter
from collections.abc import Iterator

from ...parsers.model import Format
from ..model.level_words import LEVEL_IN_WORDS
from ..model.report import Severity
from ..wording import counted
from ._mixed_levels import comparable_kernels, goal_to_match, usual_level
from .program import Program
from .rule import Rule
from .symptom import Capability, Claim, Counted, Fault, Symptom


def check(program: Program) -> Iterator[Symptom]:
    """Yield a symptom for each image whose level differs from the usual one in its file."""
    if not program.code_with_lines:
        return
    # An image whose own kernels differ counts with its best, so that one loss is not reported twice.
    compared = (image for image in program.code if image.format is not Format.TILE_IR)
    levels = [(image, max(g.level for g in kernels)) for image in compared if (kernels := comparable_kernels(image))]
    counts = Counter(level for _, level in levels)
    if len(counts) < 2:
        return
    usual = usual_level(counts, ((level, image.content.sources or image.id) for image, level in levels), program.goal)
    usual_images = [image for image, level in levels if level is usual]
    usual_targets = {image.target for image in usual_images}
    # If the usual images lost their level, the diagnosis should find that out from the peer.
    peer = next((image for image in usual_images if image.asked and image.asked.level > usual), usual_images[0])
    for image, level in levels:
        if level is not usual:
            is_odd_source = image.target in usual_targets
            subject, rest = (
                (Counted.FUNCTIONS, "rest of the file") if is_odd_source else (Counted.TARGETS, "other architectures")
            )
            yield Symptom(
                image=image,
                fault=Fault.ODD_SOURCE if is_odd_source else Fault.ODD_TARGET,
                claim=Claim(subject, "has", f"{LEVEL_IN_WORDS[level]}, unlike the {rest}"),
                seen=f"{level}, against {usual} in {counted(counts[usual], 'other image')}",
                groups=image.kernel_groups,
                expected=goal_to_match(level, usual),
                peer=peer,
            )


RULE = Rule(
    id="mixed-images",
    severity=Severity.WARNING,
    summary="The `code` images of one file, or the files of one build, have different levels.",
    explanation="""One source or one target was compiled with different options from the rest. A target can differ
    because of an option such as `-Xarch_gfx90a -g`, or because its toolchain lowers the level. The finding names the
    images that break the policy or, without a policy, those in the minority. Images without a kernel, and those of any
    other role, do not count. Nor does Tile IR, which has lines whatever was asked.

    In a folder or a package, the rule also names a file whose kernels stand out. At least two files must agree for each
    one that differs, and all must be from one version of one compiler. Objects count as the program that they were
    linked into, and another build of the same kernels does not count. A file with less debug info is a warning if it
    lies among files that were built from one source tree, and a note if it lies in a folder beside theirs and has their
    targets. A file with more is a note, if all lie in one folder and have the same targets.""",
    check=check,
    breaks=Capability.NOTHING,
    about_level=True,
    names_functions=True,
)
