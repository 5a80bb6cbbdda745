"""Device IR as text, which is what LLVM's bug reports carry."""

from ..context import Context
from ..formats.llvm_text.module import Module
from ..model import Format
from .llvm.module_view import ModuleView
from .view import DebugView


def view(data: memoryview, context: Context) -> DebugView:
    return ModuleView(Module(data), Format.LLVM_TEXT, len(data), context)
