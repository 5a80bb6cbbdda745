from ...parsers.model import Embedded, Level
from ..model.image import DeviceImage, Groups, Role, count_by_level
from ..model.report import Severity
from ..toolchains import toolchain_of
from ..toolchains.advice import Advice
from ..wording import byte_size, listed
from .rule import Hit, Rule, Subject, Topic

_PTX_TRACES = (Embedded.PTX_TEXT, Embedded.REGISTER_MAPS)


def check(image: DeviceImage, groups: Groups, ceiling: Level, subject: Subject) -> Hit | None:
    high = tuple(group for group in groups if group.level > ceiling)
    traces = [text for text in image.content.embedded_text if text in _PTX_TRACES and ceiling is Level.NONE]
    if not high and not traces:
        return None
    holds = listed([*count_by_level(high), *traces], most=5)
    user = tuple(group for group in high or groups if not group.runtime)
    seen = f"{subject.name_of(image, user)} has {holds} ({byte_size(image.content.debug_bytes)})"
    if image.role is Role.VENDOR or (high and not user):
        fix = "link a build of that library without debug info, or exempt it in the configuration"
        given = Advice("a prebuilt library or runtime brought its own debug info", fix)
    else:
        given = toolchain_of(image).to_stay_within(ceiling, "a debug option reached the device compiler")
    named = tuple(group for group in user if group.kernel) or user or high
    return Hit(image, f"{{images}} {{is}} above {ceiling}", seen, given, named, bound=ceiling)


RULE = Rule(
    "above-maximum",
    Severity.ERROR,
    Topic.OTHER,
    "An image is above the level that `--max` sets.",
    """The ceiling applies to every image that ships, whatever its role, because each one adds size and shows
    something of the source. `lines` means `line-tables` here.

    `--max none` also fails a cubin that holds PTX text or register maps.""",
)
