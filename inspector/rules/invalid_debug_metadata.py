from collections.abc import Iterator

from ...parsers.model import DefectKind
from ...parsers.sentences import sentence
from ..model.image import DeviceImage
from ..model.report import Severity
from .program import Program
from .rule import Reading, Rule
from .symptom import Capability, Claim, Counted, Fault, Symptom


def check(program: Program) -> Iterator[Symptom]:
    for image in program.readable:
        if image.llvm_check and image.llvm_check.discards:
            yield Symptom(
                image=image,
                fault=Fault.REJECTED_BY_LLVM,
                claim=Claim(Counted.IMAGES, "has", "debug info that LLVM would discard"),
                seen=sentence("LLVM says: {}", image.llvm_check.reason),
                groups=image.judged_groups,
            )
            continue
        for kind, seen in image.details.defects:
            is_mild = kind is DefectKind.LOST_CALLS
            if is_mild and not image.details.is_deep:
                continue
            flaw = "wrong chains of inlined calls" if is_mild else "debug info that a debugger may reject or misread"
            yield Symptom(
                image=image,
                fault=Fault.DEFECT,
                claim=Claim(Counted.IMAGES, "has", flaw),
                seen=seen,
                severity=Severity.NOTE if is_mild else None,
                defect=kind,
            )


def _was_not_checked(image: DeviceImage, program: Program) -> str | None:
    return image.llvm_check.reason if image.llvm_check and image.llvm_check.discards is None else None


RULE = Rule(
    id="invalid-debug-metadata",
    severity=Severity.WARNING,
    summary="The debug info has a fault that makes a debugger reject or misread it.",
    explanation="""This is no validator. It looks, in every format, for what breaks a debugger:

    - References that lead nowhere: to a DIE, a string, a file, or a list of ranges or locations.
    - Symbols that a PTX debug section names and nobody declares.
    - Lines past the end of the embedded source.
    - SPIR-V debug instructions in a place that the specification forbids.
    - Inlined calls whose context is out of range. Where the assembler lost the calls with which a function begins, it
      is a note, and only under `--deep`, as that happens in correct builds.

    For a full check, run `llvm-dwarfdump --verify`, `spirv-val` or the PTX assembler on the extracted image.

    When a bitcode module's debug metadata fails the verifier, or its `Debug Info Version` is not 3, LLVM drops all of
    it on loading and goes on. That check runs under `--deep` or `--fail-on`, and loads the module with
    llvmlite, in a child process: `pip install "debugaudit[llvm]"`. llvmlite cannot load bitcode from a
    newer LLVM than its own, and the report says so where that happens.""",
    check=check,
    breaks=Capability.ALL,
    needs=Reading.DEEP,
    undecided_reason=_was_not_checked,
)
