"""What a binary records of how it was made: the tools that wrote it, and their options."""

import re
from enum import StrEnum
from typing import NamedTuple

from .privacy import Argument, Public


class ProgrammingModel(StrEnum):
    """The programming model."""

    CUDA = "CUDA"
    HIP = "HIP"
    OPENMP = "OpenMP"
    OPENACC = "OpenACC"
    SYCL = "SYCL"


class KnownProducer(StrEnum):
    """A tool that is known by a mark in its output, such as a banner, a note or a generator number."""

    NVCC = "nvcc"
    PTXAS = "ptxas"
    NVLINK = "nvlink"
    JIT_LINKER = "nvJIT API"
    CUDA_TOOLKIT = "CUDA"
    GCC = "GCC"
    LLVM_NVPTX = "LLVM NVPTX back end"
    LLVM_SPIRV_BACKEND = "LLVM SPIR-V backend"
    LLVM_SPIRV = "llvm-spirv"
    SPIRV_AS = "spirv-as"
    SPIRV_LINK = "spirv-link"
    GLSLANG = "glslang"
    GLSLC = "glslc"
    DXC = "DXC"
    SLANG = "Slang"
    NUMBA = "Numba"
    CUPY = "CuPy"


class ToolVersion(NamedTuple):
    producer: KnownProducer
    release: Public = ""
    variant: Public = ""  # what its program's name has after the usual one, such as `-blackwell`
    in_process: bool = False  # it ran as part of a library, and not as a program

    def __str__(self) -> str:
        return f"{self.producer}{self.variant} {self.release}".strip()


class Tool(StrEnum):
    """Whose options were recorded. The same flag means different things to each."""

    DRIVER = "driver"  # clang, gcc, icpx
    CC1 = "cc1"
    NVCC = "nvcc"
    PTXAS = "ptxas"
    NVLINK = "nvlink"
    NVVM = "nvvm"
    FATBINARY = "fatbinary"
    SYCL_JIT = "sycl-jit"
    OCLOC = "ocloc"
    TILEIRAS = "tileiras"
    DXC = "dxc"
    GLSLANG = "glslang"
    SLANG = "slangc"


class OptionsOrigin(StrEnum):
    """Where options were recorded."""

    COMPILE_COMMANDS = "compile_commands.json"
    DWARF_PRODUCER = "DW_AT_producer"
    COMMAND_LINE_SECTION = ".GCC.command.line"
    GCC_OFFLOAD_OPTIONS = ".gnu.offload_lto_.opts"
    LLVM_COMMAND_LINE = "llvm.commandline"
    LLVM_CMDLINE = "llvm.cmdline"
    TOOLKIT_NOTE = ".note.nv.tkinfo"
    FATBIN_FLAG = "fatbin entry flag"
    FATBIN_LTO_OPTIONS = "fatbin LTO options"
    FATBIN_PTX_OPTIONS = "fatbin PTX options"
    OPTIX_HEADER = "OptiX IR header"
    FATBIN_TILE_OPTIONS = "fatbin Tile IR options"
    DXC_ARGUMENTS = "dx.source.args"
    SYCL_OPTIONS = "SYCL compile options"
    ZEBIN_OPTIONS = ".misc.buildOptions"
    PATCH_TOKEN_OPTIONS = "BuildOptions"
    SPIRV_ENTRY_POINT = "DebugEntryPoint"


class RecordedOptions(NamedTuple):
    """Options kept in the binary: evidence of what was asked, never of what arrived."""

    tool: Tool
    origin: OptionsOrigin
    arguments: tuple[Argument, ...]

    @property
    def options(self) -> str:
        """For display."""
        return " ".join(argument.replace(" ", "\\ ") for argument in self.arguments)


def split_arguments(command_line: str) -> tuple[str, ...]:
    """Clang puts a backslash before a space or a backslash, and other tools quote nothing. No shell has read this."""
    if "\\" not in command_line:
        return tuple(command_line.split())
    return tuple(re.sub(r"\\([ \\])", r"\1", word) for word in re.findall(r"(?:\\[ \\]|\S)+", command_line))
