"""Finds the command that compiled each function: by its source, and where that leaves a doubt, by the object file.

A project can have thousands of sources of one name, so every step looks its commands up in an index.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from ...parsers.limits import Limits
from ...parsers.model import FunctionGroup, Level, ReadOptions
from ...parsers.paths import base_name, components, is_absolute
from ..inputs.files import Inputs
from ..model.image import DeviceImage
from ..model.selection import possible_sources
from ..scan.scan import ScanOptions, scan_inputs
from .database import CompileCommand

# This gives the keys under which a command is found.
_Keys = Callable[[CompileCommand], Iterable[object]]


class Hint(NamedTuple):
    """Something that the audited file's path suggests about its commands, such as their target."""

    value_of: Callable[[CompileCommand], str | None]
    likely_values: Sequence[str]


class _Commands:
    """A set of commands that keeps an index for each way in which it has been searched."""

    def __init__(self, commands: Iterable[CompileCommand] = ()) -> None:
        self.all = list(dict.fromkeys(commands))
        self._indexes: dict[object, dict[object, _Commands]] = {}

    def __len__(self) -> int:
        return len(self.all)

    @cached_property
    def have_one_source(self) -> bool:
        """Whether all the commands compile the same file."""
        return len({command.source for command in self.all}) == 1

    def having(self, keys_of: _Keys, key: object) -> "_Commands":
        """Return the commands among whose keys is `key`."""
        return self._index(keys_of, keys_of).get(key, _NONE)

    def narrowed(self, hints: Sequence[Hint]) -> "_Commands":
        """Return the commands that fit the hints. A hint that none of them fits is passed over."""
        if len(self) < 2 or not hints:
            return self
        value_of, likely_values = hints[0]
        index = self._index(value_of, lambda command: [value_of(command)])
        return (_union([index.get(value, _NONE) for value in likely_values]) or self).narrowed(hints[1:])

    def _index(self, name: object, keys_of: _Keys) -> dict[object, "_Commands"]:
        if name not in self._indexes:
            lists: dict[object, list[CompileCommand]] = {}
            for command in self.all:
                for key in keys_of(command):
                    lists.setdefault(key, []).append(command)
            self._indexes[name] = {key: _Commands(commands) for key, commands in lists.items()}
        return self._indexes[name]


_NONE = _Commands()


class CommandMatcher:
    """Joins images to a list of commands.

    Commands that are not known to make device code are joined only where their objects prove it.
    """

    def __init__(self, commands: Sequence[CompileCommand], limits: Limits, *, make_device_code: bool) -> None:
        self._commands, self._limits, self._make_device_code = _Commands(commands), limits, make_device_code
        self._functions_in = cache(self._read_object)

    def join(self, image: DeviceImage, hints: Sequence[Hint]) -> dict[CompileCommand, list[str]]:
        """Return the image's commands, each with the names of its functions in the image."""
        joined: dict[CompileCommand, list[str]] = {}
        for group in image.user_groups:
            sources = possible_sources(image, group)
            of_source = self._of_source(group.source or "")
            candidates = [of_source] if of_source else list(map(self._of_namesakes, sources))
            certain = of_source if self._make_device_code else _NONE
            otherwise = certain or self._without_objects(candidates)
            for name in group.names:
                found = certain if len(certain) == 1 else self._defining(name, group, candidates, hints) or otherwise
                for command in found.narrowed(hints).all:
                    joined.setdefault(command, []).append(name)
        if not image.user_groups and len(image.content.sources) == 1 and self._make_device_code:
            (source,) = image.content.sources
            found = (self._of_source(source) or self._of_namesakes(source)).narrowed(hints)
            return {found.all[0]: []} if len(found) == 1 else {}
        return joined

    def _of_source(self, source: str) -> _Commands:
        return self._commands.having(_source_of, os.path.normpath(source)) if is_absolute(source) else _NONE

    def _of_namesakes(self, source: str) -> _Commands:
        """Return the commands whose sources share the longest ending with this one.

        Its folders may be missing, or changed by a prefix map. A generated file keeps only the stem of its source.
        """
        alike = self._commands.having(_stem_of, _stem(source))
        return next(filter(None, (alike.having(_endings_of, ending) for ending in _endings(source))), alike)

    def _without_objects(self, candidates: list[_Commands]) -> _Commands:
        """Return the commands whose objects are gone. They are believed only if no other source can be meant."""
        if not (self._make_device_code and len(candidates) == 1 and candidates[0].have_one_source):
            return _NONE
        return candidates[0].having(self._names_in, None)

    def _defining(
        self, name: str, group: FunctionGroup, candidates: list[_Commands], hints: Sequence[Hint]
    ) -> _Commands:
        """Return the commands whose objects define the function, at the group's level if some do."""
        found = _union([commands.having(self._names_in, name) for commands in candidates])
        if not found and not is_absolute(group.source or ""):  # A stripped file names no source at all.
            # The host's objects can be many, so only those that the file's path suggests are read.
            likely = self._commands if self._make_device_code else self._commands.narrowed(hints)
            if self._make_device_code or len(likely) == 1 or likely is not self._commands:
                found = likely.having(self._names_in, name)
        return found.having(self._levels_in, (name, group.level)) or found if len(found) > 1 else found

    def _names_in(self, command: CompileCommand) -> Iterable[str | None]:
        return self._functions_in(command) or [None]

    def _levels_in(self, command: CompileCommand) -> Iterable[tuple[str, Level]]:
        return ((name, level) for name, levels in self._functions_in(command).items() for level in levels)

    def _read_object(self, command: CompileCommand) -> dict[str, set[Level]]:
        """Return the levels of each function in the command's object. There are none if the object is gone."""
        inputs, levels = Inputs(), dict[str, set[Level]]()
        if not (command.output and os.path.isfile(command.output)):
            return levels
        inputs.add_file(command.output, os.stat(command.output), 0, named=True)
        for scanned in scan_inputs(inputs, ScanOptions(ReadOptions(), self._limits)):
            for group in (group for image in scanned.images for group in image.user_groups):
                for name in group.names:
                    levels.setdefault(name, set()).add(group.level)
        return levels


def _union(sets: Sequence[_Commands]) -> _Commands:
    """Return the commands of all the sets. A single set is returned itself, with its indexes."""
    distinct = list(dict.fromkeys(filter(None, sets)))
    return distinct[0] if len(distinct) == 1 else _Commands(command for found in distinct for command in found.all)


def _source_of(command: CompileCommand) -> list[str]:
    return [command.source]


def _stem_of(command: CompileCommand) -> list[str]:
    return [_stem(command.source)]


def _endings_of(command: CompileCommand) -> list[tuple[str, ...]]:
    return _endings(command.source)


def _stem(path: str) -> str:
    return os.path.splitext(base_name(path))[0]


def _endings(path: str) -> list[tuple[str, ...]]:
    """Return the path's components, and then ever fewer of the last ones."""
    names = tuple(components(path))
    return [names[start:] for start in range(len(names))]
