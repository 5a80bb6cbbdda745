"""CMake keeps the objects of a target in `CMakeFiles/TARGET.dir`."""

import os
import re
import shlex
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from ..toolchains import commands as compilers
from ..toolchains.commands import Option
from .database import Command
from .targets import BuildSystem, spelled

_OBJECT_FOLDER = r"(?:^|[/\\])CMakeFiles[/\\]([\w.+-]+)\.dir[/\\]"
_CONFIGURATION = "-DCMAKE_INTDIR="


def has_written(command: Command) -> bool:
    return bool(re.search(_OBJECT_FOLDER, command.output or ""))


class CMake(BuildSystem):
    def __init__(self, folder: str) -> None:
        self._folder = folder

    def target_of(self, command: Command) -> str:
        target: str = re.findall(_OBJECT_FOLDER, command.output or "")[-1]
        return target

    def configuration_of(self, command: Command) -> str | None:
        defined = (word for word in command.recorded.arguments if word.startswith(_CONFIGURATION))
        return next(defined, "").removeprefix(_CONFIGURATION).strip('\\"') or None

    def to_add(self, command: Command, source: str, options: Sequence[Option]) -> str:
        flags, condition = spelled(options), f"$<COMPILE_LANGUAGE:{','.join(_languages(command))}>"
        # Without SHELL:, CMake drops a word that it has seen before, such as the second -Xarch_device.
        item = f'"$<{condition}:SHELL:{flags}>"' if " " in flags else f"$<{condition}:{flags}>"
        return f"target_compile_options({self.target_of(command)} PRIVATE {item})"

    def to_remove(self, command: Command, source: str, options: Sequence[Option]) -> str:
        places: dict[str, list[Option]] = {}
        for option in options:
            variable = next((name for name in self._flag_variables(command) if self._holds(name, option)), None)
            place = variable or f"the compile options of target {self.target_of(command)}, or of what it links"
            places.setdefault(place, []).append(option)
        return "; ".join(f"remove {spelled(found)} from {place}" for place, found in places.items())

    def to_turn_lto_off(self, command: Command) -> str | None:
        if not compilers.has_lto_as_a_target(command.recorded):
            return None
        switches = (f"INTERPROCEDURAL_OPTIMIZATION{ending} OFF" for ending in self._endings(command))
        return f"set_target_properties({self.target_of(command)} PROPERTIES {' '.join(switches)})"

    def _flag_variables(self, command: Command) -> list[str]:
        return [f"CMAKE_{name}_FLAGS{ending}" for name in _languages(command) for ending in self._endings(command)]

    def _endings(self, command: Command) -> list[str]:
        """Of a setting for every configuration, and for this one."""
        configuration = self.configuration_of(command) or self._cache.get("CMAKE_BUILD_TYPE")
        return ["", f"_{configuration.upper()}"] if configuration else [""]

    def _holds(self, variable: str, option: Option) -> bool:
        return f" {shlex.join(option)} " in f" {self._cache.get(variable, '')} "

    @cached_property
    def _cache(self) -> dict[str, str]:
        path = os.path.join(self._folder, "CMakeCache.txt")
        text = Path(path).read_text("utf-8", "replace") if os.path.isfile(path) and os.access(path, os.R_OK) else ""
        return dict(re.findall(r"(?m)^(CMAKE_\w+):\w+=(.*)$", text))


def _languages(command: Command) -> tuple[str, ...]:
    language = compilers.language_of(command.recorded, command.source)
    # A C++ file is HIP by the LANGUAGE property, or stays C++ and gets its flags from hip::device.
    return ("CXX", "HIP") if language == "HIP" and not command.source.endswith((".hip", ".cu")) else (language,)
