"""Finds the objects and static libraries of a build whose device code went into one of its other files."""

from collections.abc import Hashable, Sequence
from enum import IntEnum

from ...parsers.model import Level
from .image import DeviceImage, Groups, Role

Binary = Sequence[DeviceImage]
"""The images of one object, library or program."""


class _Stage(IntEnum):
    """How far along in a build a file is."""

    OBJECT = 0
    ARCHIVE = 1
    LINKED = 2


def intermediate_files(binaries: Sequence[Binary]) -> set[int]:
    """Return the indexes of the binaries whose kernels are all in one later binary, at the same targets and levels.

    An object whose level the link changed is therefore not among them, and neither is a damaged one.
    """
    stages = list(map(_stage, binaries))
    first, last = min(stages, default=0), max(stages, default=0)
    holders: dict[Hashable, set[int]] = {}
    for index, images in enumerate(binaries):
        for image in images if stages[index] > first else ():
            for key in (*_functions(image, image.content.groups), _fingerprint(image)):
                holders.setdefault(key, set()).add(index)
    intermediate = set()
    for index, images in enumerate(binaries):
        if stages[index] < last and (keys := _contents(images)):
            holding_all = set.intersection(*(holders.get(key, set()) for key in keys))
            if any(stages[other] > stages[index] for other in holding_all):
                intermediate.add(index)
    return intermediate


def _stage(images: Binary) -> _Stage:
    if any(image.host and image.host.linked for image in images):
        return _Stage.LINKED
    return _Stage.ARCHIVE if any(image.members for image in images) else _Stage.OBJECT


def _contents(images: Binary) -> list[Hashable]:
    """Return what another binary must hold to stand for this one, or nothing if that cannot be told."""
    keys: list[Hashable] = []
    for image in images:
        if image.level is Level.UNKNOWN and not image.content.digest:
            return []
        # A link leaves a bare image as it is, and the name of a shader, which is usually `main`, proves nothing.
        if image.level is Level.UNKNOWN or not image.host:
            keys.append(_fingerprint(image))
        if image.role is not Role.EMPTY:
            keys += _functions(image, image.judged_groups)
    return keys


def _functions(image: DeviceImage, groups: Groups) -> list[Hashable]:
    return [(image.arch, name, group.level) for group in groups for name in group.names]


def _fingerprint(image: DeviceImage) -> Hashable:
    return image.content.digest or (image.format, image.content.size)
