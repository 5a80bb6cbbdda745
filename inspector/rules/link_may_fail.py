from collections.abc import Iterator

from ...parsers.model import Format, Level
from ..model.report import Severity
from ..toolchains.compilers import is_nvidia
from . import advice
from .rule import Advice, Hit, Rule, Subject, Topic


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.readable:
        is_link_input = image.format is Format.BITCODE and not (image.host and image.host.linked)
        if not is_link_input or not is_nvidia(image.content) or image.level is Level.NONE:
            continue
        major = advice.clang_major(image)
        if image.level is not Level.LINE_DIRECTIVES:
            fix = f"link with {advice.lto_link_flags(image)}"
            cause = "ptxas refuses debug info in optimised code, and the link optimises by default"
        elif major is not None and major <= 15:
            fix = "link without -g, which keeps the lines; for variables, compile and link with -O0 -g"
            cause = "clang 15 passes -g on to ptxas together with -O2, and ptxas refuses the pair"
        else:
            continue
        seen = f"{subject.name_of(image)} has {image.level}"
        message = "linking {targets} can stop with 'Optimized debugging not supported'"
        yield Hit(image, message, seen, Advice(cause, fix))


RULE = Rule(
    "link-may-fail",
    Severity.NOTE,
    Topic.OTHER,
    "NVPTX bitcode in an object can stop the link with `Optimized debugging not supported`.",
    """With `-foffload-lto`, ptxas runs at the link, and it refuses debug info together with optimisation.

    - Bitcode at `full` or `line-tables` links with `-O0 -g`. It fails with `-O2 -g`, and without `-g`. Clang 22
      also takes `-Xoffload-linker -g`, and for CUDA only that works. Clang 19 crashes at this link with Debian's
      device runtime.
    - Bitcode at `line-directives` links with any flags in clang 19 and 22. In clang 15 it fails with `-O2 -g`: link
      without `-g`, which keeps the lines.""",
    check,
)
