"""Reads device images. Each format has a module whose `view(data, context)` returns a `DebugView`."""

from ..context import ReadContext
from ..model import Image
from ..unpack.kinds import Kind
from .summarize import summarize
from .view import DebugView


def open_view(kind: Kind, data: memoryview, context: ReadContext) -> DebugView:
    """Return a view of the image, from the module that reads its format."""
    view: DebugView = kind.module.view(data, context)
    return view


def read_image(kind: Kind, data: memoryview, context: ReadContext) -> Image:
    """Read an image and return its summary."""
    return summarize(open_view(kind, data, context))
