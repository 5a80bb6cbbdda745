"""Makes a change through the cache of a CMake build folder, with a `cmake -D` command."""

import re
from collections.abc import Sequence
from contextlib import suppress

from ..toolchains import commands as compilers
from ..toolchains.commands import Option
from .cmake_files import CMakeFiles
from .cmake_origins import OriginFinder, Receiver
from .database import split_command
from .targets import FlagChange, spelled


def flags_variable(language: str, configuration: str | None) -> str:
    """Return the variable for a language's flags in one configuration, or without one, in all of them."""
    return f"CMAKE_{language}_FLAGS_{configuration.upper()}" if configuration else f"CMAKE_{language}_FLAGS"


class CachedFlags:
    """The `CMAKE_<LANG>_FLAGS` variables in the cache of one build folder."""

    def __init__(self, files: CMakeFiles, finder: OriginFinder) -> None:
        self._files, self._finder = files, finder

    def holding(self, option: Option, change: FlagChange, receiver: Receiver) -> list[str]:
        """Return the cached variables that give the option to the command."""
        kinds = (*receiver.languages, _kind_of_flags(change, receiver))
        names = (flags_variable(kind, ending) for kind in kinds for ending in (None, receiver.configuration))
        return [
            name
            for name in dict.fromkeys(names)
            if re.search(_pattern(option), self._files.cache.get(name, ""))
            and self._words_after(name, change, receiver) is not None
        ]

    def remove(self, values: dict[str, str], option: Option, variable: str, receiver: Receiver) -> None:
        """Take an option out of a variable in `values`. The folder's other configurations keep it."""
        values[variable] = re.sub(_pattern(option), "", self._value(values, variable)).strip()
        if variable.endswith("_FLAGS"):
            for other in self._files.configurations:
                if other != receiver.configuration:
                    self._append(values, f"{variable}_{other.upper()}", [option])

    def add(self, values: dict[str, str], change: FlagChange, receiver: Receiver) -> bool:
        """Add the change's options to the variable in `values` for its configuration, if they would take effect."""
        variable = flags_variable(_kind_of_flags(change, receiver), receiver.configuration)
        later = self._words_after(variable, change, receiver)
        if len(receiver.languages) > 1 or variable not in self._files.cache or later is None:
            return False
        self._append(values, variable, change.added)
        return not compilers.would_override(change.command.recorded, later, change.added, change.removed)

    def _append(self, values: dict[str, str], variable: str, options: Sequence[Option]) -> None:
        value = self._value(values, variable)
        if not f" {value}".endswith(f" {spelled(options)}"):
            values[variable] = f"{value} {spelled(options)}".strip()

    def _value(self, values: dict[str, str], variable: str) -> str:
        return values.get(variable, self._files.cache.get(variable, ""))

    def _words_after(self, variable: str, change: FlagChange, receiver: Receiver) -> Sequence[str] | None:
        """Return the command's words after those of a cached variable, or None if the variable does not reach it."""
        if not self._finder.is_overwritten(variable, receiver):
            with suppress(ValueError):
                return compilers.words_after(change.arguments, split_command(self._files.cache.get(variable, "")))
        return None


def _kind_of_flags(change: FlagChange, receiver: Receiver) -> str:
    """Return what stands for `<LANG>` in the command's variables. A device link gets the compiler's flags."""
    return f"{change.link.kind}_LINKER" if change.link and not change.link.is_device_link else receiver.languages[0]


def _pattern(option: Option) -> str:
    return r"(?:^|\s+)" + r"\s+".join(map(re.escape, option)) + r"(?!\S)"
