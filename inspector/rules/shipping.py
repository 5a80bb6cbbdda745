"""What a debug build costs or gives away when it ships."""

from collections.abc import Iterator

from ...parsers.images.cubin import asks_unoptimized, ptxas_runs
from ...parsers.model import Embedded, Level
from ..model.image import DeviceImage, Groups, Role, user_level
from ..model.report import Severity
from ..toolchains.compilers import is_nvidia
from ..wording import byte_size, counted, listed
from . import advice
from .rule import Advice, Hit, Rule, Subject, Topic


def _debug_survives_strip(subject: Subject) -> Iterator[Hit]:
    for image in subject.readable:
        if not (image.host and image.host.stripped) or image.role is Role.VENDOR:
            continue
        if user_level(image.content) > Level.NONE or image.content.embedded_text:
            seen = f"{subject.name_of(image)} has {image.level} ({byte_size(image.content.debug_bytes)})"
            cause = "strip and -s treat device images as data, and do not look inside them"
            given = Advice(cause, advice.to_stay_within(image, Level.NONE))
            yield Hit(image, "the host is stripped, yet {bytes} of device debug data remains", seen, given)


def _unoptimized_device_code(subject: Subject) -> Iterator[Hit]:
    for image in subject.code:
        if image.optimized is not False or not (slow := _unoptimized(image)):
            continue
        if advice.compiler_name(image) == "clang" or not is_nvidia(image.content):
            given = Advice("-O0, or no -O option at all", "for a release, compile the device code with -O2 or above")
            if is_nvidia(image.content):
                given = Advice(f"{given.cause}, or --cuda-noopt-device-debug", f"{given.fix} and without that flag")
        else:
            fix = "for a release, remove it; -lineinfo keeps source lines at full speed"
            given = Advice("-G, or -g or -O0 given to ptxas, turns device optimisation off", fix)
        seen = f"{subject.name_of(image)} is not optimised"
        yield Hit(image, "{targets} {is} built in debug mode, and will run slowly", seen, given, slow)


def _unoptimized(image: DeviceImage) -> Groups:
    """Where a link joined -G units with others, the functions with DWARF entries are those from -G."""
    runs = ptxas_runs(image.content.recorded)
    slow = [run for run in runs if asks_unoptimized((run,))]
    if len(slow) == len(runs) or not slow or not all("-no-bb-merge" in run.arguments for run in slow):
        return image.leading_groups
    described = tuple(group for group in image.user_groups if group.level >= Level.LINE_TABLES)
    return tuple(group for group in described if group.kernel) or described


def _optimization_is_unknown(image: DeviceImage, subject: Subject) -> str | None:
    return "nothing in it shows whether it is optimised" if image.optimized is None else None


def _embedded_source(subject: Subject) -> Iterator[Hit]:
    for image in subject.readable:
        if texts := [text for text in image.content.embedded_text if text is not Embedded.REGISTER_MAPS]:
            if Embedded.SOURCE_TEXT not in texts:
                given = Advice("ptxas keeps it whenever it writes lines", advice.to_stay_within(image, Level.NONE))
            else:
                flags = {"glslang": "-gVS or -g", "nvcc": "-src-in-ptx", "clang": "-gembed-source"}
                flag = flags.get(advice.compiler_name(image) or "", "-src-in-ptx, -gembed-source or -gVS")
                given = Advice(f"an option such as {flag} copies it in", "remove that option if the source is private")
            seen = f"{subject.name_of(image)} holds {listed(texts)}"
            yield Hit(image, f"{{images}} {{has}} {listed(texts)} inside", seen, given)


def _absolute_paths(subject: Subject) -> Iterator[Hit]:
    for image in subject.readable:
        if (paths := image.content.absolute_paths) and image.role is not Role.VENDOR:
            if advice.compiler_name(image) in ("clang", "gcc", "icpx"):
                fix = "add -ffile-prefix-map=FOLDER=. if the paths are private"
            else:
                fix = "if the paths are private, build in a neutral folder or without debug info"
            is_redacted = subject.say.path(paths[0]) != paths[0]  # a folder's last name is often the user's own
            seen = f"{subject.name_of(image)} names {counted(len(paths), 'folder') if is_redacted else listed(paths)}"
            yield Hit(image, "{images} {has} absolute build paths inside", seen, Advice("debug info records them", fix))


RULES = (
    Rule(
        "debug-survives-strip",
        Severity.WARNING,
        Topic.LEVEL,
        "The host is stripped and device debug data remains.",
        """`strip`, `-s`, `-Wl,--strip-debug` and `objcopy --only-keep-debug` never change a device image. A release
        that looks stripped can still ship full device DWARF, or the PTX text that comes with `-lineinfo`. Rebuild
        without the device debug option. The finding gives the unpacked size; a compressed container stores less.

        If the lines are meant to ship, say so with `--require lines`, which makes this a note.""",
        _debug_survives_strip,
    ),
    Rule(
        "unoptimized-device-code",
        Severity.NOTE,
        Topic.ROUTINE,
        "The image was built in debug mode.",
        """nvcc's `-G` turns device optimisation off, whatever `-O` says, and so do ptxas's `-g` and `-O0`. Use
        `--fail-on unoptimized-device-code` to keep that out of a release.

        NVIDIA images always tell. Other formats tell only through `optnone`, a unit's optimised flag or a recorded
        command line (`-grecord-command-line`). Without any of those, `--fail-on` ends with exit status 3.""",
        _unoptimized_device_code,
        _optimization_is_unknown,
    ),
    Rule(
        "embedded-source",
        Severity.NOTE,
        Topic.ROUTINE,
        "Source text or PTX text ships inside the image.",
        """A cubin built with `-G` or `-lineinfo` holds its whole PTX as text, even when no PTX image ships. Source text
        comes from nvcc's `-src-in-ptx`, clang's `-gembed-source`, and glslang's `-g` and `-gVS`.""",
        _embedded_source,
    ),
    Rule(
        "absolute-paths",
        Severity.NOTE,
        Topic.ROUTINE,
        "The image's debug info holds absolute build paths.",
        """They can show user and project names, and they make a build depend on its folder. Clang and GCC rewrite them
        with `-ffile-prefix-map=FOLDER=.`. To keep them out of a report, use `--redact`.""",
        _absolute_paths,
    ),
)
