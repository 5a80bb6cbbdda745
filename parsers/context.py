"""What an image reader is given besides the bytes."""

import os
from collections.abc import Iterable, Iterator

from .binary.files import native_path, open_any
from .limits import Limits
from .model import Inquiry
from .records import NamedTuple
from .unpack.payload import Label


class Context(NamedTuple):
    inquiry: Inquiry
    limits: Limits
    label: Label
    input_path: str

    def side_files(self, names: Iterable[str]) -> Iterator[memoryview]:
        """Each name as recorded, and relative to the input's folder."""
        folders = ("", os.path.dirname(self.input_path), os.path.dirname(os.path.realpath(self.input_path)))
        return open_any(os.path.join(folder, native_path(name)) for name in names for folder in folders)
