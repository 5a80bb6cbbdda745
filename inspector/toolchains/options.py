"""Reads which debug level and optimisation a tool's options ask for."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ...parsers.model import Level
from ...parsers.provenance import RecordedOptions
from ..model.image import RequestedLevel

_DRIVER_FLAGS = (
    (Level.NONE, r"-g(?:gdb)?0"),
    (Level.LINE_DIRECTIVES, r"-gline-directives-only"),
    (Level.LINE_TABLES, r"-g(?:gdb)?1|-gmlt|-gline-tables-only"),
    (Level.FULL, r"-g(?:gdb)?[23]?|-gdwarf(?:-\d)?|-g(?:lldb|sce|dbx|full|used)"),
)
NVPTX_TRIPLE, AMDGCN_TRIPLE = "nvptx64-nvidia-cuda", "amdgcn-amd-amdhsa"
_TRIPLES = {"nvptx64": NVPTX_TRIPLE, "amdgcn": AMDGCN_TRIPLE}


def highest_request(item: RecordedOptions, known: Mapping[str, Level]) -> RequestedLevel | None:
    """Return the highest level that the options ask for, for a tool to which their order does not matter."""
    found = (RequestedLevel(known[flag], item.tool, flag, item.origin) for flag in item.arguments if flag in known)
    return max(found, key=lambda asked: asked.level, default=None)


def last_request(item: RecordedOptions, arch: str | None) -> RequestedLevel | None:
    """Return what the last debug flag asks for, which decides for a driver in GCC's style, such as clang or icpx."""
    asked = None
    for flag in device_flags(item.arguments, arch):
        for level, pattern in _DRIVER_FLAGS if flag.startswith("-g") else ():
            if re.fullmatch(pattern, flag):
                asked = RequestedLevel(level, item.tool, flag, item.origin)
    return asked


def last_optimization(arguments: Sequence[str], arch: str | None) -> str | None:
    """Return the last -O flag that reaches the device compiler for `arch`."""
    flags = [flag for flag in device_flags(arguments, arch) if re.fullmatch(r"-O(?:[0-4sgz]|fast)?", flag)]
    return flags[-1] if flags else None


def device_flags(arguments: Sequence[str], arch: str | None) -> Iterator[str]:
    """Yield the flags of a driver's command that reach the device compiler for `arch`, in the order that they apply."""
    words = iter(arguments)
    last: list[str] = []
    for word in words:
        if word.startswith("-Xarch_"):
            side, flag = word.removeprefix("-Xarch_").partition(":")[0], next(words, "")
            if side in ("device", arch, _triple_architecture(arch)):
                yield flag
        elif word.startswith("-X") and ("=" not in word or word.startswith("-Xopenmp-target")):
            flag = next(words, "")  # This is an argument for another tool.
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


def forwarded(flags: Iterable[str], archs: Iterable[str | None], is_openmp: bool) -> list[str]:
    """Return each way in which a driver's command can pass one of these flags to a part of the build.

    A fix that removes a flag lists these too. An `-Xarch_device` that was left behind would take the next argument.
    """
    known = sorted(filter(None, set(archs)))
    families = sorted(set(filter(None, map(_triple_architecture, known))))
    prefixes = [f"-Xarch_{side}" for side in ("device", "host", *families, *known)]
    if is_openmp:
        prefixes += ["-Xopenmp-target", *(f"-Xopenmp-target={_TRIPLES[family]}" for family in families)]
    return [f"{prefix} {flag}" for flag in flags for prefix in prefixes]


def _triple_architecture(arch: str | None) -> str | None:
    """Return the first part of the target triple of a processor, which `-Xarch_` takes in place of its name."""
    prefixes = {"sm_": "nvptx64", "compute_": "nvptx64", "gfx": "amdgcn"}
    return next((name for prefix, name in prefixes.items() if arch and arch.startswith(prefix)), None)
