"""Finds faults in debug info that make a debugger reject or misread it."""

from collections.abc import Iterator

from ...parsers.model import Defect, DefectKind
from ...parsers.sentences import FilePath, sentence
from ..model.image import DeviceImage
from ..model.report import Severity
from ..toolchains import toolchain_of
from .program import Program
from .rule import Reading, Rule
from .symptom import Capability, Claim, Counted, Fault, Symptom

_FLAWS = {
    DefectKind.LOST_CALLS: "wrong chains of inlined calls",
    DefectKind.REFUSED_SYNTAX: "a debug section that the PTX assembler refuses",
    DefectKind.PARENT_WITHOUT_CODE: "a function whose variables gdb does not find",
    DefectKind.LINE_PAST_SOURCE: "lines past the end of a source file",
}


def check(program: Program) -> Iterator[Symptom]:
    """Yield a symptom for each defect, or one for an image whose debug info LLVM discards whole."""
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
        for kind, seen in (*image.details.defects, *_lines_past_their_files(image)):
            is_mild = _is_usual(kind, image)
            if is_mild and not image.details.is_deep:
                continue
            flaw = _FLAWS.get(kind, "debug info that a debugger may reject or misread")
            yield Symptom(
                image=image,
                fault=Fault.DEFECT,
                claim=Claim(Counted.IMAGES, "has", flaw),
                seen=seen,
                severity=Severity.NOTE if is_mild else None,
                breaks=Capability.VARIABLES if kind is DefectKind.PARENT_WITHOUT_CODE else None,
                defect=kind,
            )


def _lines_past_their_files(image: DeviceImage) -> Iterator[Defect]:
    for source in image.details.sources or ():
        if source.wrong_line:
            yield Defect(DefectKind.LINE_PAST_SOURCE, sentence("{}: {}", FilePath(source.path), source.wrong_line))


def _is_usual(kind: DefectKind, image: DeviceImage) -> bool:
    """Return whether correct builds have this defect too."""
    if kind is DefectKind.PARENT_WITHOUT_CODE:
        return toolchain_of(image).nests_outlined_regions()
    return kind is DefectKind.LOST_CALLS


def _was_not_checked(image: DeviceImage, program: Program) -> str | None:
    return image.llvm_check.reason if image.llvm_check and image.llvm_check.discards is None else None


RULE = Rule(
    id="invalid-debug-metadata",
    severity=Severity.WARNING,
    summary="The debug info has a fault that makes a debugger reject or misread it.",
    explanation="""This rule is not a full validator. It looks only for faults that break a debugger:

    - References that lead nowhere: to a DIE, a string, a file, or a list of ranges or locations.
    - Symbols that a PTX debug section names and nobody declares, and syntax in it that the PTX assembler refuses.
    - Lines past the end of the embedded source or, with `--sources`, of a file that has not changed.
    - A function whose DIE is a child of a function without addresses, where gdb does not look.
    - SPIR-V debug instructions in a place that the specification forbids.
    - Inlined calls whose context is out of range. In correct builds the assembler can lose the calls at the start of a
      function, so that case is a note that appears only under `--deep`.

    For a full check, run `llvm-dwarfdump --verify`, `spirv-val` or the PTX assembler on the extracted image.

    When a bitcode module's debug metadata fails the verifier, or its `Debug Info Version` is not 3, LLVM drops all of
    it on loading and goes on. debugaudit checks for that if you pass `--deep` or name this rule in `--fail-on`. It
    loads the module in a child process with llvmlite, which the `llvm` extra installs. llvmlite cannot load bitcode
    from a newer LLVM than its own, and the report says so where that happens.""",
    check=check,
    breaks=Capability.ALL,
    needs=Reading.DEEP,
    undecided_reason=_was_not_checked,
)
