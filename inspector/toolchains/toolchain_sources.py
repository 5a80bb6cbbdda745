"""Recognises recorded paths that are not the user's files: a toolchain's own, and names for text that had no file."""

import re

from ...parsers.paths import base_name
from .fixes import Cause, doing

UNNAMED_PROGRAM = "default_program"
_RUNTIME = r"/DeviceRTL/|/(?:offload|openmp)/device/|/libgomp/|/libgcc/|/newlib/|/device-libs/|/libdevice/|/libclc/"
_HEADERS = (
    r"^/usr/(?:include|lib\w*)/",
    r"/lib\w*/(?:clang|gcc)/",
    r"/include/(?:c\+\+|crt|cccl|cub|thrust|nv|cooperative_groups|hip|hipcub|rocprim|rocthrust|sycl|CL)/",
    r"/include/cuda/(?:std/|__)",
    r"(?i)(?:^/(?:usr/local|opt)/(?:cuda|rocm)|/(?:cuda|rocm)(?:-|/v?)\d[\d.]*)/include/",
    r"/(?:nvidia/(?:hpc_sdk|cu\d+)|intel/oneapi)/",
    r"/targets/[\w-]+-linux/include/",
    r"/include/(?:cuda_[bf][fp]\d+|sm_\d+_\w+|(?:device|vector)_(?:atomic_)?functions)\.h(?:pp)?$",
    r"/(?:Microsoft Visual Studio|Windows Kits)/",
    r"-packages/(?:nvidia\w*|triton/language|numba(?:_cuda)?|warp/native|cupy/_core/include|cuda|_rocm_sdk\w*)/",
    r"^/rustc/[0-9a-f]{40}/|/lib/rustlib/src/",
    r"(?:^|/)(?:[Mm]ojo/stdlib|max/mojo/max)/",
    r"^(?:\./)?[\w/]+\.jl$|/share/julia/",  # Julia records a relative path only for the files of its Base module.
)
_NOT_A_FILE = ("<stdin>", "<string>", "<unknown>", "<source>", "-")


def is_toolchain_file(path: str, is_a_unit: bool) -> bool:
    """Return whether the toolchain supplied this file.

    The main file of a compile unit is the user's wherever it lies, unless it is a part of a device runtime.
    """
    if base_name(path) in ("<built-in>", "<command line>", "<command-line>") or re.search(_RUNTIME, path):
        return True
    return not is_a_unit and any(re.search(pattern, path) for pattern in _HEADERS)


def placeholder(path: str) -> Cause | None:
    """Return the cause if `path` is a name for source text that never was a file."""
    name = base_name(path)
    if name == UNNAMED_PROGRAM:
        cause = f"{UNNAMED_PROGRAM} is NVRTC's name for a program that was given none"
        return Cause(cause, doing("write the text to a file, and give its path to nvrtcCreateProgram as the name"))
    if name in _NOT_A_FILE or re.fullmatch(r"REPL\[\d+\]", name):
        return Cause("the compiler was given text, and not a file", doing("write the text to a file, and compile that"))
    return None
