"""One module per image format. Each has `view(data, context)`, which returns a `DebugView`."""

from ..context import Context
from ..model import Detail, FunctionDetail, Image, LineUse
from ..paths import has_suffix
from ..unpack.kinds import Kind
from .summarize import summarize
from .view import DebugView


def open_view(kind: Kind, data: memoryview, context: Context) -> DebugView:
    view: DebugView = kind.module.view(data, context)
    return view


def read_image(kind: Kind, data: memoryview, context: Context) -> Image:
    return image_of(open_view(kind, data, context), context.detail)


def image_of(view: DebugView, detail: Detail) -> Image:
    image = summarize(view)
    if detail.deep:
        details = {f.name: FunctionDetail(view.line_coverage(f), view.variables(f)) for f in view.functions()}
        image = image._replace(details=details)
    if detail.line_files or detail.lines_of:
        uses = {LineUse(row.file, row.line, f.name) for f in view.functions() for row in view.rows(f) if row.line}
        wanted = sorted(use for use in uses if detail.lines_of and has_suffix(use.file, detail.lines_of))
        image = image._replace(line_files=tuple(sorted({use.file for use in uses})), lines=tuple(wanted))
    return image
