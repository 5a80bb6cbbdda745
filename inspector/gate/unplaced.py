"""Finds code that a `unit` glob may or may not mean.

Code without debug info names its source badly or not at all, and is just what a floor is there to catch.
"""

from collections.abc import Iterator, Sequence

from ...parsers.model import FunctionGroup
from ..model.image import DeviceImage
from ..model.selection import Selector, has_wildcard, matches_path, possible_sources
from .policy import Terms


def unplaced(images: Sequence[DeviceImage], selector: Selector, terms: Terms) -> Iterator[DeviceImage]:
    """The images in which such code would break `terms` if the glob did mean it."""
    is_one_unit = len(selector.unit) == 1 and not has_wildcard(selector.unit[0])
    found_for = {image.arch for image in images if is_one_unit and selector.split(image, image.leading_groups)[0]}
    for image in images:
        candidates, _ = selector._replace(unit=()).split(image, image.leading_groups)
        _, others = selector.split(image, candidates)
        if image.arch not in found_for and any(_breaks(g, terms) and _may_match(image, g, selector) for g in others):
            yield image


def _breaks(group: FunctionGroup, terms: Terms) -> bool:
    is_low = terms.require is not None and group.level < terms.require
    return is_low or (terms.max is not None and group.level > terms.max) or bool(terms.fail_on)


def _may_match(image: DeviceImage, group: FunctionGroup, selector: Selector) -> bool:
    sources = possible_sources(image, group)
    endings = tuple(glob.rpartition("/")[2] for glob in selector.unit)
    # A file symbol holds a base name only, so any folder that the glob asks for may be the right one.
    return not (sources and all(sources)) or any(
        matches_path(s, selector.unit if group.source or "/" in s else endings) for s in sources
    )
