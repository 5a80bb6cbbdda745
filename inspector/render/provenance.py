"""What a binary says about how it was built, gathered over its images."""

from collections.abc import Sequence

from ...parsers.provenance import Recorded
from ..model.report import FileReport


def compilers_in(files: Sequence[FileReport]) -> list[str]:
    found: dict[str | None, None] = {}
    for image in (image for file in files for image in file.images):
        found |= dict.fromkeys(image.content.made_by)
        found |= dict.fromkeys(unit.producer for unit in image.host_units)
        found |= dict.fromkeys(image.host.producers if image.host else ())
    return list(filter(None, found))


def recorded_in(files: Sequence[FileReport]) -> list[Recorded]:
    found: dict[Recorded | None, None] = {}
    for image in (image for file in files for image in file.images):
        found |= dict.fromkeys((*image.content.recorded, *(unit.recorded for unit in image.host_units)))
    return [item for item in found if item and item.arguments]


def files_with_lines(files: Sequence[FileReport]) -> list[str]:
    """The translation units come first, so that system headers are what a shortened list leaves out."""
    contents = [image.content for file in files for image in file.images]
    units = {source.rpartition("/")[2] for content in contents for source in content.sources}
    paths = {path for file in files for image in file.images for path in image.examination.line_files}
    return sorted(paths, key=lambda path: (path.rpartition("/")[2] not in units, path))
