from ...parsers.model import EmbeddedText, Level, StaleDebugData
from ...parsers.sentences import sentence
from ..model.image import DeviceImage, Groups, Role, count_by_level
from ..model.report import Severity
from ..toolchains import toolchain_of
from ..toolchains.advice import Advice, Exempt
from ..wording import byte_size, listed
from .rule import Hit, Rule, Subject, Topic


def check(image: DeviceImage, groups: Groups, ceiling: Level, subject: Subject) -> Hit | None:
    high = tuple(group for group in groups if group.level > ceiling)
    traces = _traces(image) if ceiling is Level.NONE else []
    if ceiling < Level.FULL and _has_discarded_variables(image, groups):
        traces.append("the variables of a discarded copy")
    if (unused := image.content.unused_level) > ceiling:
        traces.insert(0, "DWARF with variables or types" if unused is Level.FULL else "DWARF units")
    if not high and not traces:
        return None
    holds = listed([*count_by_level(high), *traces], most=5)
    user = tuple(group for group in high or groups if not group.runtime)
    seen = sentence("{} has {} ({})", subject.name_of(image, user), holds, byte_size(image.content.debug_bytes))
    if image.content.is_split_dwarf:
        given = Advice(
            "-gsplit-dwarf wrote this file", "leave it out of what ships, or exempt it", exempt=Exempt.FORMAT
        )
    elif image.role is Role.VENDOR or (high and not user):
        fix = "link a build of that library without debug info, or exempt it"
        given = Advice("a prebuilt library or runtime brought its own debug info", fix, exempt=Exempt.KERNELS)
    else:
        toolchain = toolchain_of(image)
        given = toolchain.to_stay_within(ceiling, toolchain.why_above())
    named = tuple(group for group in user if group.kernel) or user or high
    return Hit(image, f"{{images}} {{is}} above {ceiling}", seen, given, named, bound=ceiling)


def _has_discarded_variables(image: DeviceImage, groups: Groups) -> bool:
    """They give the function no level, and ship all the same."""
    is_stale = any(group.stale is StaleDebugData.MISLEADING for group in groups)
    return is_stale and EmbeddedText.REGISTER_MAPS in image.content.embedded_text


def _traces(image: DeviceImage) -> list[str]:
    """What debug info can leave behind without giving any function a level."""
    content = image.content
    if image.level is not Level.NONE:
        return [*content.embedded_text]
    left = {"build paths": content.absolute_paths, "debug metadata": content.has_debug_unit}
    return [*content.embedded_text, *(name for name, is_there in left.items() if is_there)]


RULE = Rule(
    "above-maximum",
    Severity.ERROR,
    Topic.OTHER,
    "An image is above the level that `--max` sets.",
    """The ceiling applies to every image that ships, whatever its role, because each one adds size and shows
    something of the source. `lines` means `line-tables` here.

    `--max none` also fails an image that has no lines and still holds source text, build paths, debug metadata,
    PTX text or register maps. A device `.dwo` or `.dwp`, DWARF that has lost its line table, and a unit that has
    variables and no function are judged by what they describe.""",
)
