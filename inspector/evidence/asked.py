"""Infers the level that a build asked for. No evidence, no claim."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from ...parsers.images.cubin import ptxas_runs
from ...parsers.model import HostUnit, Level
from ...parsers.provenance import Origin, Recorded, Tool
from ..model.image import Asked

_NONE, _DIRECTIVES, _TABLES, _FULL = Level.NONE, Level.LINE_DIRECTIVES, Level.LINE_TABLES, Level.FULL
_DRIVER_FLAGS = (
    (_NONE, r"-g(?:gdb)?0"),
    (_DIRECTIVES, r"-gline-directives-only"),
    (_TABLES, r"-g(?:gdb)?1|-gmlt|-gline-tables-only"),
    (_FULL, r"-g(?:gdb)?[23]?|-gdwarf(?:-\d)?|-g(?:lldb|sce|dbx|full|used)"),
)
# For the other tools the order of flags does not matter, and the highest level wins.
_TOOL_FLAGS = {
    Tool.CC1: {
        **{f"-debug-info-kind={kind}": _FULL for kind in ("constructor", "limited", "standalone", "unused-types")},
        "-debug-info-kind=line-tables-only": _TABLES,
        "-debug-info-kind=line-directives-only": _DIRECTIVES,
    },
    Tool.PTXAS: {"-g": _FULL, "--device-debug": _FULL, "-lineinfo": _DIRECTIVES, "--generate-line-info": _DIRECTIVES},
    Tool.NVVM: {"-g": _FULL, "-generate-line-info": _DIRECTIVES},
    Tool.NVLINK: {"-g": _FULL, "--debug": _FULL},
    Tool.FATBINARY: {"-g": _FULL},
    Tool.SYCL_JIT: {"-g": _FULL},
    Tool.OCLOC: {"-g": _FULL, "-gline-tables-only": _TABLES},
    Tool.GLSLANG: {"-gV": _FULL, "-gVS": _FULL, "-g": _DIRECTIVES},
}
# These tools have one switch for every level, so their -g says only that some debug info was wanted.
_ANY_LEVEL_TOOLS = (Tool.NVLINK, Tool.FATBINARY, Tool.SYCL_JIT, Tool.OCLOC)


def infer(recorded: tuple[Recorded, ...], units: Sequence[HostUnit], arch: str | None, reached: Level) -> Asked | None:
    """The driver's command line, else the host's DWARF, else what the driver told its tools.

    The tools come last because a driver may lower the request before they see it.
    """
    requests = image_requests(recorded, arch, reached)
    if not units and not requests:
        return None
    own = [unit for unit in units if not unit.generated_by]  # nvcc's -g is for the host alone
    by_host = [asked for unit in own if unit.recorded and (asked := _request(unit.recorded, arch))]
    # The image's own record comes first: clang leaves -Xarch_device out of the host's.
    if by_driver := [asked for asked in requests if asked.tool in (Tool.DRIVER, Tool.CC1)] or by_host:
        return _highest(by_driver)
    if levels := [unit.level for unit in own if unit.level and unit.level > _NONE]:
        return Asked(max(levels))
    if not requests:
        return None
    asked = _highest(requests)
    return asked._replace(level=reached) if least_that_meets(asked) <= reached < asked.level else asked


@lru_cache(maxsize=1024)
def image_requests(recorded: tuple[Recorded, ...], arch: str | None, reached: Level) -> tuple[Asked, ...]:
    """What the options kept with an image ask for, given the highest level of the user's functions."""
    if reached is _NONE:
        # A linked image also records its libraries' options. A unit with DWARF is then not the user's,
        # and neither need be one ptxas run among several.
        runs = ptxas_runs(recorded)
        is_unanimous = all(_request(run, arch) for run in runs) or any(map(suppresses_debug_info, runs))
        recorded = tuple(
            i for i in recorded if i.origin is not Origin.DWARF_PRODUCER and (is_unanimous or i not in runs)
        )
    return tuple(filter(None, (_request(item, arch) for item in recorded)))


def suppresses_debug_info(item: Recorded) -> bool:
    return item.tool is Tool.PTXAS and any(word.lstrip("-") == "suppress-debug-info" for word in item.arguments)


def least_that_meets(asked: Asked) -> Level:
    """A unit that has no variable reads as line-tables even with -g, and ptxas gets -g for line tables too."""
    return min(asked.level, _DIRECTIVES if asked.tool in _ANY_LEVEL_TOOLS else _TABLES)


@lru_cache(maxsize=1024)
def recorded_optimization(recorded: tuple[Recorded, ...], arch: str | None) -> bool | None:
    for item in recorded:
        if item.tool in (Tool.DRIVER, Tool.CC1):
            flags = [
                flag for flag in _device_flags(item.arguments, arch) if re.fullmatch(r"-O(?:[0-4sgz]|fast)?", flag)
            ]
            if flags:
                return flags[-1] != "-O0"
    return None


def _highest(requests: Iterable[Asked]) -> Asked:
    return max(requests, key=lambda asked: (asked.level, least_that_meets(asked)))


@lru_cache(maxsize=1024)
def _request(item: Recorded, arch: str | None) -> Asked | None:
    if item.tool is not Tool.DRIVER:
        known = _TOOL_FLAGS[item.tool]
        found = [Asked(known[flag], item.tool, flag, item.origin) for flag in item.arguments if flag in known]
        return _highest(found) if found else None
    asked = None
    for flag in _device_flags(item.arguments, arch):
        for level, pattern in _DRIVER_FLAGS if flag.startswith("-g") else ():
            if re.fullmatch(pattern, flag):  # the last one wins, in clang and in GCC
                asked = Asked(level, item.tool, flag, item.origin)
    return asked


def _device_flags(arguments: Sequence[str], arch: str | None) -> Iterator[str]:
    """The flags of a driver's command line that reach the device compiler for `arch`, in the order that they apply."""
    words = iter(arguments)
    last: list[str] = []
    for word in words:
        if word.startswith("-Xarch_"):
            side, flag = word.removeprefix("-Xarch_").partition(":")[0], next(words, "")
            if side in ("device", arch):
                yield flag
        elif word.startswith("-X") and ("=" not in word or word.startswith("-Xopenmp-target")):
            flag = next(words, "")  # an argument for another tool
            if word == "-Xopenmp-target":
                last.append(flag)
        elif word.startswith(("-foffload-options=", "-foffload=")):
            target, _, flag = (value := word.partition("=")[2]).partition("=")
            if value.startswith("-"):
                last.append(value)
            elif arch and ("nvptx" if arch.startswith("sm_") else "amdgcn") in target:
                last.append(flag)
        else:
            yield word
    yield from last
