"""Decides what each image is to the program: the user's code, or something that came along."""

from collections.abc import Sequence

from ...parsers.model import Format, Level
from ...parsers.read import ReadImage
from ..model.image import DeviceImage, Role
from .vendor_libraries import vendors_of


def with_roles(images: Sequence[DeviceImage], found: Sequence[ReadImage]) -> list[DeviceImage]:
    """Return the images of one host, or of one bare device file, with their roles and vendors set."""
    is_linked = bool(images[0].host and images[0].host.linked)
    vendors = vendors_of(images) if is_linked else [None] * len(images)
    is_input = [is_linked and bool(item.payload.placement and item.payload.placement.relocatable) for item in found]
    linked_kernels: dict[str | None, set[str]] = {}
    if any(is_input):
        for image, vendor, relocatable in zip(images, vendors, is_input, strict=True):
            if image.format is Format.CUBIN and image.content.groups and not vendor and not relocatable:
                linked_kernels.setdefault(image.arch, set()).update(image.kernels)
    assigned = []
    for image, item, vendor, relocatable in zip(images, found, vendors, is_input, strict=True):
        if item.payload.label and item.payload.label.embedded:
            role = Role.EMBEDDED
        elif vendor:
            role = Role.VENDOR
        elif not image.content.groups and image.level is not Level.UNKNOWN:
            role = Role.EMPTY
        elif relocatable and _was_linked(image, linked_kernels):
            role = Role.PRELINK
        else:
            role = Role.CODE
        assigned.append(image if role is image.role else image._replace(role=role, vendor=vendor))
    return assigned


def _was_linked(image: DeviceImage, linked_kernels: dict[str | None, set[str]]) -> bool:
    """Return whether a relocatable image went into a cubin of the same file.

    PTX without such a cubin is compiled and linked by the driver, so it is the code that runs.
    """
    if image.format is Format.PTX:
        kernels = image.kernels
        return image.arch in linked_kernels and (not kernels or not linked_kernels[image.arch].isdisjoint(kernels))
    return image.level is not Level.UNKNOWN or bool(linked_kernels)
