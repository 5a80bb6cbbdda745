"""Reports the images and packages whose format hides their level."""

from collections.abc import Iterator

from ..model.report import Severity
from .program import Program
from .rule import Rule
from .symptom import Capability, Claim, Counted, Fault, Symptom


def check(program: Program) -> Iterator[Symptom]:
    """Yield a symptom for each part that is undamaged and still cannot be read."""
    for image in program.images:
        if not (problem := image.content.problem) or image.damage:
            continue
        if image.linked_as:
            claim = Claim(Counted.IMAGES, "is", "LTO IR, and judged by the linked program")
            seen = f"it was linked into a cubin that has {image.linked_as.level}"
        elif image.proxy:
            claim = Claim(Counted.IMAGES, "is", "LTO IR, and judged by the PTX or cubin of the same compile")
            seen = f"it has the options of the image beside it, which has {image.proxy.level}"
        elif problem.remedy:
            claim, seen = Claim(Counted.PARTS, "could", "not be looked into"), problem.reason
        else:
            claim, seen = Claim(Counted.IMAGES, "has", "a level that cannot be told"), problem.reason
        yield Symptom(image, Fault.OPAQUE, claim, seen)


RULE = Rule(
    id="opaque-image",
    severity=Severity.NOTE,
    summary="An image, a package or a run of bytes is in a format whose level cannot be told.",
    explanation="""The rule fires for IR in a private format, and for entry kinds and format versions that are newer
    than this release. It also fires for anything else that may hold device code and was not read: a package such as 7z
    or SquashFS, a ROCm core dump, bytes that follow an image, or a file that is named like a binary and is empty. The
    finding says how to get at the content.

    The level is `unknown`, never `none`. A policy that covers the image ends with exit status 3, unless the image is
    exempt.

    LTO IR is only an input of the device link, so a gate can sometimes judge it by other images. `--max` judges it by
    the PTX or cubin in the same fatbin, if both record the same debug options. `--require` judges it by a linked
    program among the inputs that holds the same bytes.""",
    check=check,
    breaks=Capability.NOTHING,
    about_input=True,
)
