"""Short names for the sources of the images of one file."""

from collections import Counter
from collections.abc import Sequence

from ...parsers.paths import base_name, components, told_apart
from .image import DeviceImage, Role


def short_names(images: Sequence[DeviceImage]) -> dict[str, str]:
    """Beside a namesake whose folder is not recorded, a source keeps its own."""
    short = told_apart(source for image in images for source in image.content.sources)
    unplaced = unplaced_namesakes(images)
    return {path: "/".join(components(path)[-2:]) if name in unplaced else name for path, name in short.items()}


def unplaced_namesakes(images: Sequence[DeviceImage]) -> set[str]:
    """Sources that are recorded by a base name alone, which another compile for the same target has too."""
    kinds = Counter(
        (image.members, image.target, image.format, base_name(source))
        for image in images
        if image.role is Role.CODE
        for source in image.content.sources
    )
    repeated = {kind[-1] for kind, count in kinds.items() if count > 1}
    return repeated.intersection(source for image in images for source in image.content.sources)
