"""Defines what an image reader is given besides the image's bytes."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .binary.files import native_path, open_any
from .limits import Limits
from .model import ReadOptions
from .unpack.payload import EntryLabel, Payload
from .unpack.sibling_members import SiblingMembers


class ReadContext(NamedTuple):
    """The options and limits for reading one image, and the means to find the files that it refers to."""

    read_options: ReadOptions
    limits: Limits
    label: EntryLabel
    input_path: str
    payload: Payload | None = None
    neighbours: SiblingMembers | None = None

    @property
    def member(self) -> str | None:
        """The name of the package member that is or contains the payload being read."""
        return self.payload.members[self.payload.packaged - 1] if self.payload and self.payload.package else None

    def in_package(self, path: str) -> Iterator[memoryview]:
        """Yield the contents of the members of the same package that may be the file at `path`."""
        return self.neighbours.named(self.payload, path) if self.neighbours and self.payload else iter(())

    def side_files(self, names: Sequence[str]) -> Iterator[memoryview]:
        """Yield the contents of each candidate for a file that the image refers to.

        `names` are alternative spellings of its path. The search covers the same package, the paths as recorded, and
        the input's folder.
        """
        yield from self.in_package(names[0])
        folders = ("", os.path.dirname(self.input_path), os.path.dirname(os.path.realpath(self.input_path)))
        yield from open_any(os.path.join(folder, native_path(name)) for name in names for folder in folders)
