"""CMake keeps the objects of a target in `CMakeFiles/TARGET.dir`."""

import re
import shlex
from collections.abc import Sequence

from ...parsers.sentences import FilePath, join, sentence
from ..model.fix import BuildEdit
from ..toolchains import commands as compilers
from ..toolchains.commands import Option
from ..wording import listed
from .cmake_files import CMakeFiles
from .database import CompileCommand
from .targets import BuildSystem, spelled

_OBJECT_FOLDER = r"(?:^|[/\\])CMakeFiles[/\\]([\w.+-]+)\.dir[/\\]"
_CONFIGURATION = "-DCMAKE_INTDIR="
_MOST_PLACES = 8


def has_written(command: CompileCommand) -> bool:
    return bool(re.search(_OBJECT_FOLDER, command.output or ""))


class CMake(BuildSystem):
    def __init__(self, folder: str) -> None:
        self._files = CMakeFiles(folder)

    def target_of(self, command: CompileCommand) -> str:
        target: str = re.findall(_OBJECT_FOLDER, command.output or "")[-1]
        return target

    def configuration_of(self, command: CompileCommand) -> str | None:
        defined = (word for word in command.recorded.arguments if word.startswith(_CONFIGURATION))
        return next(defined, "").removeprefix(_CONFIGURATION).strip('\\"') or None

    def edit(
        self, command: CompileCommand, sources: Sequence[str], removed: Sequence[Option], added: Sequence[Option]
    ) -> BuildEdit:
        """CMake has no call that takes an option from a target wherever it came from, so the report finds the line."""
        by_origin: dict[tuple[str, tuple[str, ...]], list[Option]] = {}
        for option in removed:
            by_origin.setdefault(self._origin(command, option), []).append(option)
        files = tuple(file for _, files in by_origin for file in files)
        if added and len(by_origin) == 1 and not compilers.last_flag_wins(command.recorded):
            ((origin, _),) = by_origin
            return BuildEdit(
                (sentence("replace {} with {} in {}", spelled(removed), spelled(added), origin),), files=files
            )
        steps = tuple(
            sentence("remove {} from {}", spelled(options), origin) for (origin, _), options in by_origin.items()
        )
        return BuildEdit(steps, (self._to_add(command, added),) if added else (), files)

    def _to_add(self, command: CompileCommand, options: Sequence[Option]) -> str:
        flags, condition = spelled(options), f"$<COMPILE_LANGUAGE:{','.join(self._languages(command))}>"
        # Without SHELL:, CMake drops a word that it has seen before, such as the second -Xarch_device.
        item = f'"$<{condition}:SHELL:{flags}>"' if " " in flags else f"$<{condition}:{flags}>"
        return sentence("target_compile_options({} PRIVATE {})", FilePath(self.target_of(command)), item)

    def _origin(self, command: CompileCommand, option: Option) -> tuple[str, tuple[str, ...]]:
        """Where the option was set, and the files that this names."""
        target = self.target_of(command)
        variables = [name for name in self._flag_variables(command) if self._holds(name, option)]
        times = command.recorded.arguments.count(option[-1]) - len(variables)
        if variables and times <= 0:
            return listed(variables), ()
        places = self._files.places_of(" ".join(option), target)
        own = [place for place in places if place.target == target]
        places = (own if len(own) >= max(times, 1) else places)[:_MOST_PLACES]
        joint = "and" if places == own or len(places) <= times else "or"
        lines = listed(
            (sentence("{}:{}", FilePath(place.file), place.line) for place in places), most=_MOST_PLACES, joint=joint
        )
        origin = (
            lines if places else sentence("the compile options of target {}, or of what it links", FilePath(target))
        )
        return join(", and ", (*variables, origin)), tuple(place.file for place in places)

    def to_turn_lto_off(self, command: CompileCommand) -> str | None:
        if not compilers.has_lto_as_a_target(command.recorded):
            return None
        switches = (f"INTERPROCEDURAL_OPTIMIZATION{ending} OFF" for ending in self._endings(command))
        return sentence(
            "set_target_properties({} PROPERTIES {})", FilePath(self.target_of(command)), " ".join(switches)
        )

    def _flag_variables(self, command: CompileCommand) -> list[str]:
        return [f"CMAKE_{name}_FLAGS{end}" for name in self._languages(command) for end in self._endings(command)]

    def _endings(self, command: CompileCommand) -> list[str]:
        """Of a setting for every configuration, and for this one."""
        configuration = self.configuration_of(command) or self._files.cache.get("CMAKE_BUILD_TYPE")
        return ["", f"_{configuration.upper()}"] if configuration else [""]

    def _holds(self, variable: str, option: Option) -> bool:
        return f" {shlex.join(option)} " in f" {self._files.cache.get(variable, '')} "

    def _languages(self, command: CompileCommand) -> list[str]:
        """A file is CUDA or HIP to CMake, or C++ that gets its flags from the target, as from hip::device."""
        language = compilers.language_of(command.recorded, command.source)
        if language not in ("CUDA", "HIP"):
            return [language]
        program = command.recorded.arguments[0]
        if known := [name for name in ("CXX", language) if self._files.compilers.get(name) == program]:
            return known
        return ["CXX", "HIP"] if language == "HIP" and not command.source.endswith((".hip", ".cu")) else [language]
