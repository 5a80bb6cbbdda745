"""Images for a CPU as the offload target. Their kernels bear no mark, so names have to tell."""

import re

from ..context import Context
from ..errors import Unsupported
from ..formats import elf
from ..model import Format, Image
from .elf_code import defined_functions, read_elf_image

OPENMP_KERNEL = re.compile(r"__omp_offloading_\w+_l\d+(?:_\d+)?")


def read(data: memoryview, context: Context) -> Image:
    image = elf.Elf(data)
    if image.section(".opd") and image.section(".debug_line"):
        raise Unsupported("the symbols name function descriptors (PowerPC64 ELFv1), which cannot be matched to lines")
    kernels = frozenset(context.label.kernels)
    functions = defined_functions(image, lambda name, _: name in kernels or bool(OPENMP_KERNEL.fullmatch(name)))
    return read_elf_image(Format.CPU_ELF, image, functions, context)
