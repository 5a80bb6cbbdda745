"""Finds the linked program that holds an object's LTO IR, and so shows what became of it.

nvcc copies every input of the device link into the program, so the proof is that the bytes are the same.
"""

from collections.abc import Iterator, Sequence

from ...parsers.model import Format
from ..model.image import DeviceImage, ProxyImage, Role
from ..model.selection import Selector, narrowed


def links_by_digest(programs: Sequence[Sequence[DeviceImage]], wanted: Selector) -> dict[str, ProxyImage]:
    """Map the digest of each linked piece of LTO IR to the lowest cubin of the best program that holds it."""
    links: dict[str, ProxyImage] = {}
    for images in programs:
        inputs = [image for image in images if image.format is Format.NVVM_LTO and image.role is Role.PRELINK]
        lowest = min(_cubins(images, wanted), key=lambda cubin: cubin.level, default=None) if inputs else None
        for digest in filter(None, (image.content.digest for image in inputs)):
            if lowest and (digest not in links or lowest.level > links[digest].level):
                links[digest] = lowest
    return links


def with_link(image: DeviceImage, links: dict[str, ProxyImage]) -> DeviceImage:
    """Return the image with `linked_as` set, if it is LTO IR that an audited program was linked from."""
    link = links.get(image.content.digest or "") if image.role is Role.CODE else None
    return image._replace(linked_as=link) if link else image


def _cubins(images: Sequence[DeviceImage], wanted: Selector) -> Iterator[ProxyImage]:
    """Yield the levels by which `--require` judges the selected cubins.

    Nothing records which cubin a link input went into.
    """
    for image in images:
        if image.role is Role.CODE and image.format is Format.CUBIN and not image.content.problem:
            selected = narrowed(image, wanted)
            yield from (ProxyImage(image.id, group.level) for group in (selected.judged_groups if selected else ()))
