"""Chooses the nvcc options to add and to remove for each level.

nvcc's options do not override each other. Where two conflict it warns, which `-Werror all-warnings` makes an error, so
each edit removes every spelling of what may stand in its way. The text names only those that the image shows.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from ...parsers.model import Format, Level
from ...parsers.provenance import Tool
from ..model.fix import NO_FIX, Fix
from ..model.image import DeviceImage
from . import ptxas
from .fixes import SLOWER_KERNELS, adding, at_the_link, removing

OPTIMIZED_DEBUG = ("-dopt on", "-dopt=on", "--dopt on", "--dopt=on")
WITHOUT_DOPT = removing("-dopt on", also=OPTIMIZED_DEBUG).when("if -G is given already")
_FAST_COMPILE = tuple(
    f"{flag}{joint}{level}" for flag in ("-Ofc", "--Ofast-compile") for joint in " =" for level in ("min", "mid", "max")
)
_PTXAS_DEBUG = ("-g", "--device-debug")
_SUPPRESSION = ("-suppress-debug-info", "--suppress-debug-info")
_PTXAS_OPTIMIZATION = ("-O1", "-O2", "-O3")


def for_lines(image: DeviceImage) -> Fix:
    """Return the fix that gives source lines, and leaves the machine code alone."""
    return adding("-lineinfo").combined(_without_in_ptxas(image, _PTXAS_DEBUG))


def for_variables(image: DeviceImage, neighbours: Sequence[DeviceImage], given: set[str]) -> Fix:
    """Return the fix that gives full debug info. `given` holds the options that nvcc is known to have got."""
    has_lines = image.level is Level.LINE_DIRECTIVES or bool(image.asked and image.format is Format.NVVM_LTO)
    is_optimized_debug = not given.isdisjoint(OPTIMIZED_DEBUG)
    in_the_way = ["-dopt on"] if is_optimized_debug else []
    if not given.isdisjoint(ptxas.LINE_INFO) or (has_lines and not is_optimized_debug):
        in_the_way.append("-lineinfo")
    has_g = not given.isdisjoint(ptxas.DEVICE_DEBUG)
    fix = (NO_FIX if has_g and in_the_way else adding("-G"))._replace(cost=SLOWER_KERNELS)
    fix = fix.combined(removing(*in_the_way, also=(*ptxas.LINE_INFO, *OPTIMIZED_DEBUG, *_FAST_COMPILE)))
    fix = fix.combined(_without_in_ptxas(image, _PTXAS_OPTIMIZATION))
    fix = fix.combined(removing(also=_passed_to_ptxas(ptxas.LINE_INFO)))
    if ptxas.is_from_lto(image):
        fix = fix.combined(_without_lto(image, neighbours))
    return fix


def for_at_most(image: DeviceImage, ceiling: Level) -> Fix:
    """Return the fix that brings the code down to `ceiling`."""
    if image.format is Format.NVVM_LTO:  # It can have lines at most, since nvcc refuses -G with LTO.
        at_compile = removing("-lineinfo", also=(*ptxas.LINE_INFO, *_passed_to_ptxas(ptxas.LINE_INFO)))
        return at_compile.combined(_without_at_the_link(ptxas.LINE_INFO))
    if ceiling is Level.NONE and image.level is Level.NONE and image.content.groups:
        given = ptxas.given_to_every_run(image)
        shown = [f"-Xptxas {flag}" for flag in ("-g", "-lineinfo") if flag in given]
        if shown:
            return removing(*shown, also=(*_ptxas_flags_above(ceiling), *ptxas.DEVICE_DEBUG, *ptxas.LINE_INFO))
    return _with_the_other_tools(ptxas.front_end_flags_to_cap(image, ceiling), ceiling)


@lru_cache(maxsize=16)  # Every image of a library with lines asks for the same few fixes.
def _with_the_other_tools(front_end: Fix, ceiling: Level) -> Fix:
    """Extend the fix for nvcc's own flags to those of ptxas and of the link."""
    fix = front_end.combined(removing(also=(*OPTIMIZED_DEBUG, *_ptxas_flags_above(ceiling))))
    # A device link that is given a debug option writes debug sections of its own.
    at_link = (*ptxas.DEVICE_DEBUG, *(ptxas.LINE_INFO if ceiling is Level.NONE else ()))
    return fix.combined(_without_at_the_link(at_link))


def _ptxas_flags_above(ceiling: Level) -> list[str]:
    return _passed_to_ptxas((*_PTXAS_DEBUG, *((*ptxas.LINE_INFO, *_SUPPRESSION) if ceiling is Level.NONE else ())))


def without_suppression() -> Fix:
    """Return the fix for a build that tells ptxas to leave the debug sections out."""
    return removing("-Xptxas -suppress-debug-info", also=_passed_to_ptxas(_SUPPRESSION))


def _without_lto(image: DeviceImage, neighbours: Sequence[DeviceImage]) -> Fix:
    """Return the edit that turns link-time optimisation off, whether `-dlto` or an `lto_NN` target asked for it."""
    numbers = sorted({other.arch.partition("_")[2] for other in (image, *neighbours) if other.arch})
    targets = [spelling for number in numbers for spelling in _lto_targets(number)]
    formats = {image.format, *image.sibling_formats}
    # -dlto always writes PTX beside the IR. Without it, the IR was asked for as a target.
    if Format.PTX in formats or Format.NVVM_LTO not in formats or not numbers:
        at_compile = removing("-dlto", also=(*sorted(ptxas.LTO_FLAGS), *targets))
    else:
        shown = [_lto_targets(number)[0] for number in numbers]
        real = adding(*(target.replace("lto_", "sm_") for target in shown))
        at_compile = removing(*shown, also=(*sorted(ptxas.LTO_FLAGS), *targets)).combined(real)
    at_link = at_the_link(removing("-dlto", also=sorted(ptxas.LTO_FLAGS))).combined(
        _without_at_the_link(ptxas.LINE_INFO)
    )
    return at_compile.combined(at_link)._replace(note="nvcc refuses -G with -dlto")


def _lto_targets(number: str) -> list[str]:
    target = f"arch=compute_{number},code=lto_{number}"
    with_gencode = [f"{flag}{joint}{target}" for flag in ("-gencode", "--generate-code") for joint in " ="]
    return [*with_gencode, f"-arch=lto_{number}", f"-arch lto_{number}"]


def _without_in_ptxas(image: DeviceImage, flags: Sequence[str]) -> Fix:
    """Return the edit that stops nvcc from passing any of `flags` to ptxas."""
    # A cubin records "-O 3", and a fatbin "-O3".
    runs = [
        " ".join(item.arguments).replace("-O ", "-O").split()
        for item in image.content.recorded
        if item.tool is Tool.PTXAS
    ]
    given = [flag for flag in flags if runs and all(flag in run for run in runs)]
    shown = [] if ptxas.is_from_lto(image) else [f"-Xptxas {flag}" for flag in given]
    beside_verbose = [listing for flag in given for listing in (f"{flag},-v", f"-v,{flag}")]
    return removing(*shown, also=_passed_to_ptxas((*flags, *beside_verbose)))


def _without_at_the_link(flags: Sequence[str]) -> Fix:
    """Return the edit that takes flags out of the link, with any option before one that would be left behind."""
    tools = ("-Xptxas", "--ptxas-options", "-Xnvlink", "--nvlink-options")
    return at_the_link(removing(also=(*flags, *(f"{tool} {flag}" for tool in tools for flag in flags))))


def _passed_to_ptxas(flags: Iterable[str]) -> list[str]:
    return [f"{option}{joint}{flag}" for flag in flags for option in ("-Xptxas", "--ptxas-options") for joint in " ="]
