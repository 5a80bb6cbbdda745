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
    explanation="""The rule runs if you pass `--sources` or name it in `--fail-on`. It compares the file with the
    checksum that DWARF 5 and LLVM IR record, or else with the size that a cubin records. If there is neither, it looks
    for lines past the end of the file. Without a checksum it can therefore miss an edit.

    A newer modification time, different line endings and a byte order mark do not count as changes.""",
    check=check,
    breaks=Capability.PROFILE | Capability.BREAKPOINTS,
    needs=Reading.SOURCES,
)
