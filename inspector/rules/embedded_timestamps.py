"""Finds the modification times of source files in line tables."""

import time
from collections.abc import Iterator
from functools import lru_cache
from itertools import starmap

from ...parsers.sentences import FilePath, sentence
from ..model.image import Role
from ..model.report import Prominence, Severity
from ..wording import listed
from .program import Program
from .rule import Rule
from .symptom import Capability, Claim, Counted, Fault, Symptom

_CLAIM = Claim(Counted.IMAGES, "has", "file times")
_LAST_SECOND = 2**33  # Some systems cannot spell a later time.


def check(program: Program) -> Iterator[Symptom]:
    """Yield a symptom for each image with file times, unless it is a vendor's."""
    for image in program.readable:
        if (files := image.content.dated_files) and image.role is not Role.VENDOR:
            yield Symptom(image, Fault.FILE_TIMES, _CLAIM, _dated(files))


@lru_cache(maxsize=16)  # The files are the same for each target of a source.
def _dated(files: tuple[tuple[str, int], ...]) -> str:
    return listed(starmap(_dated_file, files))


@lru_cache(maxsize=1024)  # The sources of a project share most of their headers.
def _dated_file(path: str, seconds: int) -> str:
    return sentence("{} ({})", FilePath(path), _date(seconds))


def _date(seconds: int) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(seconds)) if seconds < _LAST_SECOND else str(seconds)


RULE = Rule(
    id="embedded-timestamps",
    severity=Severity.NOTE,
    summary="The line table holds the modification times of source files.",
    explanation="""The same sources then build to different bytes after each checkout, which breaks reproducible builds
    and caches. Pin the times before a clean build, with `touch -d @0 FILE...`; the compiler's `-M` lists the files. The
    rule ignores a time of 0, so it stops firing once every file has that time, including the toolkit's headers.

    A build is just as reproducible with `touch -d @$SOURCE_DATE_EPOCH`, or with headers that keep the times of their
    package. But the binary does not show that such a time is fixed, so the note still appears.""",
    check=check,
    breaks=Capability.NOTHING,
    prominence=Prominence.SHARED_LINE,
)
