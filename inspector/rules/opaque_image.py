from collections.abc import Iterator

from ..model.report import Severity
from ..toolchains import toolchain_of
from .rule import Hit, Rule, Subject, Topic


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.images:
        if (problem := image.content.problem) and not image.damage:
            given = toolchain_of(image).why_opaque()
            yield Hit(image, "the level of {images} cannot be told", problem.reason, given)


RULE = Rule(
    "opaque-image",
    Severity.NOTE,
    Topic.INPUT,
    "An image is in a format whose level cannot be told.",
    """That is IR in a private format, or an entry kind or a format version newer than this release.

    The level is `unknown`, never `none`. A policy that covers the image ends with exit status 3, unless the image
    is exempt.""",
    check,
)
