from collections.abc import Iterator

from ...parsers.model import Format, Level
from ..model.image import count_by_level
from ..model.report import Severity
from ..wording import counted, listed
from .rule import Hit, Rule, Subject, Topic
from .uneven import telling_kernels, to_even, usual_level


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.code:
        kernels = telling_kernels(image)
        if len(kernels) < 2 or len(counts := count_by_level(kernels)) < 2:
            continue
        usual = usual_level(counts)
        cause = "their sources were compiled with other debug options before the device link"
        if image.format is Format.CUBIN:
            cause += ", or such a source supplied the copy of a template that the link kept"
        seen = f"{subject.name_of(image)} has {_tally(counts)}"
        for level in counts:
            if level is not usual:
                odd = tuple(group for group in kernels if group.level is level)
                message = f"{{functions}} {{is}} at {level}, beside others at {usual} in the same image"
                yield Hit(image, message, seen, to_even(image, level, usual, cause), odd)


def _tally(counts: dict[Level, int]) -> str:
    return listed((f"{counted(count, 'kernel')} at {level}" for level, count in counts.items()), most=4)


RULE = Rule(
    "mixed-kernels",
    Severity.WARNING,
    Topic.LEVEL,
    "The kernels of one image have different levels.",
    """A device link (`-rdc`, `-fgpu-rdc`, OpenMP, `spirv-link`) joins several units into one image, and each keeps
    the level that it was compiled with. A debug option at the link is neither needed nor enough. When two units
    instantiate one template, the link keeps one copy, which may be the one without debug info.

    The finding names the kernels that differ from the commonest level. Give every unit the same option.""",
    check,
    names_functions=True,
)
