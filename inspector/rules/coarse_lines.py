from collections.abc import Container, Iterator

from ...parsers.model import Level
from ...parsers.paths import base_name
from ...parsers.sentences import FilePath, sentence
from ..model.fix import Goal
from ..model.image import DeviceImage, Groups
from ..model.report import Severity
from .program import Program
from .rule import Rule
from .symptom import Capability, Claim, Counted, Fault, Symptom

_CLAIM = Claim(Counted.FUNCTIONS, "has", "one line for all the code")


def check(program: Program) -> Iterator[Symptom]:
    for image in program.code:
        if image.details.lto_only_lines:
            yield from _from_sources_without_lines(image)
        if image.details.by_function:
            yield from _on_one_line(image)


def _from_sources_without_lines(image: DeviceImage) -> Iterator[Symptom]:
    by_source: dict[str, set[str]] = {}
    for function, source in image.details.lto_only_lines:
        by_source.setdefault(base_name(source), set()).add(function)
    for source, names in by_source.items():
        yield Symptom(
            image=image,
            fault=Fault.LTO_INPUT_WITHOUT_LINES,
            claim=_CLAIM,
            seen=sentence("the linked image has lines, and its link input from {} has none", FilePath(source)),
            groups=_named(image, names),
            expected=Goal(at_least=Level.LINE_DIRECTIVES),
            example=sentence(", as {} was compiled without lines", FilePath(source)),
        )


def _on_one_line(image: DeviceImage) -> Iterator[Symptom]:
    short = {name for name, detail in (image.details.by_function or {}).items() if detail.distinct_lines == 1}
    if groups := _named(image, short - {found.function for found in image.details.lto_only_lines}):
        yield Symptom(
            image=image,
            fault=Fault.ONE_LINE,
            claim=_CLAIM,
            seen="every instruction has the same line",
            groups=groups,
            severity=Severity.NOTE,
            breaks=Capability.NOTHING,
        )


def _named(image: DeviceImage, names: Container[str]) -> Groups:
    picked = (group._replace(names=tuple(name for name in group.names if name in names)) for group in image.user_groups)
    return tuple(group for group in picked if group.names)


RULE = Rule(
    id="coarse-lines",
    severity=Severity.WARNING,
    summary="All the code of a function maps to one source line.",
    explanation="""A profile then shows one line for the whole function, and no breakpoint lands inside it.

    It is a warning where an input of the device link shows that the function's source was compiled without lines.
    Link-time optimisation gives such a function its opening line as soon as any other source has lines, so that
    `--require lines` passes. Compile that source with lines too.

    Without that evidence it is a note, and only under `--deep`: a function that is written on one line looks the same.
    `--deep --functions` shows each function's number of distinct lines.""",
    check=check,
    breaks=Capability.ALL,
    names_functions=True,
)
