from collections.abc import Iterator

from ...parsers.sentences import FolderPath, sentence
from ..model.image import Role
from ..model.report import Severity
from ..toolchains import toolchain_of
from ..wording import listed
from .rule import Hit, Rule, Subject, Topic

_SYSTEM_FOLDERS = ("/usr/", "/opt/")


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.readable:
        if (paths := image.content.absolute_paths) and image.role is not Role.VENDOR:
            given = toolchain_of(image).why_paths()
            seen = sentence("{} names {}", subject.name_of(image), listed(map(FolderPath, paths)))
            example = next((path for path in paths if not path.startswith(_SYSTEM_FOLDERS)), paths[0])
            message = "{images} {has} absolute build paths inside, such as {example}"
            yield Hit(image, message, seen, given, example=FolderPath(example))


RULE = Rule(
    "absolute-paths",
    Severity.NOTE,
    Topic.ROUTINE,
    "The image's debug info or OpenMP location strings hold absolute build paths.",
    """They can show user and project names, and they make a build depend on its folder. To keep them out of a report,
    use `--redact`.""",
    check,
)
