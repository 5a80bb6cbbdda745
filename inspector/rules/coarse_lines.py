from collections.abc import Container, Iterator

from ...parsers.model import Level
from ...parsers.paths import base_name
from ...parsers.sentences import FilePath, sentence
from ..model.image import DeviceImage, Groups
from ..model.report import Severity
from ..toolchains import toolchain_of
from ..toolchains.advice import Advice
from .rule import Hit, Rule, Subject, Topic, Use

_BRIEF = Advice(
    "the source is that short, or the front end gave every instruction the same line",
    "none if the source is that short; otherwise the front end must give each statement its own line",
)


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.code:
        if image.details.lto_only_lines:
            yield from _from_unlined_sources(image)
        if image.details.by_function:
            yield from _on_one_line(image, subject)


def _from_unlined_sources(image: DeviceImage) -> Iterator[Hit]:
    by_source: dict[str, set[str]] = {}
    for function, source in image.details.lto_only_lines:
        by_source.setdefault(base_name(source), set()).add(function)
    cause = "once any source has lines, link-time optimisation gives each function of the others its opening line"
    given = toolchain_of(image).to_reach(Level.LINE_DIRECTIVES, cause)
    message = "{functions} {has} one line for all the code, as {example} was compiled without lines"
    for source, names in by_source.items():
        seen = sentence(
            "the {} {} has lines, and its link input from {} has none", image.target, image.format, FilePath(source)
        )
        own = given._replace(fix=sentence("for {} too: {}", FilePath(source), given.fix))
        yield Hit(image, message, seen, own, _named(image, names), example=FilePath(source))


def _on_one_line(image: DeviceImage, subject: Subject) -> Iterator[Hit]:
    brief = {name for name, detail in (image.details.by_function or {}).items() if detail.distinct_lines == 1}
    if groups := _named(image, brief - {found.function for found in image.details.lto_only_lines}):
        message, seen = "{functions} {has} one line for all the code", sentence("in {}", subject.name_of(image, groups))
        yield Hit(image, message, seen, _BRIEF, groups, Severity.NOTE, hinders=Use.NOTHING)


def _named(image: DeviceImage, names: Container[str]) -> Groups:
    picked = (group._replace(names=tuple(name for name in group.names if name in names)) for group in image.user_groups)
    return tuple(group for group in picked if group.names)


RULE = Rule(
    "coarse-lines",
    Severity.WARNING,
    Topic.OTHER,
    "All the code of a function maps to one source line.",
    """A profile then shows one line for the whole function, and no breakpoint lands inside it.

    It is a warning where an input of the device link shows that the function's source was compiled without lines.
    Link-time optimisation gives such a function its opening line as soon as any other source has lines, so that
    `--require lines` passes. Compile that source with lines too.

    Without that evidence it is a note, and only under `--deep`: a function that is written on one line looks the same.
    `--deep --functions` shows each function's number of distinct lines.""",
    check,
    names_functions=True,
)
