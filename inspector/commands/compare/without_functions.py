"""Compares what has no function to be matched by: the debug info of variables, and images in a private format."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ....parsers.model import Format, Level
from ....parsers.privacy import Public
from ...model.image import DeviceImage, Role
from ...scan.lto_inputs import recorded_request
from .builds import Build

_Key = tuple[str | None, Format, str | None]  # These are the target, the format and the new side's member.


class ImageChange(NamedTuple):
    """A change of level, certain or possible, in the images of one target and format in one member."""

    direction: Public
    """Either "fell" or "rose"."""
    arch: Public | None
    """The target of the images, or None if they name no processor."""
    format: Format
    """The format of the images."""
    member: str | None
    """The file of a folder or member of an archive in the new build. It is None if it has no counterpart or name."""


class FunctionlessChanges(NamedTuple):
    """The changes in images that have no function by which they could be matched."""

    variables: list[ImageChange]
    """The images in which debug info that describes only variables appeared or disappeared."""
    private: list[ImageChange]
    """The images in a private format whose level cannot be read, and may have moved in the given direction."""
    matched: int
    """The number of images without a function that were compared by the debug info of their variables."""


def compare_without_functions(old: Build, new: Build, paired: Mapping[str, str]) -> FunctionlessChanges:
    """Return the changes that no function shows.

    `paired` maps each new member to its old one. The members without a counterpart are compared as one group.
    """
    before = _grouped_images(old, {earlier: later for later, earlier in paired.items()})
    after = _grouped_images(new, {later: later for later in paired})
    variables, private, matched = [], [], 0
    for key in filter(before.__contains__, after):
        arch, image_format, member = key
        for direction, lower, higher in (("rose", before[key], after[key]), ("fell", after[key], before[key])):
            change = ImageChange(direction, arch, image_format, member or None)
            if _gained_variables(lower, higher, is_one_member=member is not None):
                variables.append(change)
            if _may_be_higher(_private(lower), _private(higher)):
                private.append(change)
        matched += min(sum(map(_has_only_variables, images)) for images in (before[key], after[key]))
    return FunctionlessChanges(variables, private, matched)


def _grouped_images(build: Build, members: Mapping[str, str]) -> dict[_Key, list[DeviceImage]]:
    grouped: dict[_Key, list[DeviceImage]] = {}
    for _, member, image, _ in build.images:
        if image.role in (Role.CODE, Role.EMPTY) and not image.damage:
            grouped.setdefault((image.arch, image.format, members.get(member)), []).append(image)
    return grouped


def _has_only_variables(image: DeviceImage) -> bool:
    return not image.content.groups and image.content.unused_level is Level.FULL


def _gained_variables(lower: list[DeviceImage], higher: list[DeviceImage], is_one_member: bool) -> bool:
    """Return whether `higher` has debug info for variables that `lower` lacks.

    Images without debug info have no name to be matched by, so they are counted. A link can merge images, so a
    different count proves a change only if `lower` has no full debug info, or both are one member with as many images.
    """
    if any(image.content.unused_level is Level.UNKNOWN for image in (*lower, *higher)):
        return False
    unused = [sum(image.content.unused_level is Level.FULL for image in side) for side in (lower, higher)]
    full = [sum(Level.FULL in (image.level, image.content.unused_level) for image in side) for side in (lower, higher)]
    is_alike = is_one_member and len(lower) == len(higher)
    return unused[0] < unused[1] and full[0] < full[1] and (is_alike or not full[0])


def _private(images: list[DeviceImage]) -> list[DeviceImage]:
    return [image for image in images if image.level is Level.UNKNOWN]


def _may_be_higher(lower: list[DeviceImage], higher: list[DeviceImage]) -> bool:
    """Return False if each image of `higher` has the same bytes as one of `lower`, or options that ask for no more."""
    below, above = list(_requests(lower, unless_in=higher)), list(_requests(higher, unless_in=lower))
    if not (below and above):
        return False
    if Level.UNKNOWN in (*below, *above):
        return True
    if len(below) == len(above):
        return any(high > low for low, high in zip(sorted(below), sorted(above), strict=True))
    return max(above) > min(below)


def _requests(images: list[DeviceImage], unless_in: list[DeviceImage]) -> Iterator[Level]:
    """Yield the level that each image's recorded options ask for, unless the same bytes are in `unless_in`."""
    unchanged = {image.content.digest for image in unless_in} - {None}
    return (recorded_request(image) or Level.UNKNOWN for image in images if image.content.digest not in unchanged)
