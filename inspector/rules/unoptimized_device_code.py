from collections.abc import Iterator

from ...parsers.images.cubin import asks_unoptimized, ptxas_runs
from ...parsers.model import Level
from ..model.image import DeviceImage, Groups
from ..model.report import Severity
from ..toolchains.compilers import is_nvidia
from . import advice
from .rule import Advice, Hit, Rule, Subject, Topic


def check(subject: Subject) -> Iterator[Hit]:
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


RULE = Rule(
    "unoptimized-device-code",
    Severity.NOTE,
    Topic.ROUTINE,
    "The image was built in debug mode.",
    """nvcc's `-G` turns device optimisation off, whatever `-O` says, and so do ptxas's `-g` and `-O0`. Use
    `--fail-on unoptimized-device-code` to keep that out of a release.

    NVIDIA images always tell. Other formats tell only through `optnone`, a unit's optimised flag or a recorded
    command line (`-grecord-command-line`). Without any of those, `--fail-on` ends with exit status 3.""",
    check,
    _optimization_is_unknown,
)
