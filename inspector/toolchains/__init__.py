"""Everything that names a compiler. Each producer has a module, which is imported when an image may be from it.

A module may hold:
- `TOOLCHAIN`, a subclass of `Toolchain`: how the producer is recognised, reaches or drops each level, and loses one;
- `request(item, arch)`: what the recorded options of its tools ask for;
- `NOTES`: its paragraphs of each rule's explanation, by rule id.
"""

from collections.abc import Iterator
from functools import cache, lru_cache
from types import ModuleType
from typing import NamedTuple

from ...parsers.lazy import load_module
from ...parsers.model import Format
from ...parsers.provenance import Recorded, Tool
from ..model.image import Asked, Compiler, DeviceImage
from . import ptxas
from .toolchain import Toolchain


class Row(NamedTuple):
    module: str
    formats: tuple[Format, ...] = ()  # of the images that it may have made
    tools: tuple[Tool, ...] = ()  # whose recorded options it reads


_ANY = tuple(Format)
# The first that knows an image has it, so a producer stands before those that it builds on.
TABLE = (
    Row("nvcc", (*ptxas.FORMATS, Format.UNKNOWN), (Tool.NVCC,)),
    Row("icpx", _ANY, (Tool.SYCL_JIT,)),
    Row("clang", _ANY, (Tool.DRIVER, Tool.CC1)),
    Row("gcc", _ANY),
    Row("glslang", (Format.SPIRV,), (Tool.GLSLANG,)),
    Row("ptxas", tools=(Tool.PTXAS, Tool.NVVM, Tool.NVLINK, Tool.FATBINARY)),
    Row("tileiras", tools=(Tool.TILEIRAS,)),
    Row("dxc", tools=(Tool.DXC,)),
    Row("llvm_spirv"),
    Row("ocloc", tools=(Tool.OCLOC,)),
)


def compiler_of(image: DeviceImage) -> Compiler | None:
    for toolchain in _making(image.format):
        if (release := toolchain.by_own_marks(image)) is not None:
            return Compiler(toolchain.name, release)
    for toolchain in _making(image.format):
        if (release := toolchain.by_host(image)) is not None:
            return Compiler(toolchain.name, release)
    return None


def toolchain_of(image: DeviceImage) -> Toolchain:
    return _named(image.compiler and image.compiler.name, image.format)(image)


@lru_cache(maxsize=1024)
def request_of(item: Recorded, arch: str | None) -> Asked | None:
    """The level that recorded options ask for the device code of `arch`, or None if they name none."""
    asked: Asked | None = _module(next(row.module for row in TABLE if item.tool in row.tools)).request(item, arch)
    return asked


def notes_on(rule_id: str) -> list[str]:
    notes = (getattr(_module(row.module), "NOTES", {}) for row in TABLE)
    return [by_rule[rule_id] for by_rule in notes if rule_id in by_rule]


@cache
def _named(name: str | None, image_format: Format) -> type[Toolchain]:
    toolchain: type[Toolchain] = (
        next(toolchain for toolchain in _making(image_format) if toolchain.name == name)
        if name
        else _module("unidentified").TOOLCHAIN
    )
    return toolchain


def _making(image_format: Format) -> Iterator[type[Toolchain]]:
    return (_module(name).TOOLCHAIN for name in _modules_making(image_format))


@cache
def _modules_making(image_format: Format) -> list[str]:
    return [row.module for row in TABLE if image_format in row.formats]


def _module(name: str) -> ModuleType:
    return load_module(f".{name}", __name__)
