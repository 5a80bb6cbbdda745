"""Holds all that is specific to a compiler. Each producer's module is imported when an image may be from it.

A module may hold:
- `TOOLCHAIN`, a subclass of `Toolchain`: how the producer is recognised, reaches or drops each level, and loses one;
- `request(item, arch)`: what the recorded options of its tools ask for;
- `NOTES`: its paragraphs of each rule's explanation, by rule id.
"""

from collections.abc import Iterator
from functools import cache, lru_cache
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from ...parsers.model import LLVM_IR, Format
from ...parsers.provenance import RecordedOptions, Tool
from ..model.image import Compiler, DeviceImage, RequestedLevel
from . import ptxas
from .toolchain import Toolchain


class ProducerSpec(NamedTuple):
    """A producer's module, and what must be known to decide whether to import it."""

    module: str
    formats: tuple[Format, ...] = ()
    """The formats of the images that the producer can make."""
    tools: tuple[Tool, ...] = ()
    """The tools whose recorded options the module interprets."""
    builds_hosts: bool = False
    """Whether the producer registers its images in host files, which a JIT or a shader compiler does not."""


_ANY = tuple(Format)
_NVVM = (*ptxas.FORMATS, Format.OPTIX_IR)
_LLVM = (Format.CUBIN, Format.PTX, Format.AMDGCN, *LLVM_IR)
# The first producer that recognises an image gets it. So each stands before those whose marks its images can have too,
# such as clang, which builds the device libraries of the other LLVM front ends.
TABLE = (
    ProducerSpec("nvcc", (*_NVVM, Format.TILE_IR, Format.UNKNOWN), (Tool.NVCC,), builds_hosts=True),
    ProducerSpec("dxc", (Format.DXIL, Format.SPIRV), (Tool.DXC,)),
    ProducerSpec("icpx", _ANY, (Tool.SYCL_JIT,), builds_hosts=True),
    ProducerSpec("flang", (*_LLVM, Format.CPU_ELF), builds_hosts=True),
    ProducerSpec("rustc", _LLVM, builds_hosts=True),
    ProducerSpec("mojo", _LLVM),
    ProducerSpec("julia", _LLVM),
    ProducerSpec("clang", _ANY, (Tool.DRIVER, Tool.CC1), builds_hosts=True),
    ProducerSpec("gcc", _ANY, builds_hosts=True),
    ProducerSpec("glslc", (Format.SPIRV,)),
    ProducerSpec("glslang", (Format.SPIRV,), (Tool.GLSLANG,)),
    ProducerSpec("slang", (Format.SPIRV, Format.PTX), (Tool.SLANG,)),
    ProducerSpec("numba_cuda", _LLVM),
    ProducerSpec("warp", ptxas.FORMATS),
    ProducerSpec("cute_dsl", ptxas.FORMATS),
    ProducerSpec("cutile", (Format.CUBIN, Format.TILE_IR)),
    ProducerSpec("cupy", ptxas.FORMATS),
    ProducerSpec("triton", _LLVM),
    ProducerSpec("nvjitlink", ptxas.FORMATS),
    ProducerSpec("nvrtc", _NVVM),
    ProducerSpec("llvm_front_end", _LLVM),
    ProducerSpec("ptxas", tools=(Tool.PTXAS, Tool.NVVM, Tool.NVLINK, Tool.FATBINARY)),
    ProducerSpec("tileiras", tools=(Tool.TILEIRAS,)),
    ProducerSpec("shader"),
    ProducerSpec("llvm_spirv"),
    ProducerSpec("ocloc", tools=(Tool.OCLOC,)),
)


def identified(image: DeviceImage) -> DeviceImage:
    """Return the image with its `compiler` filled in, or else its `candidates`."""
    is_registered = bool(image.host and image.model and not image.is_prebuilt)
    compiler, candidates, is_prebuilt = _maker(image, is_registered)
    return image._replace(compiler=compiler, candidates=candidates, is_prebuilt=is_prebuilt)


def _maker(image: DeviceImage, is_registered: bool) -> tuple[Compiler | None, tuple[str, ...], bool]:
    """Return the image's compiler, the candidates if that is not known, and whether the image is prebuilt."""
    for toolchain in _making(image.format, is_registered):
        if (release := toolchain.by_own_marks(image)) is not None:
            return Compiler(toolchain.name, release), (), image.is_prebuilt and not toolchain.has_made_host(image)
    if not image.is_prebuilt:
        for toolchain in _making(image.format, is_registered):
            if (release := toolchain.by_host(image)) is not None:
                return Compiler(toolchain.name, release), (), False
    fitting = (toolchain for toolchain in _making(image.format, is_registered) if toolchain.may_have_made(image))
    return None, tuple(toolchain.name for toolchain in fitting), image.is_prebuilt


def with_shared_compiler(images: list[DeviceImage]) -> list[DeviceImage]:
    """Return the images of a bare container, such as a fatbin, with one image's known compiler given to the others."""
    known = {image.compiler for image in images if image.compiler}
    if images[0].host or not images[0].model or len({compiler.name for compiler in known}) != 1:
        return images
    compiler = max(known)
    return [i._replace(compiler=compiler, candidates=()) if compiler.name in i.candidates else i for i in images]


def toolchain_of(image: DeviceImage) -> Toolchain:
    """Return the toolchain that gives the causes and fixes for this image."""
    if image.compiler:
        return _named(image.compiler.name, image.format)(image)
    fitting = [_named(name, image.format)(image) for name in image.candidates]
    if len(fitting) == 1:
        return fitting[0]
    unidentified = _module("unidentified")
    toolchain: Toolchain = unidentified.OneOf(image, fitting) if fitting else unidentified.Unknown(image)
    return toolchain


@lru_cache(maxsize=1024)
def request_of(item: RecordedOptions, arch: str | None) -> RequestedLevel | None:
    """Return the level that recorded options ask for the device code of `arch`, or None if they name none."""
    asked: RequestedLevel | None = _module(next(row.module for row in TABLE if item.tool in row.tools)).request(
        item, arch
    )
    return asked


def notes_on(rule_id: str) -> list[str]:
    """Return the paragraphs that the producers add to a rule's explanation."""
    notes = (getattr(_module(row.module), "NOTES", {}) for row in TABLE)
    return [by_rule[rule_id] for by_rule in notes if rule_id in by_rule]


@cache
def _named(name: str, image_format: Format) -> type[Toolchain]:
    return next(toolchain for toolchain in _making(image_format, False) if toolchain.name == name)


def _making(image_format: Format, is_registered: bool) -> Iterator[type[Toolchain]]:
    return map(_toolchain_in, _modules_making(image_format, is_registered))


@cache
def _toolchain_in(name: str) -> type[Toolchain]:
    toolchain: type[Toolchain] = _module(name).TOOLCHAIN
    return toolchain


@cache
def _modules_making(image_format: Format, is_registered: bool) -> list[str]:
    return [row.module for row in TABLE if image_format in row.formats and (row.builds_hosts or not is_registered)]


def _module(name: str) -> ModuleType:
    return import_module(f".{name}", __name__)
