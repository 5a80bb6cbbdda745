import time
from collections.abc import Iterator
from functools import lru_cache

from ...parsers.sentences import FilePath, sentence
from ..model.image import Role
from ..model.report import Severity
from ..toolchains.advice import Advice
from ..wording import listed
from .rule import Hit, Rule, Subject, Topic

_ADVICE = Advice(
    "the assembler notes when each file with lines was last written, so two checkouts give different bytes",
    "before a clean build, run touch -d @0 on these files; any other fixed time makes the build reproducible too",
)
_LAST_SECOND = 2**33  # beyond it, some systems cannot spell a time


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.readable:
        if (files := image.content.dated_files) and image.role is not Role.VENDOR:
            seen = sentence("{} has the time of {}", subject.name_of(image), _dated(files))
            yield Hit(image, "{images} {has} the times of source files inside", seen, _ADVICE)


@lru_cache(maxsize=16)  # they are the same for each target of a source
def _dated(files: tuple[tuple[str, int], ...]) -> str:
    return listed(sentence("{} ({})", FilePath(path), _date(at)) for path, at in files)


def _date(seconds: int) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(seconds)) if seconds < _LAST_SECOND else str(seconds)


RULE = Rule(
    "embedded-timestamps",
    Severity.NOTE,
    Topic.ROUTINE,
    "The line table holds the modification times of source files.",
    """The same sources then build to different bytes after each checkout, which breaks reproducible builds and caches.
    Pin the times before a clean build, with `touch -d @0 FILE...`; the compiler's `-M` lists the files. A time of 0 is
    no time, so the rule is silent once every file has it, the toolkit's headers included.

    `touch -d @$SOURCE_DATE_EPOCH` is as reproducible, and so is a toolkit whose headers keep the times of their
    package. The binary cannot show that a time is a pinned one, so the note then stays.""",
    check,
)
