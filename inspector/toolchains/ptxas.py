"""NVIDIA's back end, which every producer of NVIDIA code shares: libNVVM, ptxas, nvlink and fatbinary."""

from collections.abc import Sequence

from ...parsers.images.cubin import asks_unoptimized, ptxas_runs
from ...parsers.model import Format, Image, Level
from ...parsers.provenance import Recorded, Tool, Writer
from ..model.image import Asked, DeviceImage, Groups, user_level
from .advice import Fix, Loss
from .options import highest_request

FORMATS = (Format.CUBIN, Format.PTX, Format.NVVM_LTO)
_TOOLKIT = (Writer.NVCC, Writer.PTXAS, Writer.NVLINK, Writer.CUDA_TOOLKIT)
_FLAGS = {
    Tool.PTXAS: {
        **dict.fromkeys(("-g", "--device-debug"), Level.FULL),
        **dict.fromkeys(("-lineinfo", "--generate-line-info"), Level.LINE_DIRECTIVES),
    },
    Tool.NVVM: {"-g": Level.FULL, "-generate-line-info": Level.LINE_DIRECTIVES},
    Tool.NVLINK: {"-g": Level.FULL, "--debug": Level.FULL},
    Tool.FATBINARY: {"-g": Level.FULL},
}

NOTES = {
    "unoptimized-device-code": """ptxas turns optimisation off for its own `-g` and `-O0`, and for PTX that says
        `.target ..., debug`. So NVIDIA images always tell.""",
    "embedded-source": """Whenever ptxas writes lines, it also keeps the whole PTX as text in the cubin, even when no
        PTX image ships.""",
    "above-maximum": """ptxas's own `-g` and `-lineinfo` (`-Xptxas`) leave PTX text or register maps behind without
        giving a single source line.""",
    "link-may-fail": "With device LTO, ptxas runs at the link, and it refuses debug info together with optimisation.",
}


def request(item: Recorded, arch: str | None) -> Asked | None:
    return highest_request(item, _FLAGS[item.tool])


def is_nvidia(image: Image) -> bool:
    return image.format in FORMATS or (image.triple or "").startswith("nvptx")


def toolkit_release(image: Image) -> str:
    """Such as `13.0`, or empty."""
    release = next((stamp.release for stamp in image.stamps if stamp.writer in _TOOLKIT), "")
    numbers = release[:20].split(".")[:2]
    return ".".join(numbers) if all(map(str.isdecimal, numbers)) else ""


def suppresses_debug_info(item: Recorded) -> bool:
    return item.tool is Tool.PTXAS and any(word.lstrip("-") == "suppress-debug-info" for word in item.arguments)


def why_lost(image: DeviceImage, lost: Sequence[Asked]) -> Loss | None:
    tools = {request.tool for request in lost}
    if any(map(suppresses_debug_info, image.content.recorded)):
        return Loss("ptxas was told to leave the debug sections out", Fix("remove -suppress-debug-info from -Xptxas"))
    if Tool.PTXAS in tools and user_level(image.content) > Level.NONE:
        return Loss("ptxas got -g, but the PTX that it was given has source lines only")
    if Tool.PTXAS in tools:
        return Loss("the option went to ptxas alone (-Xptxas), and the PTX that it was given has no source lines")
    if tools & {Tool.NVLINK, Tool.FATBINARY}:
        return Loss("debug info was asked for at the device link only, which keeps it but cannot add it")
    return None


def unoptimized_part(image: DeviceImage) -> Groups:
    """Where a link joined -G units with others, the functions with DWARF entries are those from -G."""
    runs = ptxas_runs(image.content.recorded)
    slow = [run for run in runs if asks_unoptimized((run,))]
    if len(slow) == len(runs) or not slow or not all("-no-bb-merge" in run.arguments for run in slow):
        return image.leading_groups
    described = tuple(group for group in image.user_groups if group.level >= Level.LINE_TABLES)
    return tuple(group for group in described if group.kernel) or described
