"""Reads images whose offload target is a CPU. Nothing marks their kernels, so these are recognised by name."""

import re

from ..context import ReadContext
from ..errors import Unsupported
from ..formats import elf
from ..model import Format
from .elf_view import ElfView, defined_functions
from .view import DebugView

OPENMP_KERNEL = re.compile(r"__omp_offloading_\w+_l\d+(?:_\d+)?")


def view(data: memoryview, context: ReadContext) -> DebugView:
    """Return a view of an ELF image for a CPU."""
    image = elf.Elf(data)
    if image.section(".opd") and image.section(".debug_line"):
        raise Unsupported("the symbols name function descriptors (PowerPC64 ELFv1), which cannot be matched to lines")
    kernels = frozenset(context.label.kernels)
    functions = defined_functions(image, lambda name, _: name in kernels or bool(OPENMP_KERNEL.fullmatch(name)))
    return ElfView(Format.CPU_ELF, image, functions, context)
