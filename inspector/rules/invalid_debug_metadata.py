from collections.abc import Iterator

from ...parsers.model import Format, Level
from ..model.image import DeviceImage
from ..model.report import Severity
from ..toolchains.advice import Advice
from .rule import NEEDS_DEEP, Hit, Rule, Subject, Topic


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.readable:
        if image.llvm_check and image.llvm_check.discards:
            seen = f"for {subject.name_of(image)}, LLVM says: {image.llvm_check.reason}"
            cause = "the metadata fails LLVM's verifier, or 'Debug Info Version' is not 3"
            fix = "no flag helps; run opt -passes=verify on the module, and report it to whatever wrote or changed it"
            message = "LLVM would discard the debug info of {images}"
            yield Hit(image, message, seen, Advice(cause, fix), image.leading_groups)


def _llvm_was_not_asked(image: DeviceImage, subject: Subject) -> str | None:
    if image.format is not Format.BITCODE or image.level is Level.NONE:
        return None
    if image.llvm_check is None:
        return NEEDS_DEEP
    return image.llvm_check.reason if image.llvm_check.discards is None else None


RULE = Rule(
    "invalid-debug-metadata",
    Severity.WARNING,
    Topic.OTHER,
    "LLVM would silently discard this bitcode's debug info. Needs `--deep`.",
    """When a module's debug metadata fails the verifier, or its `Debug Info Version` is not 3, LLVM drops all of it
    on loading and goes on. The object then has debug info and the linked image has none.

    The check loads the module with llvmlite, in a child process: `pip install 'debugaudit[llvm]'`. llvmlite cannot
    load bitcode from a newer LLVM than its own, and the report says so where that happens.""",
    check,
    _llvm_was_not_asked,
)
