"""What a whole compile command means, as a build system lists it."""

import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile

from ...parsers.paths import base_name
from ...parsers.provenance import RecordedOptions, Tool
from ..model.fix import Options
from . import nvcc, ptxas
from .options import device_flags, last_optimization

Option = tuple[str, ...]  # a flag, with its value if that is a word of its own

# By tool and Meson's `optimization`, the device debug flag that Meson adds unasked.
MESON_ADDS = {(Tool.NVCC, "0"): "-G", (Tool.NVCC, "2"): "-lineinfo"}

_LAUNCHERS = ("ccache", "sccache", "distcc", "icecc", "buildcache", "env")
_PROGRAMS = {"nvcc": r"^nvcc", "clang": r"clang|hipcc", "icpx": r"^icp?x", "gcc": r"\bg(?:cc|\+\+|fortran)"}
_OFFLOADING = ("--offload", "--cuda-gpu-arch", "--amdgpu-target", "-fopenmp-targets", "-foffload=", "-fsycl", "--hip-")
_DEVICE_TRIPLE = re.compile(r"(?:--target=)?(?:amdgcn|amdgpu|nvptx|spir)[\w-]*")
_RESPONSE_FLAGS = ("--options-file", "-optf")
_LANGUAGES = {"cu": "CUDA", "cuda": "CUDA", "hip": "HIP", "c": "C"}
_FORTRAN = r"f(?:or|tn|\d\d)?"


def with_response_files_marked(arguments: Sequence[str]) -> Iterator[str]:
    """nvcc's `--options-file a,b` becomes `@a @b`, as every other compiler spells it."""
    words = iter(arguments)
    for word in words:
        flag, equals, value = word.partition("=")
        if flag in _RESPONSE_FLAGS:
            yield from (f"@{name}" for name in (value if equals else next(words, "")).split(","))
        else:
            yield word


def without_launcher(arguments: list[str]) -> list[str]:
    return list(dropwhile(lambda word: _program(word) in _LAUNCHERS or re.match(r"\w+=", word), arguments))


def device_compiler(arguments: Sequence[str], source: str) -> Tool | None:
    """None for a command that compiles for the host alone."""
    program, language = _program(arguments[0]) if arguments else "", _named_language(arguments) or _ending(source)
    if re.search(_PROGRAMS["nvcc"], program):
        return Tool.NVCC if language == "cu" else None
    if "--cuda-host-only" in arguments or "--offload-host-only" in arguments:
        return None
    offloads = any(word.startswith(_OFFLOADING) or _DEVICE_TRIPLE.fullmatch(word) for word in arguments[1:])
    # GCC offloads to every target that it was built for, with no flag that says so.
    may_offload = "-fopenacc" in arguments or ("-fopenmp" in arguments and re.search(_PROGRAMS["gcc"], program))
    is_device = offloads or may_offload or program == "hipcc" or language in ("cu", "cuda", "hip", "cl")
    return Tool.DRIVER if is_device and "-foffload=disable" not in arguments else None


def compiler_run_by(command: RecordedOptions) -> str:
    """Empty where the program's name does not tell."""
    program = _program(command.arguments[0])
    return next((name for name, pattern in _PROGRAMS.items() if re.search(pattern, program)), "")


def language_of(command: RecordedOptions, source: str) -> str:
    """By CMake's names."""
    language = _named_language(command.arguments) or _ending(source)
    return "Fortran" if re.fullmatch(_FORTRAN, language) else _LANGUAGES.get(language, "CXX")


def debug_flags(command: RecordedOptions, arch: str | None) -> list[str]:
    """Those that decide the device's level. Empty if none asks for any."""
    if command.tool is Tool.NVCC:
        own = list(nvcc.own_flags(command.arguments))
        asking = [flag for flag in own if flag in (*ptxas.DEVICE_DEBUG, *ptxas.LINE_INFO)]
        bearing = [flag for flag in own if flag in ptxas.LTO_FLAGS or flag.lstrip("-") == "dopt=on"]
    else:
        own = list(device_flags(command.arguments, arch))
        asking = [flag for flag in own if re.match(r"-g(?!cc|en|rec|no-rec|pu)", flag)]
        bearing = [flag for flag in own if flag == "--cuda-noopt-device-debug"]
        bearing += filter(None, [last_optimization(command.arguments, arch)])
    return list(dict.fromkeys(asking + bearing)) if asking else []


def changes(command: RecordedOptions, edit: Options) -> tuple[list[Option], list[Option]]:
    """Return which of the options to add the command lacks, and which of those to remove it has.

    An option that a later one may override counts as lacking.
    """
    given = list(_options(command.arguments))
    wanted = [tuple(option.split()) for option in edit.add]
    added = [option for option in wanted if option not in given or _may_be_overridden(option, command)]
    for_device = (option for option in given if option[0] != "-Xarch_host")
    removed = [option for option in for_device if " ".join(option) in edit.remove or _passes_on(option, edit.remove)]
    return added, list(dict.fromkeys(removed))


def last_flag_wins(command: RecordedOptions) -> bool:
    return command.tool is Tool.DRIVER


def turns_lto_off(drop: Sequence[str]) -> bool:
    return not ptxas.LTO_FLAGS.isdisjoint(drop)


def has_lto_as_a_target(command: RecordedOptions) -> bool:
    """`code=[lto_80]`, which is how CMake asks nvcc for LTO."""
    return any(re.search(r"code=\S*lto_\d", word) for word in command.arguments)


def _options(arguments: Sequence[str]) -> Iterator[Option]:
    words = iter(arguments)
    for word in words:
        has_value = "=" not in word and (word.startswith("-X") or word.lstrip("-") == "dopt")
        yield (word, next(words, "")) if has_value else (word,)


def _passes_on(option: Option, flags: Sequence[str]) -> bool:
    return option[0].startswith("-Xarch_") and option[-1] in flags


def _may_be_overridden(option: Option, command: RecordedOptions) -> bool:
    family, words = option[-1][:2], command.arguments
    last = next((word for word in reversed(words) if word.startswith(family)), None)
    return last_flag_wins(command) and family in ("-O", "-g") and last != option[-1]


def _named_language(arguments: Sequence[str]) -> str | None:
    named = re.findall(r"(?:^|\0)--?x[\0=]?([a-z+]+)(?=\0|$)", "\0".join(arguments))
    return named[-1] if named else None


def _program(word: str) -> str:
    return base_name(word).lower().removesuffix(".exe")


def _ending(source: str) -> str:
    return source.rpartition(".")[2].lower()
