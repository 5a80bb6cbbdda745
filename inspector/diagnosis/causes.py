"""Finds the root cause of each symptom, and asks for one fix for each root.

Several rules often see one fault. Where `-g` reached only the host, for example, `host-only-debug` explains
`below-required`, so both get the cause and the fix of the first.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, assert_never

from ...parsers.model import Level
from ..model.fix import NO_FIX, ExemptBy, Fix, Goal
from ..model.image import DeviceImage
from ..model.image_details import SourceCheck
from ..model.report import Severity
from ..policy.outcome import GradedSymptom
from ..rules import observe
from ..rules.program import Program
from ..rules.symptom import Fault
from . import levels, unseen_code
from .side_effects import explain_side_effect

if TYPE_CHECKING:
    from .source_files import MissingSources

_ODD = (Fault.ODD_KERNELS, Fault.ODD_SOURCE, Fault.ODD_TARGET)
_PREBUILT = "it is a prebuilt image, stored as data: no flag that compiles this file reaches it"


class ExplainedSymptom(NamedTuple):
    """A symptom with its cause and its fix."""

    graded: GradedSymptom
    cause: str
    fix: Fix
    is_root: bool
    """It is False where another symptom supplied the cause."""


def explain(symptoms: Sequence[GradedSymptom]) -> Iterator[ExplainedSymptom]:
    """Yield each of a report's symptoms with its cause and its fix."""
    by_image: dict[str, list[GradedSymptom]] = {}
    for item in sorted(symptoms, key=lambda item: item.rank):
        if item.symptom.image:
            by_image.setdefault(item.symptom.image.id, []).append(item)
    roots: dict[int, tuple[GradedSymptom, list[GradedSymptom]]] = {}
    for item in symptoms:
        root = _root_of(item, by_image)
        _, followers = roots.setdefault(id(root), (root, []))
        if root is not item:
            followers.append(item)
    missing = (item.symptom for item in symptoms if item.symptom.fault is Fault.SOURCE_MISSING)
    missing_sources = _missing_sources([symptom.source_file for symptom in missing if symptom.source_file])
    for root, followers in roots.values():
        cause, fix = _cause_and_fix(root, followers, missing_sources)
        if root.supplier and not root.rule.about_input:
            from .other_peoples_code import as_supplied

            cause, fix = as_supplied(root.supplier, cause, fix)
        yield ExplainedSymptom(root, cause, fix, is_root=True)
        yield from (ExplainedSymptom(item, cause, fix, is_root=False) for item in followers)


def explain_loss(image: DeviceImage) -> ExplainedSymptom | None:
    """Return why one image has less debug info than its build asked for, if a rule sees that it has."""
    program = Program(path="", members=(), images=[image], hosts=[], goal=Goal())
    losses = [
        GradedSymptom(program, rule, seen, rule.severity) for rule, seen in observe(program) if rule.explains_loss
    ]
    return next(explain(losses), None)


def _missing_sources(missing: Sequence[SourceCheck]) -> "MissingSources | None":
    if not missing:
        return None
    from .source_files import MissingSources

    return MissingSources(missing)


def _root_of(item: GradedSymptom, by_image: Mapping[str, Sequence[GradedSymptom]]) -> GradedSymptom:
    """Return the symptom whose fix also ends `item`. That is `item` itself unless another one explains it."""
    symptom = item.symptom
    if symptom.image is None:
        return item
    alike = [other for other in by_image[symptom.image.id] if (other.exempt, other.goal) == (item.exempt, item.goal)]
    for other in alike:
        if other.symptom.fault is Fault.ABOVE_CEILING and _ends_with_the_excess(item, other):
            return other
    if symptom.fault is Fault.BELOW_FLOOR or _is_below_the_others(item):
        for other in alike:
            is_stale = other.symptom.fault is Fault.STALE_COPY and other.severity is not Severity.NOTE
            if other.rule.explains_loss or (is_stale and _names(item) & _names(other)):
                return other
    if symptom.fault is Fault.BELOW_FLOOR:
        for other in alike:
            if _is_below_the_others(other) and _names(item) <= _names(other):
                return _root_of(other, by_image)
    if symptom.peer and symptom.expected.at_most and item.goal.allows(symptom.image.level):
        # However many images lost their level, that is not what was meant, and the one that kept it is not to blame.
        for other in by_image.get(symptom.peer.id, ()):
            if other.rule.explains_loss and other.exempt == item.exempt:
                return _root_of(other, by_image)
    return item


def _ends_with_the_excess(item: GradedSymptom, excess: GradedSymptom) -> bool:
    """Return whether `item` goes away once its image is brought down to the ceiling that `excess` violates."""
    if item.symptom.fault is Fault.ABOVE_CEILING or item.rule.about_input:
        return False
    if item.symptom.expected.at_most:
        return True
    # Code can be slow without debug info. Where its debug flag is the cause, the two fixes are equal anyway.
    return excess.symptom.expected.at_most is Level.NONE and item.symptom.fault is not Fault.UNOPTIMIZED


def _is_below_the_others(item: GradedSymptom) -> bool:
    return item.symptom.fault in _ODD and item.symptom.expected.at_least is not None


def _names(item: GradedSymptom) -> set[str]:
    return {name for group in item.symptom.groups for name in group.names}


def _cause_and_fix(
    root: GradedSymptom, followers: Sequence[GradedSymptom], missing_sources: "MissingSources | None"
) -> tuple[str, Fix]:
    symptom, fault = root.symptom, root.symptom.fault
    if fault is Fault.NO_IMAGE or fault is Fault.CODE_ELSEWHERE:
        assert symptom.host
        if fault is Fault.NO_IMAGE:
            return unseen_code.explain_missing_image(symptom.host)
        return unseen_code.explain_code_elsewhere(symptom.host)
    image = symptom.image
    assert image
    match fault:
        case Fault.ODD_KERNELS | Fault.ODD_SOURCE | Fault.ODD_TARGET:
            explain_odd = levels.explain_shortfall if symptom.expected.at_least else levels.explain_excess
            return _unless_prebuilt(image, *explain_odd(root, image, followers))
        case (
            Fault.BELOW_FLOOR
            | Fault.DWO_MISSING
            | Fault.SPLIT_OFF
            | Fault.DROPPED_BY_TOOLCHAIN
            | Fault.LOWERED_BY_OPTIMIZATION
            | Fault.REQUEST_LOST
            | Fault.HOST_ONLY
            | Fault.LINES_WITHOUT_UNIT
            | Fault.LTO_INPUT_WITHOUT_LINES
            | Fault.FUNCTION_BELOW_KERNELS
            | Fault.VARIABLES_OPTIMIZED_OUT
        ):
            return _unless_prebuilt(image, *levels.explain_shortfall(root, image, followers))
        case Fault.ABOVE_CEILING | Fault.SURVIVES_STRIP:
            return _unless_prebuilt(image, *levels.explain_excess(root, image, followers))
        case Fault.STALE_COPY | Fault.LINES_BESIDE_UNITS | Fault.UNIT_WITHOUT_RANGE:
            return _unless_prebuilt(image, *levels.explain_mismatch(root, image))
        case Fault.UNOPTIMIZED | Fault.EMBEDDED_TEXT | Fault.BUILD_PATHS | Fault.FILE_TIMES:
            return _unless_prebuilt(image, *explain_side_effect(root, image))
        case (
            Fault.ONE_LINE
            | Fault.LINE_ON_A_SLIVER
            | Fault.RUNTIME_WITHOUT_LINES
            | Fault.LINK_MAY_FAIL
            | Fault.OTHER_SPIRV_SET
            | Fault.REJECTED_BY_LLVM
            | Fault.DEFECT
        ):
            from .usability import explain_limited_use

            return explain_limited_use(symptom, image)
        case Fault.SOURCE_MISSING:
            assert symptom.source_file and missing_sources
            return missing_sources.explain(symptom.source_file, image)
        case Fault.SOURCE_CHANGED:
            from .source_files import SOURCE_CHANGED

            return SOURCE_CHANGED
        case Fault.DAMAGED:
            assert image.damage
            return unseen_code.explain_damage(image.damage)
        case Fault.OPAQUE:
            return levels.explain_lto_request(root, image) or unseen_code.explain_opaque(image, root.goal)
        case _:
            assert_never(fault)


def _unless_prebuilt(image: DeviceImage, cause: str, fix: Fix) -> tuple[str, Fix]:
    """Return the cause and the fix as they are, or for a prebuilt image, aimed at whatever generated it."""
    if not image.is_prebuilt or fix == NO_FIX:
        return cause, fix
    where = "where the image is generated"
    condition = f"{fix.condition}, {where}" if fix.condition else where
    return _PREBUILT, fix._replace(condition=condition, exempt_by=ExemptBy.SECTION)
