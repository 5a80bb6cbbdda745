"""Finds source files that are not at their recorded paths."""

from collections.abc import Iterator

from ...parsers.sentences import FilePath, sentence
from ..model.image import DeviceImage
from ..model.image_details import SourceCheck, SourceState
from ..model.report import Severity
from .program import Program
from .rule import Reading, Rule
from .symptom import Capability, Claim, Counted, Fault, Symptom


def check(program: Program) -> Iterator[Symptom]:
    """Yield a symptom for each missing file of each image."""
    for image, source in sources_that_are(SourceState.MISSING, program):
        yield Symptom(
            image=image,
            fault=Fault.SOURCE_MISSING,
            claim=Claim(Counted.SOURCE_FILES, "is", "missing"),
            seen=_seen(source),
            source_file=source,
        )


def _seen(source: SourceCheck) -> str:
    if source.difference:
        return sentence("{}: {}, which does not exist", FilePath(source.path), source.difference)
    return sentence("{} is not here", FilePath(source.path))


def sources_that_are(state: SourceState, program: Program) -> Iterator[tuple[DeviceImage, SourceCheck]]:
    """Yield each of the user's source files that is in this state, with the image whose lines name it."""
    for image in program.code:
        sources = image.details.sources or ()
        yield from ((image, source) for source in sources if source.state is state and not source.is_toolchain_file)


RULE = Rule(
    id="source-missing",
    severity=Severity.WARNING,
    summary="A file that has lines is not at its recorded path.",
    explanation="""A debugger then stops at the line and shows no text. The rule runs if you pass `--sources` or name it
    in `--fail-on`. If the file lies under the working folder, or in or above the binary's, the finding gives the exact
    `set substitute-path` line for gdb, cuda-gdb and rocgdb. `--source-map OLD=NEW` applies the same rule to the audit.

    The rule ignores a toolchain's own headers, and files whose text is embedded in the shader.""",
    check=check,
    breaks=Capability.NOTHING,
    needs=Reading.SOURCES,
)
