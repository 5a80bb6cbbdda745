"""Finds code that a `unit` or `kernel` glob may or may not mean.

Code without debug info names its source badly or not at all, and is just what a floor is there to catch.
"""

from collections.abc import Iterator, Sequence

from ...parsers.model import FunctionGroup, Level
from ..model.globs import last_component, matches_path, names_one_file
from ..model.image import DeviceImage
from ..model.selection import Selector, possible_sources
from ..symbols.names import signature_of
from .policy import Terms


def unplaced(images: Sequence[DeviceImage], selector: Selector, terms: Terms) -> Iterator[DeviceImage]:
    """The images in which such code would break `terms` if the glob did mean it."""
    is_one_unit = len(selector.unit) == 1 and names_one_file(selector.unit[0])
    found_for = {image.arch for image in images if is_one_unit and selector.split(image, image.leading_groups)[0]}
    for image in images:
        candidates, _ = selector._replace(unit=()).split(image, image.leading_groups)
        _, others = selector.split(image, candidates)
        if image.arch not in found_for and any(_breaks(g, terms) and _may_match(image, g, selector) for g in others):
            yield image


def undemangled(images: Sequence[DeviceImage], selector: Selector, terms: Terms) -> Iterator[DeviceImage]:
    """The images with a function that would break `terms`, and whose signature the glob could not be tried on."""
    for image in images:
        _, others = Selector(kernel=selector.kernel).split(image, image.leading_groups)
        if any(signature_of(name) is None for group in others if _breaks(group, terms) for name in group.names):
            yield image


def _breaks(group: FunctionGroup, terms: Terms) -> bool:
    is_low = terms.require is not None and group.level < terms.require
    return is_low or (terms.max is not None and group.level > terms.max) or bool(terms.fail_on)


def _may_match(image: DeviceImage, group: FunctionGroup, selector: Selector) -> bool:
    sources = possible_sources(image, group)
    if not sources or not (group.source or all(unit.source for unit in image.host_units)):
        return True
    # A file symbol holds a base name only, so any folder that the glob asks for may be the right one.
    endings = tuple(map(last_component, selector.unit))
    if any(matches_path(s, selector.unit if group.source or "/" in s else endings) for s in sources):
        return True
    # Without DWARF, the name of a generated unit tells the stem of its source, and not its ending.
    guessed = (u.source for u in image.host_units if u.generated_by and u.level in (None, Level.NONE))
    stems = {_stem(source) for source in guessed if source in sources and not group.source}
    return any(names_one_file(glob) and _stem(glob) in stems for glob in endings)


def _stem(name: str) -> str:
    return name.rpartition(".")[0]
