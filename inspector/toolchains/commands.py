"""Interprets a whole compile command, as a build system lists it."""

import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile, takewhile

from ...parsers.paths import base_name
from ...parsers.provenance import RecordedOptions, Tool
from ..model.fix import Options
from . import nvcc, ptxas
from .options import device_flags, last_optimization

Option = tuple[str, ...]  # This is a flag, followed by its value if that is a word of its own.

_LAUNCHERS = ("ccache", "sccache", "distcc", "icecc", "buildcache", "env")
_PROGRAMS = {"nvcc": r"^nvcc", "clang": r"clang|hipcc", "icpx": r"^icp?x", "gcc": r"\bg(?:cc|\+\+|fortran)"}
_OFFLOADING = ("--offload", "--cuda-gpu-arch", "--amdgpu-target", "-fopenmp-targets", "-foffload=", "-fsycl", "--hip-")
_ONLY_FOR_NVCC = re.compile(
    r"--?(?:gencode|generate-code|expt-|extended-lambda|(?:arch|gpu-architecture)=(?:sm|compute)_)"
)
_OPTIMIZING_PTXAS = re.compile(r"(?:-Xptxas|--ptxas-options)[= ]-O[1-4]")
_DEVICE_TRIPLE = re.compile(r"(?:--target=)?(?:amdgcn|amdgpu|nvptx|spir)[\w-]*")
_RESPONSE_FLAGS = ("--options-file", "-optf")
_LANGUAGES = {"cu": "CUDA", "cuda": "CUDA", "hip": "HIP", "c": "C"}
_FILE_ENDING = re.compile(r"\.[a-z]+$")
_FORTRAN = r"f(?:or|tn|\d\d)?"


def with_response_files_marked(arguments: Sequence[str]) -> Iterator[str]:
    """Yield the arguments with nvcc's `--options-file a,b` as `@a @b`, which is how other compilers spell it."""
    words = iter(arguments)
    for word in words:
        flag, equals, value = word.partition("=")
        if flag in _RESPONSE_FLAGS:
            yield from (f"@{name}" for name in (value if equals else next(words, "")).split(","))
        else:
            yield word


def without_launcher(arguments: list[str]) -> list[str]:
    """Return the command from the compiler's name on, without a program such as ccache that only starts it."""
    words = list(dropwhile(lambda word: _program(word) in _LAUNCHERS or re.match(r"\w+=", word), arguments))
    programs = takewhile(lambda word: not word.startswith("-"), words)
    compilers = (
        at for at, word in enumerate(programs) if _compiler_named(word) and not _FILE_ENDING.search(_program(word))
    )
    return words[next(compilers, 0) :]


def device_compiler(arguments: Sequence[str], source: str) -> Tool | None:
    """Return the kind of compiler that makes device code in this command, or None if it shows no sign of any."""
    program, language = _program(arguments[0]) if arguments else "", _named_language(arguments) or _ending(source)
    if program == "nvcc":
        return Tool.NVCC if language == "cu" else None
    # A wrapper or a launcher, such as those of Kokkos, sends C++ files to nvcc.
    if re.search(_PROGRAMS["nvcc"], program) or any(map(_ONLY_FOR_NVCC.match, arguments)):
        return Tool.NVCC
    if "--cuda-host-only" in arguments or "--offload-host-only" in arguments:
        return None
    offloads = any(word.startswith(_OFFLOADING) or _DEVICE_TRIPLE.fullmatch(word) for word in arguments[1:])
    # GCC offloads to every target that it was built for, with no flag that says so.
    may_offload = "-fopenacc" in arguments or ("-fopenmp" in arguments and re.search(_PROGRAMS["gcc"], program))
    is_device = offloads or may_offload or program == "hipcc" or language in ("cu", "cuda", "hip", "cl")
    return Tool.DRIVER if is_device and "-foffload=disable" not in arguments else None


def compiler_run_by(command: RecordedOptions) -> str:
    """Return the name of the compiler that the command runs, or an empty string if the command does not tell."""
    return "nvcc" if command.tool is Tool.NVCC else _compiler_named(command.arguments[0])


def names_its_device_compiler(command: RecordedOptions) -> bool:
    """Return False if the command names a host compiler, and something else sends it to nvcc."""
    return command.tool is not Tool.NVCC or _compiler_named(command.arguments[0]) == "nvcc"


def language_of(command: RecordedOptions, source: str) -> str:
    """Return the language of the source, by the name that CMake has for it."""
    language = _named_language(command.arguments) or _ending(source)
    return "Fortran" if re.fullmatch(_FORTRAN, language) else _LANGUAGES.get(language, "CXX")


def debug_flags(command: RecordedOptions, arch: str | None) -> list[str]:
    """Return the flags that decide the device's debug level, or nothing if no flag asks for debug info."""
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


def changes(command: RecordedOptions, edit: Options) -> tuple[tuple[Option, ...], tuple[Option, ...]]:
    """Return which of the options to add the command lacks, and which of those to remove it has.

    An option that a later one may override counts as lacking.
    """
    given = list(_options(command.arguments))
    wanted = [tuple(option.split()) for option in edit.add]
    added = [option for option in wanted if option not in given or _may_be_overridden(option, command)]
    for_device = (option for option in given if option[0] != "-Xarch_host")
    removed = [option for option in for_device if " ".join(option) in edit.remove or _passes_on(option, edit.remove)]
    return tuple(added), tuple(dict.fromkeys((*removed, *conflicts(command, added))))


def conflicts(command: RecordedOptions, added: Sequence[Option]) -> tuple[Option, ...]:
    """Return the command's options that cannot stay beside the added ones.

    nvcc warns of -G together with -lineinfo, and ptxas refuses it together with optimisation.
    """
    rivals = ptxas.LINE_INFO if ("-G",) in added else ptxas.DEVICE_DEBUG if ("-lineinfo",) in added else ()
    given = dict.fromkeys(_options(command.arguments)) if command.tool is Tool.NVCC else {}
    refused = [option for option in given if ("-G",) in added and _OPTIMIZING_PTXAS.fullmatch(" ".join(option))]
    return (*(option for option in given if option[0] in rivals), *refused)


def needs_lto_off(command: RecordedOptions, added: Sequence[Option]) -> bool:
    """Return whether the command has LTO, and nvcc would refuse the added options with it."""
    return ("-G",) in added and (has_lto_gencode(command) or turns_lto_off(command.arguments))


def would_override(
    command: RecordedOptions, later: Sequence[str], added: Sequence[Option], removed: Sequence[Option]
) -> bool:
    """Return whether the `later` words of the command, apart from the removed options, would undo an added one."""
    families = {option[-1][:2] for option in added if "linker" not in option[0]} & {"-O", "-g"}
    staying = (option for option in _options(later) if option not in (*removed, *added) and option[0] != "-Xarch_host")
    return last_flag_wins(command) and any(option[-1][:2] in families for option in staying)


def suit_the_host(options: Sequence[Option]) -> bool:
    """Return whether a compile without device code takes these options without a warning."""
    return all(len(option) == 1 and option[0].startswith(("-g", "-O")) for option in options)


def times_given(arguments: Sequence[str], option: Option) -> int:
    """Return how often the arguments hold the option."""
    return list(_options(arguments)).count(option)


def without(arguments: Sequence[str], options: Sequence[Option]) -> list[str]:
    """Return the arguments without these options."""
    return [word for option in _options(arguments) if option not in options for word in option]


def words_after(arguments: Sequence[str], words: Sequence[str]) -> Sequence[str] | None:
    """Return the arguments that follow the first run of these words, or None if there is no such run."""
    starts = (at for at in range(len(arguments) + 1) if list(arguments[at : at + len(words)]) == list(words))
    return next((arguments[at + len(words) :] for at in starts), None)


def last_flag_wins(command: RecordedOptions) -> bool:
    """Return whether a later -g or -O flag overrides an earlier one, as it does for every driver but nvcc."""
    return command.tool is Tool.DRIVER


def turns_lto_off(removed: Sequence[str]) -> bool:
    """Return whether one of nvcc's flags for LTO is among the removed ones."""
    return not ptxas.LTO_FLAGS.isdisjoint(removed)


def has_offload_lto(command: RecordedOptions) -> bool:
    """Return whether the command leaves clang's device code generation to the link."""
    flags = [word for word in command.arguments if word.startswith(("-foffload-lto", "-fno-offload-lto"))]
    return bool(flags) and flags[-1].startswith("-foffload-lto")


def has_lto_gencode(command: RecordedOptions) -> bool:
    """Return whether the command has a code such as `lto_80`, which is how CMake asks nvcc for LTO."""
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


def _compiler_named(word: str) -> str:
    return next((name for name, pattern in _PROGRAMS.items() if re.search(pattern, _program(word))), "")


def _program(word: str) -> str:
    return base_name(word).lower().removesuffix(".exe")


def _ending(source: str) -> str:
    return source.rpartition(".")[2].lower()
