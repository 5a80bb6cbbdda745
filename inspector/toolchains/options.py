"""Reads what recorded options ask for, in the two styles that tools have."""

import re
from collections.abc import Iterator, Mapping, Sequence

from ...parsers.model import Level
from ...parsers.provenance import RecordedOptions
from ..model.image import RequestedLevel

_DRIVER_FLAGS = (
    (Level.NONE, r"-g(?:gdb)?0"),
    (Level.LINE_DIRECTIVES, r"-gline-directives-only"),
    (Level.LINE_TABLES, r"-g(?:gdb)?1|-gmlt|-gline-tables-only"),
    (Level.FULL, r"-g(?:gdb)?[23]?|-gdwarf(?:-\d)?|-g(?:lldb|sce|dbx|full|used)"),
)


def highest_request(item: RecordedOptions, known: Mapping[str, Level]) -> RequestedLevel | None:
    """For a tool to which the order of flags does not matter."""
    found = (RequestedLevel(known[flag], item.tool, flag, item.origin) for flag in item.arguments if flag in known)
    return max(found, key=lambda asked: asked.level, default=None)


def last_request(item: RecordedOptions, arch: str | None) -> RequestedLevel | None:
    """For a driver in GCC's style, as clang and icpx are too."""
    asked = None
    for flag in device_flags(item.arguments, arch):
        for level, pattern in _DRIVER_FLAGS if flag.startswith("-g") else ():
            if re.fullmatch(pattern, flag):
                asked = RequestedLevel(level, item.tool, flag, item.origin)
    return asked


def last_optimization(arguments: Sequence[str], arch: str | None) -> str | None:
    flags = [flag for flag in device_flags(arguments, arch) if re.fullmatch(r"-O(?:[0-4sgz]|fast)?", flag)]
    return flags[-1] if flags else None


def device_flags(arguments: Sequence[str], arch: str | None) -> Iterator[str]:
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
