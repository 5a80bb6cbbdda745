"""Defines what the rules are given, which is the device code of one program or library."""

from collections.abc import Sequence
from functools import cached_property

from ...parsers.model import Host, Level
from ...parsers.sentences import FilePath, sentence
from ..model.fix import Goal
from ..model.image import DeviceImage, Groups, Role
from ..model.selection import possible_sources
from ..model.source_names import ambiguous_base_names, short_names
from ..model.supplier import Supplier


class Program:
    """One program or library: a file, or a member of a zip or tar archive."""

    def __init__(
        self,
        *,
        path: str,
        members: tuple[str, ...],
        images: Sequence[DeviceImage],
        hosts: Sequence[Host],
        goal: Goal,
        supplier: Supplier | None = None,
    ) -> None:
        self.path = path
        self.members = members
        self.images = images
        self.hosts = hosts
        self.goal = goal  # This is what the policy demands, leaving its overrides aside.
        self.supplier = supplier
        self.readable = [image for image in images if image.content.level is not Level.UNKNOWN]
        self.code = [image for image in self.readable if image.role is Role.CODE and image.user_groups]
        # Most libraries have no line in any function, and most rules then have nothing to look at.
        self.code_with_lines = [image for image in self.code if image.level is not Level.NONE]

    def source_names(self, image: DeviceImage, groups: Groups = ()) -> list[str]:
        """Return short names for the sources of `groups`, or of the whole image if they name none."""
        sources = [source for group in groups for source in possible_sources(image, group)]
        if not groups or len(image.content.sources) == 1:
            sources = sources or list(image.content.sources)
        return [self._short_names.get(source) or FilePath(source) for source in sources]

    @cached_property
    def one_image_of_each_kind(self) -> list[DeviceImage]:
        """One of the user's images for each programming model, format, target and level in this program."""
        own = (image for image in self.images if image.role in (Role.CODE, Role.PRELINK))
        return list({(image.model, image.format, image.arch, image.level): image for image in own}.values())

    @cached_property
    def all_source_names(self) -> set[str]:
        """The short names of all the user's sources in this program."""
        return {name for image in self.code for name in self.source_names(image)}

    @cached_property
    def _short_names(self) -> dict[str, str]:
        ambiguous = {
            name: sentence("{} (one of several; -p finds its folder)", FilePath(name))
            for name in ambiguous_base_names(self.images)
        }
        return {source: FilePath(name) for source, name in short_names(self.images).items()} | ambiguous
