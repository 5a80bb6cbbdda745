"""Finds source files that differ from the ones that were compiled."""

from collections.abc import Iterator

from ...parsers.sentences import FilePath, sentence
from ..model.image_details import SourceState
from ..model.report import Severity
from .program import Program
from .rule import Reading, Rule
from .source_missing import sources_that_are
from .symptom import Capability, Claim, Counted, Fault, Symptom


def check(program: Program) -> Iterator[Symptom]:
    """Yield a symptom for each changed file of each image."""
    for image, source in sources_that_are(SourceState.CHANGED, program):
        yield Symptom(
            image=image,
            fault=Fault.SOURCE_CHANGED,
            claim=Claim(Counted.SOURCE_FILES, "has", "changed since the build"),
            seen=sentence("{}: {}", FilePath(source.found_at or source.path), source.difference),
            source_file=source,
        )


RULE = Rule(
    id="source-changed",
    severity=Severity.WARNING,
    summary="A file that has lines is not the one that was compiled.",
    explanation="""The rule runs under `--sources` or `--fail-on`.
    It goes by the recorded checksum, which DWARF 5 and LLVM IR have.
    Without one it goes by the recorded size, which a cubin has, and without that by a line past the file's end. The
    last two miss an edit that keeps the size or the length.

    A newer time is no change, and neither are other line endings or a byte order mark.""",
    check=check,
    breaks=Capability.PROFILE | Capability.BREAKPOINTS,
    needs=Reading.SOURCES,
)
