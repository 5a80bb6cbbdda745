"""How each toolchain is made to give a level, or to leave debug info out."""

import re

from ...parsers.model import Format, FunctionGroup, Level
from ...parsers.provenance import Model, Writer
from ..model.image import DeviceImage
from ..toolchains.compilers import is_nvidia
from .rule import Advice

# The newest release seen to drop debug info. A later one gets no such blame.
_LAST_DROPPING_CLANG = 22


def compiler_name(image: DeviceImage) -> str | None:
    return image.compiler.name if image.compiler else None


def clang_major(image: DeviceImage) -> int | None:
    return image.compiler.major if image.compiler and image.compiler.name == "clang" else None


def is_clang_nvptx(image: DeviceImage) -> bool:
    return compiler_name(image) == "clang" and is_nvidia(image.content)


def is_from_hipspv(image: DeviceImage) -> bool:
    triple = image.content.triple or ""
    is_hipspv = image.model == Model.HIP and triple.startswith("spirv64") and "amd" not in triple
    return is_hipspv and image.format is Format.SPIRV and (clang_major(image) or 0) <= _LAST_DROPPING_CLANG


def is_from_spirv_backend(image: DeviceImage) -> bool:
    if image.format is not Format.SPIRV:
        return False
    major = clang_major(image)
    if stamp := image.content.stamp_of(Writer.LLVM_SPIRV_BACKEND):
        return int(stamp.release or major or 0) <= _LAST_DROPPING_CLANG
    # spirv-link writes its own name over the backend's.
    return (image.content.triple or "").startswith("spirv64-intel") and major == _LAST_DROPPING_CLANG


def may_have_nothing_to_describe(group: FunctionGroup) -> bool:
    """A unit of kernels without a parameter or variable reads as line-tables, even when built with -g."""
    return group.level is Level.LINE_TABLES and all(re.fullmatch(r"_Z\w+v|main", name) for name in group.names)


def to_reach(image: DeviceImage, level: Level | None, cause: str) -> Advice:
    """`None` where it is not known whether lines would do."""
    fix, *flags = _way_to(image, level)
    return Advice(cause, fix, tuple(flags))


def _way_to(image: DeviceImage, level: Level | None) -> tuple[str, ...]:
    compiler, lines_do = compiler_name(image), level is Level.LINE_DIRECTIVES
    if compiler == "nvcc":
        if level is None:
            return "add -G to debug kernels, or -lineinfo for source lines in optimised code", "-G"
        return ("compile with -lineinfo", "-lineinfo") if lines_do else ("compile with -G, and without -dopt on", "-G")
    if compiler == "glslang":
        return ("compile with -g", "-g") if lines_do else ("compile with -gV, or -gVS to keep the source too", "-gV")
    if compiler == "gcc" and is_nvidia(image.content) and level and not lines_do:
        return ("no flag helps: line directives, from -g, are the most that GCC writes into PTX",)
    if compiler == "gcc":
        return "compile with -g, or with -foffload-options=-g for the device alone", "-foffload-options=-g"
    if is_from_hipspv(image):
        return "add -g -Xclang -debug-info-kind=constructor", "-g", "-Xclang", "-debug-info-kind=constructor"
    if is_from_spirv_backend(image):
        other = (
            "build for a real processor"
            if "amd" in (image.content.triple or "")
            else "translate the output of -emit-llvm with llvm-spirv"
        )
        return (f"no flag helps; instead, {other}",)
    if is_clang_nvptx(image) and not lines_do:
        return _clang_nvptx(image)
    if image.model == Model.SYCL:
        return "give -g when compiling each source, and again when linking", "-g"
    if image.format is Format.ZEBIN:
        return ("compile the source with -g; for OpenCL C, give ocloc -options -g",)
    if compiler is None and is_nvidia(image.content):
        flags = ("-lineinfo", "-gline-tables-only") if lines_do else ("-G", "-g --cuda-noopt-device-debug")
        return ("compile with {} for nvcc, or with {} for clang".format(*flags),)
    if compiler is None and image.format is Format.SPIRV:
        return ("compile with -g (-gV for glslang's variables), and run no spirv-opt --strip-* pass",)
    return "compile with a plain -g, after any other -g option", "-g"


def lto_link_flags(image: DeviceImage) -> str:
    """Those that let ptxas take full debug info. Clang 22 passes -g on to the device link only for OpenMP."""
    if (clang_major(image) or 0) < 22:
        return "-O0 -g"
    return "-O0 -g, or with -Xoffload-linker -g" if image.model == Model.OPENMP else "-Xoffload-linker -g"


def _clang_nvptx(image: DeviceImage) -> tuple[str, ...]:
    lto = f"compile with -O0 -g, and link with {lto_link_flags(image)}"
    if image.format is Format.BITCODE:
        return lto, "-O0", "-g"
    other = "-Xarch_device -O0" if (clang_major(image) or 0) >= 19 else "-O0"
    fix = f"compile with -g and add --cuda-noopt-device-debug, or {other}"
    if image.host and image.host.linked:  # a linked image does not show whether it went through LTO
        fix += f"; with -foffload-lto, {lto}"
    return fix, "-g", "--cuda-noopt-device-debug"


def to_stay_within(image: DeviceImage, ceiling: Level) -> str:
    compiler, lines_may_stay = compiler_name(image), ceiling > Level.NONE
    if compiler == "nvcc" or (compiler is None and is_nvidia(image.content)):
        if lines_may_stay:
            return "replace -G with -lineinfo"
        return "remove -G and -lineinfo, also where -Xptxas passes -g or -lineinfo on"
    if compiler == "glslang":
        return "replace -gV with -g" if lines_may_stay else "remove -g and -gV, or run spirv-opt --strip-debug"
    if compiler == "gcc":
        return "add -foffload-options=-g0"
    flag = {Level.NONE: "-g0", Level.LINE_DIRECTIVES: "-gline-directives-only"}.get(ceiling, "-gline-tables-only")
    if compiler == "icpx" or (image.model == Model.OPENMP and (clang_major(image) or 0) < 19):
        return "remove -g" if compiler == "icpx" else f"replace -g with {flag}"
    return f"replace -g with {flag}, or add -Xarch_device {flag} to keep the host's debug info"
