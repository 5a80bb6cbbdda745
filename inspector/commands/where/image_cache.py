"""Opens images for a log's queries, and keeps the recent ones within a bound on memory."""

from collections import OrderedDict
from typing import Generic, TypeVar

from ....parsers.context import ReadContext
from ....parsers.images import open_view
from ....parsers.images.view import DebugView
from ....parsers.unpack.kinds import identify
from ....parsers.unpack.loader import Loader
from ....parsers.unpack.payload import NO_LABEL, ByteSource, Payload
from ....parsers.unpack.sibling_members import SiblingMembers
from ....parsers.unpack.spools import Spool
from ...scan.scan import ScanOptions
from .answers import CandidateImage

# The loader unpacks into buffers of several megabytes, which a small image must not keep alive.
_COPIED_BELOW = 4 << 20

_Value = TypeVar("_Value")


class RecentValues(Generic[_Value]):
    """Values by image id. The oldest are dropped when their total size passes a bound, but the newest always stays."""

    def __init__(self, most_bytes: int) -> None:
        self._entries: OrderedDict[str, tuple[_Value, int]] = OrderedDict()
        self._free = most_bytes

    def take(self, image_id: str) -> _Value | None:
        """Remove and return the value, or return None if there is none."""
        value, size = self._entries.pop(image_id, (None, 0))
        self._free += size
        return value

    def make_room(self, size: int) -> None:
        """Drop the oldest values until one of this size fits, or none is left."""
        while self._entries and self._free < size:
            self.take(next(iter(self._entries)))

    def add(self, image_id: str, value: _Value, size: int) -> None:
        """Add a value, as the newest, for an id that has none."""
        self.make_room(size)
        self._entries[image_id] = value, size
        self._free -= size


class ImageViews:
    """The views of the images that a scan has listed. One that has not been used lately is opened again."""

    def __init__(self, scan_options: ScanOptions, spools: dict[ByteSource, Spool], most_bytes: int) -> None:
        """Start with no view. Members that the scan left unpacked in `spools` are not unpacked again."""
        self._read_options, self._loader = scan_options.read_options, Loader(scan_options.limits)
        self._loader.unpacked_at = {source: spool.path for source, spool in spools.items()}
        self._recent = RecentValues[DebugView](most_bytes)

    def view_of(self, candidate: CandidateImage) -> DebugView:
        """Return a view of the whole image."""
        image_id, size = candidate.image.id, candidate.image.content.size
        if (view := self._recent.take(image_id)) is None:
            self._recent.make_room(size)
            view = self._open(candidate.payload)
        self._recent.add(image_id, view, size)
        return view

    def _open(self, payload: Payload) -> DebugView:
        data = self._loader.load(payload.source)
        if len(data) < _COPIED_BELOW:
            data = memoryview(bytes(data))
        self._loader.release(always=True)
        context = ReadContext(
            read_options=self._read_options,
            limits=self._loader.limits_for(len(data)),
            label=payload.label or NO_LABEL,
            input_path=payload.source.path,
            payload=payload,
            neighbours=SiblingMembers(self._loader),
        )
        return open_view(payload.kind or identify(data, in_device_container=True), data, context)
