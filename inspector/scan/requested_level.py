"""Infers the debug level that a build requested, where the binary holds evidence of it."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from ...parsers.images.cubin import ptxas_runs
from ...parsers.model import HostUnit, Level
from ...parsers.provenance import OptionsOrigin, RecordedOptions, Tool
from ..model.image import RequestedLevel
from ..toolchains import request_of
from ..toolchains.options import last_optimization
from ..toolchains.ptxas import suppresses_debug_info

# These tools have one switch for every level, so their -g says only that some debug info was wanted.
_ANY_LEVEL_TOOLS = (Tool.NVLINK, Tool.FATBINARY, Tool.SYCL_JIT, Tool.OCLOC)


def infer_request(
    recorded: tuple[RecordedOptions, ...], units: Sequence[HostUnit], arch: str | None, reached: Level
) -> RequestedLevel | None:
    """Return the level that the build requested, or None if there is no evidence.

    The best evidence is the driver's command line, then the host's DWARF, then the options that the driver gave its
    tools. The tools come last because a driver may lower the request before they see it.
    """
    requests = image_requests(recorded, arch, reached)
    if not units and not requests:
        return None
    own = [unit for unit in units if not unit.generated_by]  # nvcc's -g is for the host alone.
    by_host = [asked for unit in own if unit.recorded and (asked := request_of(unit.recorded, arch))]
    # The image's own record comes first: clang leaves -Xarch_device out of the host's.
    if by_driver := [asked for asked in requests if asked.tool in (Tool.DRIVER, Tool.CC1)] or by_host:
        return _highest(by_driver)
    if levels := [unit.level for unit in own if unit.level and unit.level > Level.NONE]:
        return RequestedLevel(max(levels))
    if not requests:
        return None
    asked = _highest(requests)
    return asked._replace(level=reached) if lowest_satisfying_level(asked) <= reached < asked.level else asked


def request_from_commands(
    commands: Sequence[RecordedOptions], arch: str | None, otherwise: RequestedLevel | None
) -> RequestedLevel:
    """Return the level that an image's compile commands request.

    Whole commands are the best evidence. A request that they pass on to a tool shows only in `otherwise`.
    """
    if requests := [asked for command in commands if (asked := request_of(command, arch))]:
        return _highest(requests)
    return otherwise or RequestedLevel(Level.NONE, commands[0].tool, "", commands[0].origin)


@lru_cache(maxsize=1024)
def image_requests(
    recorded: tuple[RecordedOptions, ...], arch: str | None, reached: Level
) -> tuple[RequestedLevel, ...]:
    """Return the requests in an image's recorded options. `reached` is the highest level of the user's functions."""
    if reached is Level.NONE:
        # A linked image also records its libraries' options. A unit with DWARF is then not the user's,
        # and neither need be one ptxas run among several.
        runs = ptxas_runs(recorded)
        is_unanimous = all(request_of(run, arch) for run in runs) or any(map(suppresses_debug_info, runs))
        recorded = tuple(
            i for i in recorded if i.origin is not OptionsOrigin.DWARF_PRODUCER and (is_unanimous or i not in runs)
        )
    return tuple(filter(None, (request_of(item, arch) for item in recorded)))


def lowest_satisfying_level(asked: RequestedLevel) -> Level:
    """Return the lowest level that an image can have although the request was honoured.

    A unit that has no variable reads as line-tables even with -g, and ptxas gets -g for line tables too.
    """
    return min(asked.level, Level.LINE_DIRECTIVES if asked.tool in _ANY_LEVEL_TOOLS else Level.LINE_TABLES)


@lru_cache(maxsize=1024)
def recorded_optimization(recorded: tuple[RecordedOptions, ...], arch: str | None) -> bool | None:
    """Return whether the driver's recorded options turn optimisation on, or None if they have no -O flag."""
    for item in recorded:
        if item.tool in (Tool.DRIVER, Tool.CC1) and (flag := last_optimization(item.arguments, arch)):
            return flag != "-O0"
    return None


def _highest(requests: Iterable[RequestedLevel]) -> RequestedLevel:
    return max(requests, key=lambda asked: (asked.level, lowest_satisfying_level(asked)))
