"""Finds NVPTX bitcode whose debug info can make the device link fail."""

from collections.abc import Iterator

from ...parsers.model import Format, Level
from ..model.report import Severity
from ..toolchains import toolchain_of
from .program import Program
from .rule import Rule
from .symptom import Capability, Claim, Counted, Fault, Symptom

_CLAIM = Claim(Counted.TARGETS, "can", "stop the link with 'Optimized debugging not supported'")


def check(program: Program) -> Iterator[Symptom]:
    """Yield a symptom for each such image that has not been linked yet."""
    for image in program.readable:
        is_link_input = image.format is Format.BITCODE and not (image.host and image.host.linked)
        if not is_link_input or image.level is Level.NONE:
            continue
        toolchain = toolchain_of(image)
        if toolchain.for_nvidia and toolchain.link_risk():
            yield Symptom(image, Fault.LINK_MAY_FAIL, _CLAIM, f"bitcode at {image.level}, still to be linked")


RULE = Rule(
    id="link-may-fail",
    severity=Severity.NOTE,
    summary="NVPTX bitcode in an object can stop the link with `Optimized debugging not supported`.",
    explanation="""The object is sound; whether its link succeeds depends on the link's flags.""",
    check=check,
    breaks=Capability.NOTHING,
)
