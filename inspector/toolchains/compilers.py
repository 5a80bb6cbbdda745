"""Names the compiler behind an image, so that advice can use its flags."""

import re
from functools import lru_cache

from ...parsers.model import Format, Host, HostUnit, Image
from ..model.image import Compiler

_NVIDIA_FORMATS = (Format.CUBIN, Format.PTX, Format.NVVM_LTO)
_PRODUCERS = (
    ("icpx", r"Intel\(R\) oneAPI DPC\+\+/C\+\+ Compiler (\d[\d.]*)"),
    ("nvcc", r"^(?:lgenfe|nvcc )()"),
    ("clang", r"clang version (?!3\.8\.0 \(tags)(\d[\d.]*)"),  # 3.8.0 built NVIDIA's libdevice
    ("gcc", r"^GNU \S+ (\d[\d.]*)"),
    ("gcc", r"^GCC$()"),
    ("glslang", r"^(?:glslang|shaderc)()"),
)
_TOOLKIT = r"(?:nvcc|ptxas|nvlink|CUDA) (\d+\.\d+)"


def is_nvidia(image: Image) -> bool:
    return image.format in _NVIDIA_FORMATS or (image.triple or "").startswith("nvptx")


def compiler_of(image: Image, model: str | None, host: Host | None, units: tuple[HostUnit, ...]) -> Compiler | None:
    return _compiler_of(image.format, is_nvidia(image), image.producers, model, host and host.producers, units)


@lru_cache(maxsize=256)
def _compiler_of(
    image_format: Format,
    for_nvidia: bool,
    producers: tuple[str, ...],
    model: str | None,
    host_producers: tuple[str, ...] | None,
    units: tuple[HostUnit, ...],
) -> Compiler | None:
    own = _first_named(producers) or _gcc_by_comment(producers)
    if image_format is Format.NVVM_LTO or (own and own.name == "nvcc") or any(unit.by_nvcc for unit in units):
        return _nvcc(producers)
    beside = _first_named((*(unit.producer or "" for unit in units), *(host_producers or ())))
    if not (model or units):
        beside = None  # the image is data to its host, whose compiler says nothing about it
    if own:
        return beside if beside and beside.name == own.name and not own.version else own
    if not for_nvidia or model == "OpenMP":
        return beside
    # A fatbin comes from nvcc or clang. nvcc can use clang for the host, so only a tied unit speaks for clang.
    if beside and beside.name != "gcc":
        return beside if units else None
    return _nvcc(producers) if model == "CUDA" and host_producers is not None else None


def _first_named(producers: tuple[str, ...]) -> Compiler | None:
    for name, pattern in _PRODUCERS:
        for producer in producers:
            if found := re.search(pattern, producer):
                return Compiler(name, found[1][:20].rstrip("."))
    return None


def _gcc_by_comment(producers: tuple[str, ...]) -> Compiler | None:
    """Only for an image: nearly every host has such a comment, from its start-up files."""
    comments = (re.match(r"GCC: \(.*\) (\d[\d.]{0,19})", producer) for producer in producers)
    return next((Compiler("gcc", found[1]) for found in comments if found), None)


def _nvcc(producers: tuple[str, ...]) -> Compiler:
    releases = (found[1][:20] for producer in producers if (found := re.match(_TOOLKIT, producer)))
    return Compiler("nvcc", next(releases, ""))
