"""Accounts for the members of a package that `--exclude` left unread."""

from pathlib import PurePosixPath

from ...parsers.errors import Problem, ProblemKind
from ...parsers.read import PayloadContents, ReadImage, unknown_image
from ...parsers.unpack.payload import from_root
from ..inputs.files import InputFile, Inputs

_STILL_SHIPS = Problem(ProblemKind.OPAQUE, "it is a link to an excluded member", "exclude both names, or neither")


def without_excluded(file: InputFile, contents: PayloadContents, inputs: Inputs) -> PayloadContents:
    """Count the excluded members in `inputs`, and return the contents without them.

    A link that is not excluded gives its target a name under which it should have been read, so it counts as unread.
    """
    excluded = [payload.members for payload in contents.links if payload.is_excluded]
    inputs.count_excluded(len(set(excluded)), file.arguments)
    inputs.used_exclusions.update(*(inputs.exclusion.matching(file.path, members) for members in excluded))
    unread = set()
    for *outer, name in excluded:
        path = PurePosixPath(from_root(name))
        unread |= {(*outer, str(place)) for place in (path, *path.parents)}
    links = [payload for payload in contents.links if not payload.is_excluded]
    broken = [link._replace(problem=_STILL_SHIPS) for link in links if (*link.members[:-1], link.leads_to) in unread]
    images = [*contents.images, *(ReadImage(link, unknown_image(link)) for link in broken)]
    return contents._replace(images=images, links=links)
