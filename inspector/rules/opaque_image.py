from collections.abc import Iterator

from ...parsers.sentences import sentence
from ..model.image import Role
from ..model.report import Severity
from ..toolchains import toolchain_of
from ..toolchains.advice import Advice, Exempt
from .rule import Hit, Rule, Subject, Topic

_STAND_IN = Advice("it is only an input of the device link, and both record the same debug options", "none is needed")
_UNLINKED = _STAND_IN._replace(fix="none is needed for --max; --require is decided only after the device link")
_LINKED = Advice("an audited program holds the same bytes as an input of its device link", "none is needed")
_LINKED_WITHOUT_PTX = _LINKED._replace(
    fix="none is needed for --require; for --max, compile PTX beside it, as -dlto does, or exempt it",
    exempt=Exempt.FORMAT,
)


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.images:
        if (problem := image.content.problem) and not image.damage:
            if image.linked_as:
                seen = subject.name_of(image) + f" was linked into a cubin that has {image.linked_as.level}"
                given = _LINKED if image.proxy else _LINKED_WITHOUT_PTX
                yield Hit(image, "{images} of LTO IR {is} judged by the linked program", seen, given)
            elif image.proxy:
                seen = sentence(
                    "{} has the options of the image beside it, which has {}",
                    subject.name_of(image),
                    image.proxy.level,
                )
                given = _STAND_IN if image.role is Role.PRELINK else _UNLINKED
                yield Hit(image, "{images} of LTO IR {is} judged by the same compile's readable image", seen, given)
            elif problem.remedy:
                given = Advice(
                    "what is not read may hold device code at any level", problem.remedy, exempt=Exempt.FORMAT
                )
                yield Hit(image, "{parts} could not be looked into", problem.reason, given)
            else:
                yield Hit(
                    image, "the level of {images} cannot be told", problem.reason, toolchain_of(image).why_opaque()
                )


RULE = Rule(
    "opaque-image",
    Severity.NOTE,
    Topic.INPUT,
    "An image, a package or a run of bytes is in a format whose level cannot be told.",
    """That is IR in a private format, or an entry kind or a format version newer than this release. It is also
    whatever else may hold device code and was not read: a package such as 7z or SquashFS, a ROCm core dump, bytes that
    follow an image, or a file that is named like a binary and is empty. The finding says how to get at the content.

    The level is `unknown`, never `none`. A policy that covers the image ends with exit status 3, unless the image
    is exempt.

    LTO IR is only an input of the device link, so it has two reliefs. `--max` judges it by the PTX or cubin
    in the same fatbin, if both record the same debug options. `--require` judges it by a linked program among the
    inputs that holds the same bytes.""",
    check,
)
