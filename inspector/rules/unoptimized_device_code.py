"""Finds device code that was built in debug mode."""

from collections.abc import Iterator

from ...parsers.sentences import FilePath, sentence
from ..model.image import DeviceImage
from ..model.report import Prominence, Severity
from ..toolchains import toolchain_of
from ..wording import listed
from .program import Program
from .rule import Rule
from .symptom import Capability, Claim, Counted, Fault, Symptom

_CLAIM = Claim(Counted.TARGETS, "is", "not optimised, and will run slowly")


def check(program: Program) -> Iterator[Symptom]:
    """Yield a symptom for each image that is known not to be optimised."""
    for image in program.code:
        if image.optimized is not False or not (slow := toolchain_of(image).unoptimized_part()):
            continue
        seen = "not optimised"
        if target := image.content.debug_target:
            seen += ", as its .target says debug"
            seen += sentence(", because of the source {}", listed(map(FilePath, target.units))) if target.units else ""
        yield Symptom(image=image, fault=Fault.UNOPTIMIZED, claim=_CLAIM, seen=seen, groups=slow)


def _optimization_is_unknown(image: DeviceImage, program: Program) -> str | None:
    return "nothing in it shows whether it is optimised" if image.optimized is None else None


RULE = Rule(
    id="unoptimized-device-code",
    severity=Severity.NOTE,
    summary="The image was built in debug mode.",
    explanation="""Use `--fail-on unoptimized-device-code` to keep such code out of a release.

    Outside NVIDIA's formats, an image shows whether it is optimised only through `optnone`, a unit's optimised flag or
    a recorded command line (`-grecord-command-line`). Without any of those, `--fail-on` ends with exit status 3.""",
    check=check,
    breaks=Capability.NOTHING,
    undecided_reason=_optimization_is_unknown,
    prominence=Prominence.ONE_LINE,
)
