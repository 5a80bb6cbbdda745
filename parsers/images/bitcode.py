"""Reads device code in LLVM bitcode."""

from ..context import ReadContext
from ..errors import Unsupported
from ..formats.bitcode.module import BitcodeModule
from ..model import Format
from .llvm.module_view import ModuleView
from .view import DebugView


def view(data: memoryview, context: ReadContext) -> DebugView:
    """Return a view of a bitcode file with one module."""
    module = BitcodeModule(data, context.read_options.may_shortcut)
    if module.has_siblings:
        raise Unsupported("the bitcode holds several modules, as llvm-cat and -fsplit-lto-unit write it")
    return ModuleView(module, Format.BITCODE, len(data), context)
