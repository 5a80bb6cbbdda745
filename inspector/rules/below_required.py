"""Finds kernels with less debug info than the policy's floor demands."""

from collections.abc import Iterator

from ...parsers.model import Level
from ..model.fix import Goal
from ..model.image import DeviceImage, Groups, count_by_level
from ..model.report import Severity
from .rule import Rule
from .symptom import Capability, Claim, Counted, Fault, Symptom


def check_floor(image: DeviceImage, groups: Groups, floor: Level) -> Iterator[Symptom]:
    """Yield a symptom for each level below `floor` that some of `groups` have."""
    low = [group for group in groups if group.level < floor]
    for level in count_by_level(low):
        yield Symptom(
            image=image,
            fault=Fault.BELOW_FLOOR,
            claim=Claim(Counted.FUNCTIONS, "is", f"below {floor}"),
            seen="no debug info" if level is Level.NONE else f"only {level}",
            groups=tuple(group for group in low if group.level is level),
            expected=Goal(at_least=floor),
        )


RULE = Rule(
    id="below-required",
    severity=Severity.ERROR,
    summary="A kernel is below the level that `--require` sets.",
    explanation="""`--require` judges every kernel of every `code` image, except those that the toolchain supplied. An
    image without a kernel is judged by its highest function. `lines` means `line-directives` here.

    If another rule explains why the level was lost, the report shows both rules with that one cause. Otherwise the fix
    is the flag that asks the detected compiler for the level.""",
    check=None,
    breaks=Capability.NOTHING,
)
