from collections.abc import Iterator

from ...parsers.paths import normalized
from ...parsers.sentences import FilePath, sentence
from ..model.image_details import SourceState
from ..model.report import Severity
from ..toolchains.advice import Advice
from .rule import Hit, Rule, Subject, Topic, Use
from .source_missing import needs_sources, sources_that_are

_ADVICE = Advice(
    "it was edited since, or is of another revision, so a debugger may show and stop at the wrong lines",
    "build again, or check out the revision that was built",
)


def check(subject: Subject) -> Iterator[Hit]:
    for image, source in sources_that_are(SourceState.CHANGED, subject):
        seen = sentence("{}: {}", FilePath(source.found_at or source.path), source.difference)
        yield Hit(image, "{sources} {has} changed since the build", seen, _ADVICE, source=normalized(source.path))


RULE = Rule(
    "source-changed",
    Severity.WARNING,
    Topic.OTHER,
    "A file that has lines is not the one that was compiled.",
    """The rule needs `--sources`. It goes by the recorded checksum, which DWARF 5 and LLVM IR have. Without one it goes
    by the recorded size, which a cubin has, and without that by a line past the file's end. The last two miss an edit
    that keeps the size or the length.

    A newer time is no change, and neither are other line endings or a byte order mark.""",
    check,
    needs_sources,
    hinders=Use.PROFILE | Use.BREAKPOINTS,
)
