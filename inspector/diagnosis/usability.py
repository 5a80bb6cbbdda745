"""The causes and fixes of debug info that has the right level and is still of limited use."""

from ...parsers.model import DefectKind
from ..model.fix import NO_FIX, Fix
from ..model.image import DeviceImage
from ..rules.symptom import Fault, Symptom
from ..toolchains import toolchain_of
from ..toolchains.fixes import doing, no_flag_helps

_DEFECTS = {
    DefectKind.DANGLING_REFERENCE: "a reference that leads nowhere can make a debugger drop all of the debug info",
    DefectKind.UNDECLARED_SYMBOL: "the assembler or the driver refuses a debug section that names an unknown symbol",
    DefectKind.LINE_PAST_SOURCE: "the compiler wrote a wrong line or file, or the lines were made from another text",
    DefectKind.MISPLACED_INSTRUCTION: "the specification forbids it there, so validation fails and a debugger may stop",
    DefectKind.INLINE_CONTEXT: "the call is not known, so a backtrace shows wrong frames or none",
    DefectKind.REFUSED_SYNTAX: "the PTX assembler and the GPU driver refuse the whole module with a syntax error",
    DefectKind.PARENT_WITHOUT_CODE: "gdb skips a function without addresses and all below it, so it finds no variable",
    DefectKind.LOST_CALLS: (
        "the assembler does this to a relocatable function that begins with inlined code; the innermost lines are right"
    ),
}
_SPIRV_SET_READERS = {
    "OpenCL.DebugInfo.100": "Intel's compiler reads this set, old releases too",
    "SPIRV.debug": "Intel's compiler reads this legacy set, and few other tools do",
    "NonSemantic.Shader.DebugInfo.100": "RenderDoc and Nsight Graphics read this set; IGC 1.0.12504 rejects it",
}


def explain_limited_use(symptom: Symptom, image: DeviceImage) -> tuple[str, Fix]:
    """Return the cause and the fix, neither of which depends on the policy."""
    toolchain = toolchain_of(image)
    match symptom.fault:
        case Fault.ONE_LINE:
            fix = doing("have the front end give each statement its own line").when("if the source has several lines")
            return "the source is that short, or the front end gave every instruction the same line", fix
        case Fault.LINE_ON_A_SLIVER:
            cause = "the front end gave a line only to a stray instruction, such as a trap, and none to the body"
            return cause, doing("turn on line info in the front end that generated the kernel, or report it there")
        case Fault.RUNTIME_WITHOUT_LINES:
            fix = toolchain.fix_to_debug_runtime().when("if you need to step into it")
            return "the runtime is linked in prebuilt, and your -g does not apply to it", fix
        case Fault.LINK_MAY_FAIL if risk := toolchain.link_risk():
            return risk.text, risk.remedy or NO_FIX
        case Fault.OTHER_SPIRV_SET:
            readers = _SPIRV_SET_READERS.get(image.content.debug_sets[0], "no consumer is known to read this set")
            fix = toolchain.flags_for_debug_set_200().when("if your debugger needs .200")
            return f"{readers}; gdb-oneapi is reported to work with .200", fix
        case Fault.REJECTED_BY_LLVM:
            instead = "run opt -passes=verify on the module, and report it to whatever wrote or changed it"
            cause = "the metadata fails LLVM's verifier, or 'Debug Info Version' is not 3"
            return cause, no_flag_helps(instead, exempt_by=None)
    assert symptom.defect
    if symptom.defect is DefectKind.LOST_CALLS:
        return _DEFECTS[symptom.defect], NO_FIX
    return _DEFECTS[symptom.defect], no_flag_helps("report it to whatever wrote or changed the image", exempt_by=None)
