"""Describes what a binary records about its build: the tools that wrote it, and their options."""

import re
from enum import StrEnum
from typing import NamedTuple

from .privacy import Argument, Public


class ProgrammingModel(StrEnum):
    """The programming model in which device code was written."""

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
    MOJO = "Mojo"


class ToolVersion(NamedTuple):
    """A tool that took part in making an image, with its release."""

    producer: KnownProducer
    release: Public = ""
    variant: Public = ""  # This is the suffix of the program's name, such as `-blackwell`.
    in_process: bool = False  # This is true if the tool ran inside a library rather than as a program.

    def __str__(self) -> str:
        return f"{self.producer}{self.variant} {self.release}".strip()


class Tool(StrEnum):
    """The tool whose options were recorded. The same flag means different things to different tools."""

    DRIVER = "driver"  # This is clang, gcc or icpx.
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
    """The place in which options were recorded."""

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
    """Options that the binary records. They show what was requested, never what the image really has."""

    tool: Tool
    origin: OptionsOrigin
    arguments: tuple[Argument, ...]

    @property
    def options(self) -> str:
        """The arguments as one string, for display."""
        return " ".join(argument.replace(" ", "\\ ") for argument in self.arguments)


def split_arguments(command_line: str) -> tuple[str, ...]:
    """Split a recorded command line into its arguments.

    Shell quoting does not apply: Clang puts a backslash before a space or a backslash, and other tools quote nothing.
    """
    if "\\" not in command_line:
        return tuple(command_line.split())
    return tuple(re.sub(r"\\([ \\])", r"\1", word) for word in re.findall(r"(?:\\[ \\]|\S)+", command_line))
