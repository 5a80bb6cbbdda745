"""A build folder, as evidence of what each image's sources were asked for."""

import os
import re
from collections.abc import Sequence

from ...parsers.binary.files import shown_path
from ...parsers.limits import Limits
from ...parsers.paths import base_name, components
from ..model.image import Compiler, DeviceImage, MatchedCommand, Role
from ..model.report import BuildReport
from ..scan import requested_level
from ..scan.scan import ScannedFile
from ..scan.source_attribution import with_sources
from ..toolchains import commands as compilers
from . import cmake, database, meson
from .database import CompileCommand
from .join import CommandMatcher, Hint
from .targets import BuildSystem


class BuildProject:
    def __init__(self, build: str, limits: Limits) -> None:
        self._database = found = database.read(build)
        self.commands = found.commands
        self._numbers = {command: number for number, command in enumerate(found.commands)}
        self._joiner = CommandMatcher(found.commands, limits)
        folder = os.path.dirname(found.path)
        self._cmake, self._meson = cmake.CMake(folder), meson.Meson(folder)
        self._matched: set[CompileCommand] = set()
        self.older_files: dict[str, None] = {}  # those built before the database was written, as shown

    def system_of(self, command: CompileCommand) -> BuildSystem:
        if cmake.has_written(command):
            return self._cmake
        return self._meson if meson.has_written(command) else BuildSystem()

    def joined(self, surveyed: ScannedFile) -> ScannedFile:
        hints = self._hints(surveyed.file.path)
        images = [self._joined(image, hints) for image in surveyed.images]
        if any(image.compiles for image in images) and os.path.getmtime(surveyed.file.path) < self._database.modified:
            self.older_files[surveyed.file.shown] = None
        return surveyed._replace(images=images)

    def use(self) -> BuildReport:
        found = self._database
        counts = len(found.commands), len(self._matched)
        return BuildReport(shown_path(found.path), *counts, tuple(self.older_files), tuple(found.left_out))

    def _hints(self, path: str) -> list[Hint]:
        path = os.path.abspath(path)
        stem = re.sub(r"\.(?:so|a|lib|dll|exe)\b.*", "", base_name(path))
        return [
            lambda command: command.output == path,
            lambda command: self.system_of(command).configuration_of(command) in components(path),
            lambda command: self.system_of(command).target_of(command) in (stem, stem.removeprefix("lib")),
        ]

    def _joined(self, image: DeviceImage, hints: Sequence[Hint]) -> DeviceImage:
        joined = {} if image.role is Role.VENDOR or image.is_prebuilt else self._joiner.join(image, hints)
        if not joined:
            return image
        self._matched.update(joined)
        image = _with_whole_paths(image, joined)
        recorded = tuple(command.recorded for command in joined)
        named = {compilers.compiler_run_by(command) for command in recorded}.intersection(image.candidates)
        if len(named) == 1:
            image = image._replace(compiler=Compiler(named.pop()), candidates=())
        return image._replace(
            content=image.content._replace(recorded=(*image.content.recorded, *recorded)),
            asked=requested_level.request_from_commands(recorded, image.arch, image.asked),
            compiles=tuple(self._compile(command, names) for command, names in joined.items()),
        )

    def _compile(self, command: CompileCommand, functions: Sequence[str]) -> MatchedCommand:
        root = self._database.root
        source = os.path.relpath(command.source, root).replace(os.sep, "/") if root else command.source
        target = self.system_of(command).target_of(command)
        return MatchedCommand(self._numbers[command], source, target, command.recorded, tuple(functions))


def _with_whole_paths(image: DeviceImage, joined: dict[CompileCommand, list[str]]) -> DeviceImage:
    """For the functions whose source the image names by its base name, or not at all."""
    vague = {
        name
        for group in image.user_groups
        if not group.source or base_name(group.source) == group.source
        for name in group.names
    }
    sources: dict[str, dict[str, None]] = {}
    for command, names in joined.items():
        for name in vague.intersection(names):
            sources.setdefault(name, {})[command.source] = None
    return with_sources(image, lambda name, _: sources.get(name, ())) if sources else image
