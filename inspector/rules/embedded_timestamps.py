import time
from collections.abc import Iterator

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
            seen = f"{subject.name_of(image)} has the time of {listed(f'{path} ({_date(at)})' for path, at in files)}"
            yield Hit(image, "{images} {has} the times of source files inside", seen, _ADVICE)


def _date(seconds: int) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(seconds)) if seconds < _LAST_SECOND else str(seconds)


RULE = Rule(
    "embedded-timestamps",
    Severity.NOTE,
    Topic.ROUTINE,
    "The line table holds the modification times of source files.",
    """The same sources then build to different bytes after each checkout, which breaks reproducible builds and caches.
    Pin the time of every file that has lines, the toolkit's headers among them, before a clean build:
    `touch -d @0 FILE...` leaves no time in the image, and the rule is silent. `touch -d @$SOURCE_DATE_EPOCH` is as
    reproducible, but the binary cannot show that its time is a pinned one, so the note stays.""",
    check,
)
