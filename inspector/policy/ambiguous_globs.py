"""Finds code that a `unit` or `kernel` glob may or may not mean.

Code without debug info names its source incompletely or not at all, and a floor must not miss it for that reason.
"""

import re
from collections.abc import Iterator, Sequence

from ...parsers.model import FunctionGroup, Level
from ...parsers.paths import stem_of
from ..model.globs import last_component, names_one_file
from ..model.image import DeviceImage
from ..model.selection import Selector, possible_sources
from ..model.unit_globs import may_mean
from ..symbols.names import signature_of
from .policy import Thresholds

_UNITY_STEM = r"unity_\w+_(?:cu|hip|c|cxx)|.+-unity\d+"  # CMake and Meson name a unity build's source so.


def ambiguous_by_unit(
    images: Sequence[DeviceImage], selector: Selector, thresholds: Thresholds, is_filter: bool
) -> Iterator[DeviceImage]:
    """Yield the images with code that a unit glob may cover, and that would then break `thresholds`.

    A filter selects even the code that it only may cover. That code is then judged, and so is not ambiguous.
    """
    is_one_unit = len(selector.unit) == 1 and names_one_file(selector.unit[0])
    found_for = {image.arch for image in images if is_one_unit and selector.split(image, image.judged_groups)[0]}
    for image in images:
        candidates, _ = selector._replace(unit=()).split(image, image.judged_groups)
        _, others = selector.split(image, candidates, when_unsure=is_filter)
        if image.arch not in found_for and any(
            _breaks(g, thresholds) and _may_match(image, g, selector) for g in others
        ):
            yield image


def ambiguous_by_kernel(
    images: Sequence[DeviceImage], selector: Selector, thresholds: Thresholds
) -> Iterator[DeviceImage]:
    """Yield the images with a function that would break `thresholds`, and whose name could not be demangled."""
    for image in images:
        _, others = Selector(kernel=selector.kernel).split(image, image.judged_groups)
        if any(signature_of(name) is None for group in others if _breaks(group, thresholds) for name in group.names):
            yield image


def _breaks(group: FunctionGroup, thresholds: Thresholds) -> bool:
    is_low = thresholds.require is not None and group.level < thresholds.require
    return is_low or (thresholds.max is not None and group.level > thresholds.max) or bool(thresholds.fail_on)


def _may_match(image: DeviceImage, group: FunctionGroup, selector: Selector) -> bool:
    sources = possible_sources(image, group)
    if not sources or not (group.source or all(unit.source for unit in image.host_units)):
        return True
    # A file symbol holds a base name only, so any folder that the glob asks for may be the right one.
    endings = tuple(map(last_component, selector.unit))
    if any(may_mean(s, selector.unit if group.source or "/" in s else endings) for s in sources):
        return True
    if group.level is not Level.NONE:
        return False
    # Device code without lines does not name the sources of a unity build. The host's lines may.
    if any(may_mean(source, selector.unit) for unit in image.host_units for source in unit.included_sources):
        return True
    # A unit with the usual name of a unity source is ambiguous too, though other names prove nothing.
    return any(re.fullmatch(_UNITY_STEM, stem_of(source)) for source in sources)
