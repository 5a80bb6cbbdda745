"""What the rules about mixed levels share."""

from ...parsers.model import Level
from ..model.image import DeviceImage, Groups
from . import advice
from .rule import Advice


def telling_kernels(image: DeviceImage) -> Groups:
    return tuple([group for group in image.kernel_groups if not advice.may_have_nothing_to_describe(group)])


def usual_level(counts: dict[Level, int]) -> Level:
    """The commonest level. In a tie the lower one is odd, as a loss is likelier than a gain."""
    return max(counts, key=lambda level: (counts[level], level))


def to_even(image: DeviceImage, odd: Level, usual: Level, cause: str) -> Advice:
    if odd > usual:
        return Advice(cause, f"if the debug info is not meant to ship, {advice.to_stay_within(image, usual)}")
    given = advice.to_reach(image, usual, cause)
    return given._replace(fix=f"for every source and target: {given.fix}") if given.flags else given
