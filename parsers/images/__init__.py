"""One module per image format. Each has `view(data, context)`, which returns a `DebugView`."""

from ..context import ReadContext
from ..model import Image
from ..unpack.kinds import Kind
from .summarize import summarize
from .view import DebugView


def open_view(kind: Kind, data: memoryview, context: ReadContext) -> DebugView:
    view: DebugView = kind.module.view(data, context)
    return view


def read_image(kind: Kind, data: memoryview, context: ReadContext) -> Image:
    return summarize(open_view(kind, data, context))
