"""Finds functions whose line table has a single line."""

from collections.abc import Iterator

from ...parsers.model import Format, Level
from ...parsers.paths import base_name
from ...parsers.sentences import FilePath, sentence
from ..model.fix import Goal
from ..model.image import DeviceImage, named_in
from ..model.report import Severity
from ..wording import percent
from .program import Program
from .rule import Reading, Rule
from .symptom import Capability, Claim, Counted, Fault, Symptom

_CLAIM = Claim(Counted.FUNCTIONS, "has", "one line for all the code")
_SLIVER = 0.25  # This is the largest share of a kernel's code that counts as a sliver.
# In other IR, the instructions that store the parameters have no line, and outnumber those of a short kernel.
_FORMATS_WITH_LINES_THROUGHOUT = (Format.CUBIN, Format.PTX, Format.AMDGCN, Format.ZEBIN, Format.CPU_ELF)


def check(program: Program) -> Iterator[Symptom]:
    """Yield a symptom for each image with such functions, once for each way in which they came about."""
    for image in program.code:
        if image.details.lto_only_lines:
            yield from _from_sources_without_lines(image)
        if image.details.statistics:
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
            groups=named_in(image.user_groups, names),
            expected=Goal(at_least=Level.LINE_DIRECTIVES),
            example=sentence(", as {} was compiled without lines", FilePath(source)),
        )


def _on_one_line(image: DeviceImage) -> Iterator[Symptom]:
    statistics = image.details.statistics or {}
    explained = {found.function for found in image.details.lto_only_lines}
    short = {name for name, detail in statistics.items() if detail.distinct_lines == 1} - explained
    candidates = short & image.kernels.keys() if image.format in _FORMATS_WITH_LINES_THROUGHOUT else set()
    if slivers := {name for name in candidates if statistics[name].line_coverage <= _SLIVER}:
        coverage = max(statistics[name].line_coverage for name in slivers)
        yield Symptom(
            image=image,
            fault=Fault.LINE_ON_A_SLIVER,
            claim=Claim(Counted.FUNCTIONS, "has", "one source line, and none for most of the code"),
            seen=f"the only line covers {percent(coverage)} of the code{' or less' if len(slivers) > 1 else ''}",
            groups=named_in(image.kernel_groups, slivers),
        )
    if image.details.is_deep and (groups := named_in(image.user_groups, short - slivers)):
        yield Symptom(
            image=image,
            fault=Fault.ONE_LINE,
            claim=_CLAIM,
            seen="every instruction has the same line",
            groups=groups,
            severity=Severity.NOTE,
            breaks=Capability.NOTHING,
        )


RULE = Rule(
    id="coarse-lines",
    severity=Severity.WARNING,
    summary="A function has only one source line.",
    explanation="""A profile then shows one line for the whole function, and no breakpoint lands inside it.

    It is a warning where an input of the device link shows that the function's source was compiled without lines.
    Link-time optimisation gives such a function its opening line as soon as any other source has lines, so that
    `--require lines` passes. Compile that source with lines too.

    It is also a warning where a kernel's only line covers at most a quarter of its machine code or PTX, such as its
    final trap.

    Otherwise it is a note that appears only under `--deep`, because a function that is written on one line looks the
    same. `--deep --functions` shows each function's number of distinct lines.""",
    check=check,
    breaks=Capability.ALL,
    needs=Reading.DEEP,
    names_functions=True,
)
