from collections.abc import Iterator

from ...parsers.sentences import FilePath, sentence
from ..model.image import DeviceImage
from ..model.report import Severity
from ..toolchains import toolchain_of
from ..wording import listed
from .rule import Hit, Rule, Subject, Topic


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.code:
        if image.optimized is not False or not (slow := toolchain_of(image).unoptimized_part()):
            continue
        given = toolchain_of(image).why_unoptimized()
        seen = sentence("{} is not optimised", subject.name_of(image))
        if target := image.content.debug_target:
            seen += ": its .target says debug" + (
                sentence(", forced by the unit {}", listed(map(FilePath, target.units))) if target.units else ""
            )
        yield Hit(image, "{targets} {is} built in debug mode, and will run slowly", seen, given, slow)


def _optimization_is_unknown(image: DeviceImage, subject: Subject) -> str | None:
    return "nothing in it shows whether it is optimised" if image.optimized is None else None


RULE = Rule(
    "unoptimized-device-code",
    Severity.NOTE,
    Topic.ROUTINE,
    "The image was built in debug mode.",
    """Use `--fail-on unoptimized-device-code` to keep such code out of a release.

    Formats other than NVIDIA's tell only through `optnone`, a unit's optimised flag or a recorded command line
    (`-grecord-command-line`). Without any of those, `--fail-on` ends with exit status 3.""",
    check,
    _optimization_is_unknown,
)
