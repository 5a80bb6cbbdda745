from collections.abc import Iterator

from ...parsers.model import Format, Level
from ..model.image import user_level
from ..model.report import Severity
from . import advice
from .requests import host_is_unknown, request_seen
from .rule import Hit, Rule, Subject, Topic


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.code:
        if image.format is not Format.SPIRV or user_level(image.content) is not Level.NONE:
            continue
        if advice.is_from_hipspv(image):
            cause = "the HIPSPV driver turns device debug info off, whatever -g or -Xarch_device -g say"
        elif advice.is_from_spirv_backend(image):
            cause = "LLVM's SPIR-V backend writes no line information, up to release 22"
        else:
            continue
        if image.asked and image.asked.level > Level.NONE:
            seen = f"{request_seen(image, image.asked)}; the SPIR-V module has no line"
        elif image.content.has_debug_unit:
            seen = "the SPIR-V module describes a compile unit, and has no line"
        else:
            continue
        given = advice.to_reach(image, Level.FULL, cause)
        yield Hit(image, "the toolchain discarded the debug info for {targets}", seen, given, image.leading_groups)


RULE = Rule(
    "toolchain-drops-debug",
    Severity.WARNING,
    Topic.LOSS,
    "Debug info was asked of a producer that is known to discard it.",
    """The HIPSPV driver (`--offload=spirv64`, seen in clang 15, 19 and 22) forces device debug info off, and
    `-Xarch_device -g` does not help. `-Xclang -debug-info-kind=constructor` goes past the driver; that is proven
    with clang 15 and 19.

    LLVM's own SPIR-V backend (clang 22: `spirv64`, `spirv64-intel` and `amdgcnspirv`) writes no line information,
    and no flag changes that. Build with `-emit-llvm` and translate with `llvm-spirv`, or build for a real
    processor. Later releases are not blamed, since they have not been seen to do either.""",
    check,
    lambda image, subject: host_is_unknown(image, subject) if advice.is_from_hipspv(image) else None,
)
