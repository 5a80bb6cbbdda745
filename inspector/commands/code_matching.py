"""Pairs the machine code of two builds by name, and says why a pair differs. `where` and `compare` share it."""

from typing import NamedTuple

from ...parsers.images.machine_code import MachineCode
from ...parsers.model import Format, Level
from ...parsers.provenance import KnownProducer, ProgrammingModel
from ..model.image import DeviceImage
from ..symbols.names import stable_name, without_static_prefix


class BuiltFunction(NamedTuple):
    """The machine code of a function in one build, with its image and its debug level."""

    image: DeviceImage
    level: Level
    code: MachineCode


def code_name(symbol: str) -> str:
    """Return the name by which a function is found in another build, whose folder may differ."""
    return stable_name(without_static_prefix(symbol))


def likely_cause(one: BuiltFunction, other: BuiltFunction) -> str:
    """Return the likeliest reason why two builds of a function have different code."""
    pair = one, other
    is_cubin = one.image.format is Format.CUBIN
    if is_cubin and {side.image.optimized for side in pair} == {True, False}:
        return "only one build is optimised; -G turns that off, whereas -lineinfo leaves the code alone"
    versions = [_compiler_release(side.image) for side in pair]
    if all(versions) and not (versions[0].startswith(versions[1]) or versions[1].startswith(versions[0])):
        return f"the compilers differ: {versions[0]} and {versions[1]}"
    if not is_cubin and [side.level for side in pair].count(Level.FULL) == 1:
        return "only one build has -g, which changes AMD code, whereas -gline-tables-only leaves it alone"
    if one.image.model is ProgrammingModel.OPENMP and is_cubin and one.level is not other.level:
        return "any debug flag changes the code that clang makes of an OpenMP kernel for NVIDIA"
    if _awaits_device_link(one) != _awaits_device_link(other) and (one.code.relocated or other.code.relocated):
        return "only one build went through the device link, which patches instructions"
    return "the source, the options or the compiler differ"


def _awaits_device_link(function: BuiltFunction) -> bool:
    return function.image.content.version_of(KnownProducer.NVLINK) is None


def _compiler_release(image: DeviceImage) -> str:
    """Return the release of the tool that generated the instructions, or "" if the image does not record it."""
    for producer in (KnownProducer.PTXAS, KnownProducer.CUDA_TOOLKIT):
        if version := image.content.version_of(producer):
            return f"CUDA {version.release}"
    return str(image.compiler) if image.compiler and image.compiler.version else ""
