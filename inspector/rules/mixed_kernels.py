from collections.abc import Iterator

from ...parsers.model import Format
from ...parsers.sentences import sentence
from ..model.image import count_by_level
from ..model.report import Severity
from ..model.selection import possible_sources
from ..wording import counted
from ._mixed_levels import telling_kernels, to_even, usual_level
from .rule import Hit, Rule, Subject, Topic


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.lined_code:
        kernels = telling_kernels(image)
        if len(kernels) < 2 or len(counts := count_by_level(kernels)) < 2:
            continue
        sources = [(group.level, source) for group in kernels for source in possible_sources(image, group)]
        are_all_known = counts.keys() == {level for level, _ in sources}
        usual = usual_level(counts, sources if are_all_known else (), subject)
        cause = "their sources were compiled with other debug options before the device link"
        if image.format is Format.CUBIN:
            cause += ", or such a source supplied the copy of a template that the link kept"
        for level in counts:
            if level is not usual:
                odd = tuple(group for group in kernels if group.level is level)
                others = f"the same image has {counted(counts[usual], 'kernel')} at {usual}"
                seen = sentence("{} has {}; {}", subject.name_of(image, odd), level, others)
                message = f"{{functions}} {{is}} at {level}, beside others at {usual} in the same image"
                yield Hit(image, message, seen, to_even(image, level, usual, cause), odd)


RULE = Rule(
    "mixed-kernels",
    Severity.WARNING,
    Topic.LEVEL,
    "The kernels of one image have different levels.",
    """A device link (`-rdc`, `-fgpu-rdc`, OpenMP, `spirv-link`) joins several units into one image, and each keeps
    the level that it was compiled with. A debug option at the link is neither needed nor enough. When two units
    instantiate one template, the link keeps one copy, which may be the one without debug info.

    The finding names the kernels that break the policy, or without one, those of the minority of sources. Give every
    unit the same option.""",
    check,
    names_functions=True,
)
