"""Names the compiler behind an image, so that advice can use its flags."""

import re
from functools import lru_cache

from ...parsers.model import Format, Host, HostUnit, Image
from ...parsers.provenance import Model, Stamp, Writer
from ..model.image import Compiler

_NVIDIA_FORMATS = (Format.CUBIN, Format.PTX, Format.NVVM_LTO)
_PRODUCERS = (
    ("icpx", r"Intel\(R\) oneAPI DPC\+\+/C\+\+ Compiler (\d[\d.]*)"),
    ("nvcc", r"^lgenfe()"),
    ("clang", r"clang version (?!3\.8\.0 \(tags)(\d[\d.]*)"),  # 3.8.0 built NVIDIA's libdevice
    ("gcc", r"^GNU \S+ (\d[\d.]*)"),
    ("glslang", r"^(?:glslang|shaderc)()"),
)
_TOOLKIT = (Writer.NVCC, Writer.PTXAS, Writer.NVLINK, Writer.CUDA_TOOLKIT)
_BY_WRITER = {Writer.NVCC: "nvcc", Writer.GCC: "gcc", Writer.GLSLANG: "glslang"}


def is_nvidia(image: Image) -> bool:
    return image.format in _NVIDIA_FORMATS or (image.triple or "").startswith("nvptx")


def compiler_of(image: Image, model: Model | None, host: Host | None, units: tuple[HostUnit, ...]) -> Compiler | None:
    return _compiler_of(
        image.format, is_nvidia(image), image.producers, image.stamps, model, host and host.producers, units
    )


@lru_cache(maxsize=256)
def _compiler_of(
    image_format: Format,
    for_nvidia: bool,
    producers: tuple[str, ...],
    stamps: tuple[Stamp, ...],
    model: Model | None,
    host_producers: tuple[str, ...] | None,
    units: tuple[HostUnit, ...],
) -> Compiler | None:
    stamped = next((Compiler(_BY_WRITER[stamp.writer]) for stamp in stamps if stamp.writer in _BY_WRITER), None)
    own = (
        (stamped if stamped == Compiler("nvcc") else None)
        or _first_named(producers)
        or stamped
        or _gcc_by_comment(producers)
    )
    if (
        image_format is Format.NVVM_LTO
        or (own and own.name == "nvcc")
        or any(unit.generated_by is Writer.NVCC for unit in units)
    ):
        return _nvcc(stamps)
    beside = _first_named((*(unit.producer or "" for unit in units), *(host_producers or ())))
    if not (model or units):
        beside = None  # the image is data to its host, whose compiler says nothing about it
    if own:
        return beside if beside and beside.name == own.name and not own.version else own
    if not for_nvidia or model == Model.OPENMP:
        return beside
    # A fatbin comes from nvcc or clang. nvcc can use clang for the host, so only a tied unit speaks for clang.
    if beside and beside.name != "gcc":
        return beside if units else None
    return _nvcc(stamps) if model == Model.CUDA and host_producers is not None else None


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


def _nvcc(stamps: tuple[Stamp, ...]) -> Compiler:
    releases = (".".join(stamp.release.split(".")[:2])[:20] for stamp in stamps if stamp.writer in _TOOLKIT)
    return Compiler("nvcc", next(releases, ""))
