"""Finds the command that compiled each function: by its source, and where that leaves a doubt, by the object file."""

import os
from collections.abc import Callable, Sequence
from functools import cache

from ...parsers.limits import Limits
from ...parsers.model import FunctionGroup, Level, ReadOptions
from ...parsers.paths import base_name, components, is_absolute
from ..inputs.files import Inputs
from ..model.image import DeviceImage
from ..model.selection import possible_sources
from ..scan.scan import ScanOptions, scan_inputs
from .database import CompileCommand

# Whether the audited file looks like the work of a command's target, or of its configuration.
Hint = Callable[[CompileCommand], bool]


class CommandMatcher:
    def __init__(self, commands: Sequence[CompileCommand], limits: Limits) -> None:
        self._commands, self._limits = commands, limits
        self._by_name: dict[str, list[CompileCommand]] = {}
        for command in commands:
            self._by_name.setdefault(_stem(command.source), []).append(command)
        self._functions_in = cache(self._read_object)
        self._definers = cache(self._index_objects)

    def join(self, image: DeviceImage, hints: Sequence[Hint]) -> dict[CompileCommand, list[str]]:
        """The commands, each with the names of its functions in the image."""
        joined: dict[CompileCommand, list[str]] = {}
        for group in image.user_groups:
            sources = possible_sources(image, group)
            certain = self._of_source(group.source) if group.source else []
            candidates = certain or self._of_namesakes(sources)
            # Without its object, a command is believed only if nothing else can be meant.
            is_one_source = len(sources) == len({command.source for command in candidates}) == 1
            unseen = (command for command in candidates if is_one_source and self._functions_in(command) is None)
            otherwise = certain or list(unseen)
            for name in group.names:
                found = certain if len(certain) == 1 else self._defining(name, group, candidates) or otherwise
                for command in _narrowed(found, hints):
                    joined.setdefault(command, []).append(name)
        if not image.user_groups and len(image.content.sources) == 1:
            found = self._of_source(image.content.sources[0]) or self._of_namesakes(image.content.sources)
            found = _narrowed(found, hints)
            return {command: [] for command in found} if len(found) == 1 else {}
        return joined

    def _of_source(self, source: str) -> list[CompileCommand]:
        alike = self._by_name.get(_stem(source), [])
        return [command for command in alike if is_absolute(source) and command.source == os.path.normpath(source)]

    def _of_namesakes(self, sources: Sequence[str]) -> list[CompileCommand]:
        """The folders may be missing, or changed by a prefix map. Those that agree on the most come first."""
        found: list[CompileCommand] = []
        for source in sources:
            alike = self._by_name.get(_stem(source), [])
            shared = [_shared_ending(source, command.source) for command in alike]
            found += (command for command, count in zip(alike, shared, strict=True) if count == max(shared))
        return list(dict.fromkeys(found))

    def _defining(self, name: str, group: FunctionGroup, candidates: list[CompileCommand]) -> list[CompileCommand]:
        found = [command for command in candidates if name in (self._functions_in(command) or ())]
        if not found and not is_absolute(group.source or ""):  # a stripped file names no source at all
            found = self._definers().get(name, [])
        return _narrowed(found, [lambda command: group.level in (self._functions_in(command) or {})[name]])

    def _index_objects(self) -> dict[str, list[CompileCommand]]:
        definers: dict[str, list[CompileCommand]] = {}
        for command in self._commands:
            for name in self._functions_in(command) or ():
                definers.setdefault(name, []).append(command)
        return definers

    def _read_object(self, command: CompileCommand) -> dict[str, set[Level]] | None:
        """None if it is gone, or shows no function."""
        if not (command.output and os.path.isfile(command.output)):
            return None
        inputs, levels = Inputs(), dict[str, set[Level]]()
        inputs.add_file(command.output, os.stat(command.output), 0, named=True)
        for surveyed in scan_inputs(inputs, ScanOptions(ReadOptions(), self._limits)):
            for group in (group for image in surveyed.images for group in image.user_groups):
                for name in group.names:
                    levels.setdefault(name, set()).add(group.level)
        return levels or None


def _narrowed(commands: list[CompileCommand], hints: Sequence[Hint]) -> list[CompileCommand]:
    for hint in hints:
        if len(commands) > 1:
            commands = list(filter(hint, commands)) or commands
    return commands


def _stem(path: str) -> str:
    """A file that was generated from a source keeps its name, but not its ending."""
    return os.path.splitext(base_name(path))[0]


def _shared_ending(one: str, other: str) -> int:
    pairs = list(zip(reversed(components(one)), reversed(components(other)), strict=False))
    return next((count for count, (left, right) in enumerate(pairs) if left != right), len(pairs))
