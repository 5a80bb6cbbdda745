"""Finds device debug info in a host file that was stripped."""

from collections.abc import Iterator

from ...parsers.model import Level
from ..model.fix import Goal
from ..model.image import Role, user_level
from ..model.report import Severity
from ..wording import listed
from .program import Program
from .rule import Rule
from .symptom import Capability, Claim, Counted, Fault, Symptom


def check(program: Program) -> Iterator[Symptom]:
    """Yield a symptom for each image of a stripped host that has lines or embedded text."""
    for image in program.readable:
        if not (image.host and image.host.stripped) or image.role is Role.VENDOR:
            continue
        if user_level(image.content) > Level.NONE or image.content.embedded_text:
            yield Symptom(
                image=image,
                fault=Fault.SURVIVES_STRIP,
                claim=Claim(Counted.DEBUG_BYTES, "is", "left, although the host is stripped"),
                seen=listed(image.content.embedded_text) if image.level is Level.NONE else image.level,
                expected=Goal(at_most=Level.NONE),
            )


RULE = Rule(
    id="debug-survives-strip",
    severity=Severity.WARNING,
    summary="The host is stripped and device debug data remains.",
    explanation="""`strip`, `-s`, `-Wl,--strip-debug` and `objcopy --only-keep-debug` never change a device image. A
    release that looks stripped can still ship full device DWARF, or the PTX text that comes with `-lineinfo`. Rebuild
    without the device debug option. The finding gives the unpacked size; a compressed container stores less.

    If the lines are meant to ship, say so with `--require lines`, which makes this a note.""",
    check=check,
    breaks=Capability.NOTHING,
    about_level=True,
)
