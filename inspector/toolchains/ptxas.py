"""NVIDIA's back end, which every producer of NVIDIA code shares: libNVVM, ptxas, nvlink and fatbinary."""

from collections.abc import Sequence

from ...parsers.images.cubin import asks_unoptimized, ptxas_runs
from ...parsers.model import Format, Image, Level
from ...parsers.provenance import KnownProducer, OptionsOrigin, RecordedOptions, Tool
from ..model.fix import Fix
from ..model.image import DeviceImage, Groups, RequestedLevel, user_level
from .fixes import Cause, doing, removing, replacing
from .options import highest_request

FORMATS = (Format.CUBIN, Format.PTX, Format.NVVM_LTO)
_TOOLKIT = (KnownProducer.NVCC, KnownProducer.PTXAS, KnownProducer.NVLINK, KnownProducer.CUDA_TOOLKIT)
LTO_FLAGS = frozenset({"-dlto", "--dlink-time-opt", "-lto", "--lto", "--link-time-opt"})
DEVICE_DEBUG, LINE_INFO = ("-G", "--device-debug"), ("-lineinfo", "--generate-line-info")
_SHORT_FORMS = {"--device-debug": "-g", "--generate-line-info": "-lineinfo"}
_FLAGS = {
    Tool.PTXAS: {
        **dict.fromkeys(("-g", "--device-debug"), Level.FULL),
        **dict.fromkeys(("-lineinfo", "--generate-line-info"), Level.LINE_DIRECTIVES),
    },
    Tool.NVVM: {"-g": Level.FULL, "-generate-line-info": Level.LINE_DIRECTIVES},
    Tool.NVLINK: {"-g": Level.FULL, "--debug": Level.FULL},
    Tool.FATBINARY: {"-g": Level.FULL},
}

G_TURNS_OPTIMIZATION_OFF = Cause("-G turns device optimisation off", ends_at=Level.LINE_DIRECTIVES)

NOTES = {
    "unoptimized-device-code": """ptxas turns optimisation off for its own `-g` and `-O0`, and for PTX that says
        `.target ..., debug`. The rule can therefore always be decided for NVIDIA images.""",
    "embedded-source": """Whenever ptxas writes lines, it also keeps the whole PTX as text in the cubin, even when no
        PTX image ships.""",
    "above-maximum": """ptxas's own `-g` and `-lineinfo` (`-Xptxas`) leave PTX text or register maps behind without
        giving a single source line.""",
    "link-may-fail": "With device LTO, ptxas runs at the link, and it refuses debug info together with optimisation.",
}


def request(item: RecordedOptions, arch: str | None) -> RequestedLevel | None:
    """Return the level that the recorded options of one of NVIDIA's tools ask for."""
    if is_verbose_and_direct(item) and drops_lines(item):
        return RequestedLevel(Level.NONE, item.tool, "-suppress-debug-info", item.origin)
    return highest_request(item, _FLAGS[item.tool])


def is_verbose_and_direct(run: RecordedOptions) -> bool:
    """Return whether ptxas was run as Triton runs it: with -v, and without the -m that nvcc and clang always give."""
    return run.origin is OptionsOrigin.TOOLKIT_NOTE and "-v" in run.arguments and "-m" not in run.arguments


def drops_lines(run: RecordedOptions) -> bool:
    """Return whether ptxas got -lineinfo and was told to suppress it, which is how Triton turns lines off."""
    return "-lineinfo" in run.arguments and suppresses_debug_info(run)


def ran_as_library(image: Image) -> bool:
    """Return whether the image was assembled inside a process, as by NVRTC, and not by the ptxas program."""
    return any(tool_version.in_process for tool_version in image.tool_versions)


def given_to_every_run(image: DeviceImage) -> set[str]:
    """Return the options that every recorded run of ptxas got, with the short form beside each long debug option."""
    runs = [set(item.arguments) for item in image.content.recorded if item.tool is Tool.PTXAS]
    runs = [run | {_SHORT_FORMS[flag] for flag in run & _SHORT_FORMS.keys()} for run in runs]
    return set.intersection(*runs) if runs else set()


def is_from_lto(image: DeviceImage) -> bool:
    """Return whether the image is LTO IR, lies beside some, or records an option that turns LTO on."""
    links = (item.arguments for item in image.content.recorded if item.tool in (Tool.NVLINK, Tool.NVCC))
    has_lto_ir = Format.NVVM_LTO in (image.format, *image.sibling_formats)
    return has_lto_ir or any(not LTO_FLAGS.isdisjoint(arguments) for arguments in links)


def front_end_flags(image: DeviceImage) -> set[str]:
    """Return the debug flags of nvcc or NVRTC that the options of ptxas reveal.

    After LTO they reveal none, because one run of ptxas then serves many compiles.
    """
    given, reached = given_to_every_run(image), user_level(image.content)
    if reached is Level.NONE or is_from_lto(image) or image.content.version_of(KnownProducer.JIT_LINKER):
        return set()
    return {"-G"} if "-g" in given and reached >= Level.LINE_TABLES else given & {"-lineinfo"}


def front_end_flags_to_cap(image: DeviceImage, ceiling: Level) -> Fix:
    """Return how to ask nvcc or NVRTC for `ceiling` or less."""
    if ceiling > Level.NONE:
        return replacing("-G", "-lineinfo", also=DEVICE_DEBUG)
    # At the level of -G, a -lineinfo beside it leaves no trace. At that of -lineinfo, `-G -dopt on` leaves none.
    every_flag = (*DEVICE_DEBUG, *LINE_INFO)
    if image.level >= Level.LINE_TABLES:
        return removing("-G", also=every_flag)._replace(note="and -lineinfo, if it is given too")
    if image.level is Level.NONE and image.content.groups:
        return doing("remove the debug option that -Xptxas passes on")
    if "-g" in given_to_every_run(image):
        return removing("-G", "-lineinfo", "-Xptxas -g", also=every_flag)._replace(note="whichever are given")
    return removing("-lineinfo", also=every_flag)


def why_above(image: DeviceImage) -> Cause | None:
    """Return which flag of nvcc or NVRTC gave the image its level, if it has one."""
    if image.level >= Level.LINE_TABLES:
        return Cause("the device code was compiled with -G")
    if image.level is Level.LINE_DIRECTIVES:
        return Cause("the device code was compiled with -lineinfo")
    return None


def why_unoptimized(image: DeviceImage) -> Cause | None:
    """Return the cause if ptxas's own options turned optimisation off, and not the DWARF in its PTX."""
    if image.level >= Level.LINE_TABLES or image.content.debug_target:
        return None
    given = given_to_every_run(image)
    if "--dont-merge-basicblocks" in given or "-no-bb-merge" in given:  # These come with a front end's -G.
        return None
    option = "-g" if "-g" in given else "-O0" if asks_unoptimized(image.content.recorded) else "-g or -O0"
    remedy = doing(f"take {option} out of the options of ptxas")
    return Cause(f"ptxas got {option}, which turns its optimisation off", remedy)


def is_nvidia(image: Image) -> bool:
    """Return whether the image is code for an NVIDIA GPU."""
    return image.format in FORMATS or (image.triple or "").startswith("nvptx")


def toolkit_release(image: Image) -> str:
    """Return the release of the CUDA toolkit, such as `13.0`, or an empty string if the image does not record it."""
    release = next(
        (tool_version.release for tool_version in image.tool_versions if tool_version.producer in _TOOLKIT), ""
    )
    numbers = release[:20].split(".")[:2]
    return ".".join(numbers) if all(map(str.isdecimal, numbers)) else ""


def marks_inlining(image: Image) -> bool:
    """Return whether line directives show inlined calls. libNVVM writes `.loc ... inlined_at` from release 11.2 on."""
    release = toolkit_release(image)
    return not release or tuple(map(int, release.split("."))) >= (11, 2)


def suppresses_debug_info(item: RecordedOptions) -> bool:
    """Return whether these are options of ptxas that tell it to leave the debug sections out."""
    return item.tool is Tool.PTXAS and any(word.lstrip("-") == "suppress-debug-info" for word in item.arguments)


def why_lost(image: DeviceImage, lost: Sequence[RequestedLevel]) -> Cause | None:
    """Return the cause if the requests in `lost` went to ptxas or to the device link, and came to nothing there."""
    tools = {request.tool for request in lost}
    if any(map(suppresses_debug_info, image.content.recorded)):
        remedy = doing("remove -suppress-debug-info from the options of ptxas")
        return Cause("ptxas was told to leave the debug sections out", remedy)
    if Tool.PTXAS in tools and user_level(image.content) > Level.NONE:
        return Cause("ptxas got -g, but the PTX that it was given has source lines only")
    if Tool.PTXAS in tools:
        return Cause("the option went to ptxas alone (-Xptxas), and the PTX that it was given has no source lines")
    if tools & {Tool.NVLINK, Tool.FATBINARY}:
        return Cause("debug info was asked for at the device link only, which keeps it but cannot add it")
    return None


def unoptimized_part(image: DeviceImage) -> Groups:
    """Return the functions that were built in debug mode.

    Where a link joined -G units with others, those are the functions that have DIEs.
    """
    runs = ptxas_runs(image.content.recorded)
    slow = [run for run in runs if asks_unoptimized((run,))]
    if len(slow) == len(runs) or not slow or not all("-no-bb-merge" in run.arguments for run in slow):
        return image.judged_groups
    described = tuple(group for group in image.user_groups if group.level >= Level.LINE_TABLES)
    return tuple(group for group in described if group.kernel) or described
