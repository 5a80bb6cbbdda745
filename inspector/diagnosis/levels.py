"""The causes and fixes of symptoms that another debug level would end."""

from collections.abc import Sequence

from ...parsers.model import EmbeddedText, Format, Level
from ..model.fix import NO_FIX, ExemptBy, Fix, Goal
from ..model.image import DeviceImage, Role
from ..model.report import Severity
from ..policy.outcome import GradedSymptom
from ..rules._mixed_levels import may_have_nothing_to_describe
from ..rules._requests import lost_requests
from ..rules.symptom import Fault, Symptom
from ..scan.lto_inputs import recorded_request
from ..toolchains import toolchain_of
from ..toolchains.fixes import Cause, at_the_link, doing, removing
from ..toolchains.pytorch import in_terms_of_pytorch
from ..toolchains.toolchain import Toolchain

_EVERY_SOURCE = "for every source of the image"
# These causes are the same whatever compiled the code.
_COMMON_CAUSES = {
    Fault.LINES_WITHOUT_UNIT: "line directives make a line table without a compile unit, and gdb needs that unit",
    Fault.LTO_INPUT_WITHOUT_LINES: (
        "once any source has lines, link-time optimisation gives each function of the others its opening line"
    ),
    Fault.FUNCTION_BELOW_KERNELS: "they come from a source or a device library that was compiled with less debug info",
    Fault.VARIABLES_OPTIMIZED_OUT: "optimisation, -Og included, drops their locations",
    Fault.SURVIVES_STRIP: "strip and -s treat device images as data, and do not look inside them",
    Fault.ODD_KERNELS: "their sources were compiled with other debug options before the device link",
    Fault.ODD_SOURCE: "their sources were compiled with other debug options",
    Fault.ODD_TARGET: "this GPU got other options, such as -Xarch_TARGET -g, or its toolchain lowered them",
    Fault.STALE_COPY: (
        "several sources instantiate it with different debug options, and the device link kept one copy's code"
    ),
    Fault.LINES_BESIDE_UNITS: (
        "once one source of a device link has full debug info, cuda-gdb ignores those that have lines alone"
    ),
    Fault.UNIT_WITHOUT_RANGE: (
        "the compiler left the address range out of the compile unit, and a debugger looks for lines through it"
    ),
}


def explain_shortfall(root: GradedSymptom, image: DeviceImage, others: Sequence[GradedSymptom]) -> tuple[str, Fix]:
    """Return the cause and the fix for code with too little debug info. `others` are the symptoms `root` explains."""
    symptom, toolchain = root.symptom, _toolchain(root, image)
    cause, asked = _cause_of(root, image, toolchain), symptom.expected.at_least or Level.FULL
    is_below_floor = any(item.symptom.fault is Fault.BELOW_FLOOR for item in (root, *others))
    if is_below_floor and (root.severity is not Severity.ERROR or symptom.fault is Fault.BELOW_FLOOR):
        goal = root.goal  # The least change that meets the policy is the best.
    elif is_below_floor or root.goal.allows(asked) or not root.goal.at_most:
        level = max(min(asked, toolchain.best_level()), root.goal.at_least or Level.NONE)
        goal = Goal(min(level, root.goal.at_most or Level.FULL), root.goal.at_most)
    elif allowed := [level for level in map(_level_of_the_others, others) if level and root.goal.allows(level)]:
        goal = Goal(max(allowed), root.goal.at_most)  # The policy forbids what was asked, and allows an even build.
    else:
        return cause.text, ruled_out(root)
    if symptom.fault is Fault.VARIABLES_OPTIMIZED_OUT:
        return cause.text, toolchain.flags_to_keep_variables()
    if symptom.fault is Fault.LINES_WITHOUT_UNIT and goal.at_least is not Level.FULL:
        return cause.text, toolchain.flags_for_a_compile_unit()
    if symptom.fault is Fault.HOST_ONLY and root.goal == Goal() and not (image.asked and image.asked.flag):
        goal = goal if image.asked and image.asked.level > Level.NONE else Goal()  # The host's level says nothing.
    fix = toolchain.fix_to_raise(goal, cause, asked)
    fix = _with_environment(in_terms_of_pytorch(fix, image), root, toolchain)
    if symptom.fault is Fault.BELOW_FLOOR and _may_be_empty(symptom) and not fix.exempt_by:
        fix = fix.or_else(doing("exempt the kernel, if it is empty"))._replace(exempt_by=ExemptBy.KERNELS)
    return cause.text, fix


def explain_excess(root: GradedSymptom, image: DeviceImage, others: Sequence[GradedSymptom]) -> tuple[str, Fix]:
    """Return the cause and the fix for code with too much debug info. `others` are the symptoms `root` explains."""
    symptom, toolchain = root.symptom, _toolchain(root, image)
    if symptom.fault is Fault.ABOVE_CEILING and image.content.is_split_dwarf:
        return "-gsplit-dwarf wrote this file", doing("leave it out of what ships, or exempt it", ExemptBy.FORMAT)
    is_from_library = image.role is Role.VENDOR or (symptom.groups and all(group.runtime for group in symptom.groups))
    if symptom.fault is Fault.ABOVE_CEILING and is_from_library:
        fix = doing("link a build of that library without debug info, or exempt it", ExemptBy.KERNELS)
        return "a prebuilt library or runtime brought its own debug info", fix
    cause = _cause_of(root, image, toolchain)
    # One fix must end every symptom that fails the gate.
    demanded = [item.symptom.expected.at_most for item in others if item.severity is Severity.ERROR]
    ceiling = min(filter(None, (symptom.expected.at_most, *demanded)))
    if root.goal.at_least and ceiling < root.goal.at_least:
        return cause.text, ruled_out(root)
    fix = in_terms_of_pytorch(toolchain.fix_to_cap(ceiling), image)
    if root.severity is Severity.ERROR or fix.exempt_by:
        return cause.text, _with_environment(fix, root, toolchain)
    fix = fix.when("if the debug info is not meant to ship")
    if symptom.fault is Fault.SURVIVES_STRIP and (smaller := toolchain.fix_to_compress()):
        fix = fix.or_else(smaller.when("if only its size matters"))
    is_for_debugging = not root.goal.at_most and any(other.level is Level.FULL for other in root.program.code)
    if symptom.fault is Fault.SURVIVES_STRIP and is_for_debugging:
        return cause.text, _KEEP_HOST_SYMBOLS.or_else(fix._replace(alternatives=()), *fix.alternatives)
    return cause.text, fix


_KEEP_HOST_SYMBOLS = at_the_link(removing("-s", also=["-Wl,-s", "-Xlinker -s", "-Xoffload-linker -s"]))._replace(
    condition="to debug this build",
    steps=("do not strip the file",),
    note='"no debugging symbols" from a debugger is only about the host',
)


def explain_mismatch(root: GradedSymptom, image: DeviceImage) -> tuple[str, Fix]:
    """Return the cause and the fix for debug info that works only if all sources of the image have one level."""
    fault, toolchain = root.symptom.fault, _toolchain(root, image)
    had_variables = EmbeddedText.REGISTER_MAPS in image.content.embedded_text
    level = Level.LINE_DIRECTIVES if fault is Fault.STALE_COPY and not had_variables else Level.FULL
    level = max(level, root.goal.at_least or Level.NONE)
    # A policy that requires lines alone is not a reason to build everything in debug mode.
    is_too_much = not root.goal.allows(level) or (root.goal.at_least is Level.LINE_DIRECTIVES and level is Level.FULL)
    if not is_too_much:
        fix = toolchain.fix_to_raise(Goal(level, root.goal.at_most))
    elif root.goal.allows(Level.LINE_DIRECTIVES):
        fix = toolchain.fix_to_cap(Level.LINE_DIRECTIVES)._replace(note="give every source of the image that option")
        if root.goal.allows(level):
            fix = fix.or_else(toolchain.fix_to_raise(Goal(level))._replace(note=_EVERY_SOURCE).when("for variables"))
        return _COMMON_CAUSES[fault], fix
    else:
        return _COMMON_CAUSES[fault], ruled_out(root)
    return _COMMON_CAUSES[fault], fix if fix.exempt_by else fix._replace(note=_EVERY_SOURCE)


def explain_lto_request(root: GradedSymptom, image: DeviceImage) -> tuple[str, Fix] | None:
    """Return the cause and the fix for LTO IR whose recorded options ask for a level that the policy rules out."""
    asked = recorded_request(image) if image.format is Format.NVVM_LTO and any(root.goal) else None
    if asked is None or root.goal.allows(asked) or image.proxy or image.linked_as:
        return None
    toolchain, ceiling = _toolchain(root, image), root.goal.at_most
    is_too_much = ceiling is not None and asked > ceiling
    fix = toolchain.fix_to_cap(ceiling) if ceiling and is_too_much else toolchain.fix_to_raise(root.goal)
    return f"LTO IR cannot be read, and its recorded options ask for {asked}", fix


def ruled_out(item: GradedSymptom) -> Fix:
    """Return the fix for a symptom that the policy's own levels bring about. Only an error needs one."""
    if item.severity is not Severity.ERROR:
        return NO_FIX
    step = "the policy asks for a level at which this rule must fire, so change the level or exempt the rule"
    return doing(step, ExemptBy.FORMAT)


def _toolchain(root: GradedSymptom, image: DeviceImage) -> Toolchain:
    return toolchain_of(image).among(root.program.one_image_of_each_kind)


def _with_environment(fix: Fix, root: GradedSymptom, toolchain: Toolchain) -> Fix:
    """Return the fix with an alternative that edits no file. A variable can add options, and cannot remove any."""
    only_adds = fix.compile.add and not (fix.compile.mentioned or fix.link.mentioned or fix.steps)
    # A fix that has alternatives already is long enough, and so is a note.
    if not only_adds or fix.alternatives or (root.severity is Severity.NOTE and root.goal == Goal()):
        return fix
    alternative = toolchain.fix_without_editing(fix)
    return fix.or_else(alternative) if alternative else fix


def _cause_of(root: GradedSymptom, image: DeviceImage, toolchain: Toolchain) -> Cause:
    symptom = root.symptom
    match symptom.fault:
        case Fault.BELOW_FLOOR if _may_be_empty(symptom):
            return Cause("it was built with line tables only, or it has no variable to describe")
        case Fault.BELOW_FLOOR:
            floor = symptom.expected.at_least or Level.FULL
            return toolchain.known_drop() or toolchain.why_below(floor, symptom.groups[0].level)
        case Fault.ABOVE_CEILING:
            return toolchain.why_above()
        case Fault.DWO_MISSING:
            return toolchain.why_split()
        case Fault.SPLIT_OFF:
            return toolchain.why_split_off()
        case Fault.DROPPED_BY_TOOLCHAIN if cause := toolchain.known_drop():
            return cause
        case Fault.LOWERED_BY_OPTIMIZATION if cause := toolchain.why_lowered():
            return cause
        case Fault.REQUEST_LOST:
            return toolchain.why_lost(lost_requests(image), root.program.readable)
        case Fault.HOST_ONLY:
            return toolchain.why_host_only()
        case Fault.ODD_KERNELS if image.format is Format.CUBIN:
            template = ", or such a source supplied the copy of a template that the link kept"
            return Cause(_COMMON_CAUSES[symptom.fault] + template)
    return Cause(_COMMON_CAUSES[symptom.fault])


def _level_of_the_others(item: GradedSymptom) -> Level | None:
    """Return the level of the code that did not lose any, for a symptom of mixed levels."""
    expected, image = item.symptom.expected, item.symptom.image
    return expected.at_least or (image.level if image and expected.at_most else None)


def _may_be_empty(symptom: Symptom) -> bool:
    return all(map(may_have_nothing_to_describe, symptom.groups))
