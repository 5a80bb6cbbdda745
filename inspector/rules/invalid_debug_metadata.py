from collections.abc import Iterator

from ...parsers.model import DefectKind, Level
from ...parsers.sentences import sentence
from ..model.image import DeviceImage
from ..model.report import Severity
from ..toolchains.advice import Advice
from .rule import NEEDS_DEEP, Hit, Rule, Subject, Topic

_REPORT_IT = "no flag helps; report it to whatever wrote or changed the image"
_CAUSES = {
    DefectKind.DANGLING_REFERENCE: "a reference that leads nowhere can make a debugger drop all of the debug info",
    DefectKind.UNDECLARED_SYMBOL: "the assembler or the driver refuses a debug section that names an unknown symbol",
    DefectKind.LINE_PAST_SOURCE: "the lines were made from another text than the embedded one",
    DefectKind.MISPLACED_INSTRUCTION: "the specification forbids it there, so validation fails and a debugger may stop",
    DefectKind.INLINE_CONTEXT: "the call is not known, so a backtrace shows wrong frames or none",
}
_LOST_CALLS = Advice(
    "the assembler does this to a relocatable function that begins with inlined code",
    "no flag helps; the innermost lines are right",
)


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.readable:
        if image.llvm_check and image.llvm_check.discards:
            seen = sentence("for {}, LLVM says: {}", subject.name_of(image), image.llvm_check.reason)
            cause = "the metadata fails LLVM's verifier, or 'Debug Info Version' is not 3"
            fix = "no flag helps; run opt -passes=verify on the module, and report it to whatever wrote or changed it"
            message = "LLVM would discard the debug info of {images}"
            yield Hit(image, message, seen, Advice(cause, fix), image.judged_groups)
            continue
        for kind, words in image.details.defects:
            seen = sentence("in {}, {}", subject.name_of(image), words)
            if kind is DefectKind.LOST_CALLS:
                message = "{images} {has} wrong chains of inlined calls"
                yield Hit(image, message, seen, _LOST_CALLS, severity=Severity.NOTE)
            else:
                message = "{images} {has} debug info that a debugger may reject or misread"
                yield Hit(image, message, seen, Advice(_CAUSES[kind], _REPORT_IT))


def _was_not_checked(image: DeviceImage, subject: Subject) -> str | None:
    if image.level is Level.NONE:
        return None
    if not subject.deep:
        return NEEDS_DEEP
    return image.llvm_check.reason if image.llvm_check and image.llvm_check.discards is None else None


RULE = Rule(
    "invalid-debug-metadata",
    Severity.WARNING,
    Topic.OTHER,
    "The debug info has a fault that makes a debugger reject or misread it. Needs `--deep`.",
    """This is no validator. It looks, in every format, for what breaks a debugger:

    - References that lead nowhere: to an entry, a string, a file, or a list of ranges or locations.
    - Symbols that a PTX debug section names and nobody declares.
    - Lines past the end of the embedded source.
    - SPIR-V debug instructions in a place that the specification forbids.
    - Inlined calls whose context is out of range. Where the assembler lost the calls with which a function begins, it
      is a note, as that happens in correct builds.

    For a full check, run `llvm-dwarfdump --verify`, `spirv-val` or the PTX assembler on the extracted image.

    When a bitcode module's debug metadata fails the verifier, or its `Debug Info Version` is not 3, LLVM drops all of
    it on loading and goes on. That check loads the module with llvmlite, in a child process:
    `pip install "debugaudit[llvm]"`. llvmlite cannot load bitcode from a newer LLVM than its own, and the report says
    so where that happens.""",
    check,
    _was_not_checked,
)
