from collections.abc import Iterator

from ...parsers.model import Format
from ..model.report import Severity
from .rule import Advice, Hit, Rule, Subject, Topic

_OPAQUE = {
    Format.NVVM_LTO: Advice(
        "-dlto leaves code generation to the device link", "audit the linked file, where it has become a cubin"
    ),
    Format.GCC_LTO: Advice("GCC compiles device code only at the link", "audit the linked file"),
}

_FROM_THE_FUTURE = Advice("the format is private, or newer than this release", "try a newer debugaudit")


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.images:
        if (problem := image.content.problem) and not image.damage:
            given = _OPAQUE.get(image.format, _FROM_THE_FUTURE)
            yield Hit(image, "the level of {images} cannot be told", problem.reason, given)


RULE = Rule(
    "opaque-image",
    Severity.NOTE,
    Topic.INPUT,
    "An image is in a format whose level cannot be told.",
    """NVIDIA's LTO IR (`-dlto`) and GCC's GIMPLE become device code only at the link: audit the linked file. An
    entry kind or a format version newer than this release is reported in the same way.

    The level is `unknown`, never `none`. A policy that covers the image ends with exit status 3, unless the image
    is exempt.""",
    check,
)
