"""Finds the build machine's paths in device images."""

from collections.abc import Iterator, Sequence

from ...parsers.sentences import FolderPath, sentence
from ..model.image import Role
from ..model.report import Prominence, Severity
from ..wording import listed
from .program import Program
from .rule import Rule
from .symptom import Capability, Claim, Counted, Fault, Symptom

_SYSTEM_FOLDERS = ("/usr/", "/opt/")


def check(program: Program) -> Iterator[Symptom]:
    """Yield a symptom for each image with absolute paths, unless it is a vendor's."""
    for image in program.readable:
        if (paths := image.content.absolute_paths) and image.role is not Role.VENDOR:
            yield Symptom(
                image=image,
                fault=Fault.BUILD_PATHS,
                claim=Claim(Counted.IMAGES, "has", "build paths"),
                seen=listed(map(FolderPath, paths)),
                example=sentence(", such as {}", telling_example(paths)),
            )


def telling_example(paths: Sequence[str]) -> FolderPath:
    """Return the first folder that is not the system's, since that shows the most about the build."""
    return FolderPath(next((path for path in paths if not path.startswith(_SYSTEM_FOLDERS)), paths[0]))


RULE = Rule(
    id="absolute-paths",
    severity=Severity.NOTE,
    summary="The image's debug info or OpenMP location strings hold absolute build paths.",
    explanation="""They can show user and project names, and they make a build depend on its folder. To keep them out
    of a report, use `--redact`.""",
    check=check,
    breaks=Capability.NOTHING,
    prominence=Prominence.SHARED_LINE,
)
