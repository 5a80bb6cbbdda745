"""Reads device code in textual LLVM IR, which is what LLVM's bug reports carry."""

from ..context import ReadContext
from ..formats.llvm_text.module import TextModule
from ..model import Format
from .llvm.module_view import ModuleView
from .view import DebugView


def view(data: memoryview, context: ReadContext) -> DebugView:
    """Return a view of a module in textual IR."""
    return ModuleView(TextModule(data), Format.LLVM_TEXT, len(data), context)
