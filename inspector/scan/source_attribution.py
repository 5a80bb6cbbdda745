"""Says which source each image, and each function of a linked image, was compiled from."""

import posixpath
from collections.abc import Callable, Iterable, Sequence

from ...parsers.model import Format, FunctionGroup, HostUnit, Image, Level
from ...parsers.paths import base_name, lacks_ending, may_be_same_file
from ..model.image import DeviceImage, Role

_LINK_STUB = ".stub"  # This host unit registers the output of a device link, and has no device code itself.
_UNNAMED = ""  # In a stripped file, a link input without debug info names no source.


def with_host_units(image: Image, units: Sequence[HostUnit], labelled: str | None) -> Image:
    """Return the image with the sources that the host's compile units or the container's label name.

    These are the only evidence of a compile unit that has no debug info.
    """
    named, units = image.sources, [unit for unit in units if unit.source and not unit.source.endswith(_LINK_STUB)]
    if not units:
        return image._replace(sources=(labelled,)) if labelled and not named else image
    if len(units) == 1 and len(named) == 1 and _may_name(units[0].source, base_name(named[0])):
        return image  # The folders can differ by a prefix map.
    others = [
        labelled if labelled and _may_name(unit.source, labelled) and len(labelled) > len(unit.source) else unit.source
        for unit in units
        if not any(_may_name(unit.source, source) for source in named)
    ]
    is_guess = all(group.level is Level.LINE_DIRECTIVES for group in image.groups if not group.runtime)
    if len(units) == 1 and named and (len(named) == 1 or image.format is Format.PTX) and is_guess:
        # Without a unit, the names came from a list of files, and the other ones were only included.
        own = others[0] if others else next(source for source in named if _may_name(units[0].source, source))
        return image._replace(sources=(own,), groups=tuple(_included_by(own, group) for group in image.groups))
    return image._replace(sources=tuple(dict.fromkeys((*named, *others))))


def _included_by(unit: str, group: FunctionGroup) -> FunctionGroup:
    if group.source in (None, unit):
        return group
    return group._replace(source=unit, included_source=group.included_source or group.source)


def _may_name(recorded: str, source: str) -> bool:
    """Return whether a recorded name, which may lack its folder or its extension, can be that of `source`."""
    if lacks_ending(recorded):
        return may_be_same_file(posixpath.splitext(recorded)[0], posixpath.splitext(source)[0])
    return may_be_same_file(recorded, source)


def with_link_inputs(images: Sequence[DeviceImage]) -> Sequence[DeviceImage]:
    """Return the images of one linked file, with each function attributed to the source of its link input.

    Each input of the device link is one compile unit, and names its source.
    """
    copies: dict[str, dict[Level, dict[str, None]]] = {}
    for image in images:
        if image.role is Role.PRELINK:
            source = image.content.sources[0] if len(image.content.sources) == 1 else _UNNAMED
            for group in image.user_groups:
                for name in group.names:
                    copies.setdefault(name, {}).setdefault(group.level, {})[source] = None
    if not copies:
        return images

    def sources_of(name: str, level: Level) -> Iterable[str]:
        """Return a function's possible sources. Of a template's copies, the link kept one that has `level`."""
        by_level = copies.get(name, {})
        found = by_level.get(level) or {source: None for sources in by_level.values() for source in sources}
        return () if _UNNAMED in found else found

    return [with_sources(image, sources_of) if image.role is Role.CODE else image for image in images]


def with_sources(image: DeviceImage, sources_of: Callable[[str, Level], Iterable[str]]) -> DeviceImage:
    """Give each function the source that `sources_of` names for it, unless that names several."""
    regrouped: dict[FunctionGroup, list[str]] = {}
    met: dict[str, None] = {}
    for group in image.content.groups:
        for name in group.names:
            found = [] if group.runtime else list(sources_of(name, group.level))
            met.update(dict.fromkeys(found))
            source = found[0] if len(found) == 1 else group.source
            regrouped.setdefault(group._replace(source=source, names=()), []).append(name)
    groups = tuple(group._replace(names=tuple(names)) for group, names in regrouped.items())
    renamed = (source for source in image.content.sources if not any(_may_name(source, other) for other in met))
    return image._replace(content=image.content._replace(groups=groups, sources=(*met, *renamed)))
