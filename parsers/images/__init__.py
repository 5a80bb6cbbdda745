"""One module per image format. Each has `read(data, context)`, which returns an `Image`."""

from ..context import Context
from ..lazy import load_module
from ..model import Image
from ..unpack.payload import Kind

# Imported when their kind is first met.
READERS = {
    Kind.AMDGCN: "amdgcn",
    Kind.BITCODE: "bitcode",
    Kind.CPU_ELF: "cpu_elf",
    Kind.CUBIN: "cubin",
    Kind.PATCH_TOKENS: "patch_tokens",
    Kind.PTX: "ptx",
    Kind.SPIRV: "spirv",
    Kind.ZEBIN: "zebin",
}


def read_image(kind: Kind, data: memoryview, context: Context) -> Image:
    image: Image = load_module(f"{__name__}.{READERS[kind]}").read(data, context)
    return image
