"""Device bitcode."""

from ..context import Context
from ..errors import Unsupported
from ..formats.bitcode.module import Module
from ..model import Format
from .llvm.module_view import ModuleView
from .view import DebugView


def view(data: memoryview, context: Context) -> DebugView:
    module = Module(data, context.inquiry.may_shortcut)
    if module.has_siblings:
        raise Unsupported("the bitcode holds several modules, as llvm-cat and -fsplit-lto-unit write it")
    return ModuleView(module, Format.BITCODE, len(data), context)
