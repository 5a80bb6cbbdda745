"""Gives short, distinct names to the sources of the images in one file."""

from collections import Counter
from collections.abc import Sequence

from ...parsers.paths import base_name, components, lacks_ending, shortest_unique_names, stem_of
from .image import DeviceImage, Role


def short_names(images: Sequence[DeviceImage]) -> dict[str, str]:
    """Map each source path to its shortest unique name.

    A source keeps its folder if another one with the same base name is recorded without a folder.
    """
    short = shortest_unique_names(source for image in images for source in image.content.sources)
    ambiguous = ambiguous_base_names(images)
    return {path: "/".join(components(path)[-2:]) if name in ambiguous else name for path, name in short.items()}


def ambiguous_base_names(images: Sequence[DeviceImage]) -> set[str]:
    """Return the sources that are recorded without a folder, where another source in the file has the same name."""
    compiles = Counter(
        (image.members, image.target, image.format, base_name(source))
        for image in images
        if image.role is Role.CODE
        for source in image.content.sources
    )
    repeated = {name for (*_, name), count in compiles.items() if count > 1}
    return repeated.intersection(source for image in images for source in image.content.sources)


def with_namesakes_marked(images: Sequence[DeviceImage]) -> list[DeviceImage]:
    """Mark each image whose source could be either of two sources in the file.

    nvcc may record a source without its extension. If a file has two called `solver`, for example, nothing shows
    which of them is solver.cu and which is solver.cpp.
    """
    code = [image for image in images if image.role is Role.CODE]
    units = Counter((i.target, i.format, stem_of(source)) for i in code for source in i.content.sources)
    shared = {stem for (_, _, stem), count in units.items() if count > 1}
    return [
        image._replace(has_namesake=True)
        if any(lacks_ending(source) and stem_of(source) in shared for source in image.content.sources)
        else image
        for image in images
    ]
