from collections.abc import Iterator

from ..model.image import Role
from ..model.report import Severity
from ..wording import listed
from . import advice
from .rule import Advice, Hit, Rule, Subject, Topic


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.readable:
        if (paths := image.content.absolute_paths) and image.role is not Role.VENDOR:
            if advice.compiler_name(image) in ("clang", "gcc", "icpx"):
                fix = "add -ffile-prefix-map=FOLDER=. if the paths are private"
            else:
                fix = "if the paths are private, build in a neutral folder or without debug info"
            seen = f"{subject.name_of(image)} names {listed(paths)}"
            yield Hit(image, "{images} {has} absolute build paths inside", seen, Advice("debug info records them", fix))


RULE = Rule(
    "absolute-paths",
    Severity.NOTE,
    Topic.ROUTINE,
    "The image's debug info holds absolute build paths.",
    """They can show user and project names, and they make a build depend on its folder. Clang and GCC rewrite them
    with `-ffile-prefix-map=FOLDER=.`. To keep them out of a report, use `--redact`.""",
    check,
)
