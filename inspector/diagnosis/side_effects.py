"""The causes and fixes of what usually comes with debug info: slow code, embedded text, build paths and file times."""

from ...parsers.model import Level
from ..model.fix import Fix
from ..model.image import DeviceImage
from ..model.report import Severity
from ..policy.outcome import GradedSymptom
from ..rules.symptom import Fault
from ..toolchains import toolchain_of
from ..toolchains.fixes import Cause, doing
from .levels import ruled_out

_FILE_TIMES = Cause(
    "the assembler notes when each file with lines was last written, so two checkouts give different bytes",
    doing("run touch -d @0 on these files before a clean build")._replace(note="any other fixed time does too"),
)


def explain_side_effect(item: GradedSymptom, image: DeviceImage) -> tuple[str, Fix]:
    """Return the cause and the fix. Unless the symptom fails the gate, the fix says when it is worth making."""
    toolchain = toolchain_of(image).among(item.program.one_image_of_each_kind)
    match item.symptom.fault:
        case Fault.UNOPTIMIZED:
            cause, condition = toolchain.why_unoptimized(), "for a release"
        case Fault.EMBEDDED_TEXT:
            cause, condition = toolchain.why_text_is_embedded(), "if the text is private"
        case Fault.BUILD_PATHS:
            cause, condition = toolchain.why_paths(), "if the paths are private"
        case _:
            cause, condition = _FILE_TIMES, "for a reproducible build"
    if cause.ends_at and item.goal.at_least and cause.ends_at < item.goal.at_least:
        return cause.text, ruled_out(item)
    ceiling = item.goal.at_most or Level.FULL
    if item.symptom.fault is Fault.UNOPTIMIZED:
        fix = toolchain.fix_to_optimize(ceiling)
    else:
        fix = cause.remedy or toolchain.fix_to_cap(min(cause.ends_at or Level.NONE, ceiling))
    return cause.text, fix if item.severity is Severity.ERROR or fix.condition else fix.when(condition)
