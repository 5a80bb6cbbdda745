"""Tells which step of a device build wrote a file of `-save-temps` or `nvcc --keep`, and how each step loses a level.

Nothing inside two bitcode files says which came first, so the order goes by the names that the drivers give them.
"""

import re
from enum import IntEnum, auto
from typing import NamedTuple

from ...parsers.model import LLVM_IR, Format, Level
from ...parsers.provenance import KnownProducer
from ..model.image import DeviceImage

_LTO_SNAPSHOT = r"\.\d+\.\d+\.\w+\.bc$|\.post(?:link|opt)\.bc$|-(?:link|linked|optimized)(?:-\w+)?\.bc$"
_LINK_OUTPUT = r"\.(?:nvptx64|amdgcn|spirv64|x86_64)[-.]|-device-(?:nvptx|amdgcn)|^a\.out-|_dlink\b|\.lto\.o$|\.img$"
_UNPACKED_INPUT = r"-host-.*-(?:nvptx64|amdgcn|spirv64)-"
# People give such names to the output of opt or spirv-opt.
_REWORKED = r"(?<!\.\d)[._-](?:opt|opti\w+|strip|stripped|O[0-3sz])\.\w+$"
# This matches what a driver appends to the name of the source, or of the link's output.
_AFTER_STEM = (
    r"(?:\.\w+)?-(?:hip|cuda|openmp|sycl|host|device)-(?:amdgcn|nvptx|spir|x86|aarch64|arm64|p\w+64|riscv)"
    r"|\.(?:nvptx64|amdgcn|spirv64|x86_64)[-.]|\.(?:compute|sm|lto)_\d|(?:\.tmp|\.\w+\.image\.wrapper)?\.\w+$"
)


class BuildStep(IntEnum):
    """A step of a device build. The members are in the order in which the steps run."""

    FRONT_END = auto()
    OPTIMISER = auto()
    LTO = auto()
    CODE_GENERATION = auto()
    ASSEMBLER = auto()
    TRANSLATOR = auto()
    DEVICE_LINK = auto()
    SPIRV_OPTIMISER = auto()
    PACKAGER = auto()
    HOST_COMPILE = auto()
    OBJECT = auto()
    LINK_INPUT = auto()
    FINAL_FILE = auto()

    @property
    def shown(self) -> str:
        """The name of the step in a report."""
        return self.name.lower().replace("_", " ").replace("lto", "LTO").replace("spirv", "SPIR-V")


class StepLoss(NamedTuple):
    """The tool that lowered the level in one step, why it did, and how to stop it."""

    tool: str
    cause: str
    fix: str


def is_packaged(image: DeviceImage) -> bool:
    """Return whether the file holds a copy of an image, as opposed to being the image."""
    return bool(image.host or image.location_in_member or image.model or image.members)


def step_of(name: str, image: DeviceImage, names: frozenset[str]) -> BuildStep:
    """Return the step that wrote the file `name`, which is one of the `names` in its folder."""
    if image.host and image.host.linked:
        return BuildStep.FINAL_FILE
    if image.host:
        return BuildStep.HOST_COMPILE if name.endswith(".bc") else BuildStep.OBJECT
    if is_packaged(image):
        return BuildStep.PACKAGER
    if re.search(_UNPACKED_INPUT, name):
        return BuildStep.LINK_INPUT
    if image.format in LLVM_IR:
        if re.search(f"{_LTO_SNAPSHOT}|{_LINK_OUTPUT}", name):
            return BuildStep.LTO
        is_later = name.endswith(".o") or is_reworked(name) or f"{name.removesuffix('.bc')}.tmp.bc" in names
        return BuildStep.OPTIMISER if is_later else BuildStep.FRONT_END
    if image.format is Format.PTX:
        is_from_nvcc = image.content.version_of(KnownProducer.NVCC) and not is_of_a_link(name, image)
        return BuildStep.FRONT_END if is_from_nvcc else BuildStep.CODE_GENERATION
    if image.format is Format.CUBIN:
        is_linked = image.content.version_of(KnownProducer.NVLINK) or re.search(r"_dlink\b|\.img$", name)
        return BuildStep.DEVICE_LINK if is_linked else BuildStep.ASSEMBLER
    if image.format is Format.SPIRV:
        return BuildStep.SPIRV_OPTIMISER if is_reworked(name) else _spirv_step(image)
    if image.format is Format.ZEBIN or name.endswith(".o"):
        return BuildStep.CODE_GENERATION
    return BuildStep.FRONT_END if image.level is Level.UNKNOWN else BuildStep.DEVICE_LINK


def _spirv_step(image: DeviceImage) -> BuildStep:
    steps = {
        KnownProducer.LLVM_SPIRV_BACKEND: BuildStep.CODE_GENERATION,
        KnownProducer.LLVM_SPIRV: BuildStep.TRANSLATOR,
        KnownProducer.SPIRV_AS: BuildStep.ASSEMBLER,
        KnownProducer.SPIRV_LINK: BuildStep.DEVICE_LINK,
    }
    return next((step for writer, step in steps.items() if image.content.version_of(writer)), BuildStep.FRONT_END)


def is_of_a_link(name: str, image: DeviceImage) -> bool:
    """Return whether a link of several units wrote this file, as opposed to the compile of one."""
    is_by_a_linker = any(map(image.content.version_of, (KnownProducer.NVLINK, KnownProducer.SPIRV_LINK)))
    return bool(is_by_a_linker or re.search(_LINK_OUTPUT, name))


def stem_of(name: str) -> str:
    """Return the part of a name that all files of one compile, or of one link, share.

    It includes target features such as `:xnack+`, so that targets which differ only in those are kept apart.
    """
    stem = re.split(f"{_AFTER_STEM}|{_REWORKED}", name, maxsplit=1)[0]
    return stem + "".join(re.findall(r":\w+[+-]", name))


def is_reworked(name: str) -> bool:
    """Return whether the name suggests the output of an optimiser that was run by hand."""
    return bool(re.search(_REWORKED, name))


def tool_of(step: BuildStep, image: DeviceImage) -> str:
    """Return the tool that runs `step`, or an empty string if it is not known or only carries the image along."""
    if step is BuildStep.SPIRV_OPTIMISER:
        return "spirv-opt"
    if image.format is Format.SPIRV and step < BuildStep.PACKAGER:
        return str(image.content.tool_versions[0].producer) if image.content.tool_versions else ""
    if step is BuildStep.FRONT_END:
        is_from_nvcc = image.format in (Format.PTX, Format.NVVM_LTO)
        return "cicc" if is_from_nvcc else image.compiler.name if image.compiler else ""
    if step in (BuildStep.OPTIMISER, BuildStep.LTO, BuildStep.CODE_GENERATION):
        return "IGC" if image.format is Format.ZEBIN else "LLVM"
    if step is BuildStep.DEVICE_LINK:
        return {Format.CUBIN: "nvlink", Format.AMDGCN: "lld"}.get(image.format, "")
    return "ptxas" if step is BuildStep.ASSEMBLER else ""


def loss_between(before: DeviceImage, after: DeviceImage, step_before: BuildStep) -> StepLoss | None:
    """Return why the level fell from one image to the next, or None if no tool leads from the one to the other."""
    if step_before is BuildStep.FINAL_FILE:
        return None
    if after.format is Format.AMDGCN:
        return StepLoss(
            "lld",
            "a strip option reached the device link, or a tool stripped the code object afterwards",
            "remove --strip-debug, -S and -s from -Xoffload-linker, and do not strip the code object",
        )
    if after.format is Format.CUBIN and before.format is Format.CUBIN:
        is_link = after.content.version_of(KnownProducer.NVLINK) or (after.host and after.host.linked)
        return _LINK_OF_CUBINS if is_link or not is_packaged(after) else None
    if after.format is Format.CUBIN:
        return StepLoss(
            "ptxas",
            "ptxas was told to leave the debug sections out, or got neither -g nor -lineinfo",
            "remove -suppress-debug-info from its options; if you run it yourself, give it -g, or -lineinfo for lines",
        )
    if after.format is Format.SPIRV and before.format is Format.SPIRV:
        fix = "run spirv-opt without --strip-debug and --strip-nonsemantic"
        return StepLoss("spirv-opt", "a pass stripped the module", fix)
    if before.format in LLVM_IR and after.format in (*LLVM_IR, Format.PTX):
        return StepLoss(
            "LLVM",
            "a pass stripped the debug info, or LLVM discarded it as invalid when it loaded the module",
            "remove -strip-debug and the like from that step; --deep on the file before it shows invalid metadata",
        )
    return None


_LINK_OF_CUBINS = StepLoss(
    "nvlink",
    "the link kept another unit's copy of a template, compiled the LTO IR again, or was told to leave debug info out",
    "compile every source with the same debug option; remove -suppress-debug-info from -Xnvlink, and for -G, -dlto",
)
