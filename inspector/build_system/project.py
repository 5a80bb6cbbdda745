"""Adds to each image what its compile commands in a build folder asked for."""

import os
import re
from collections.abc import Sequence

from ...parsers.binary.files import shown_path
from ...parsers.limits import Limits
from ...parsers.paths import base_name, components
from ...parsers.provenance import Tool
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
    """The build folder that `-p` names."""

    def __init__(self, build: str, limits: Limits) -> None:
        self._database = found = database.read(build)
        self.commands = list(found.commands)  # Those of the others that turn out to make device code are added.
        self._numbers = {command: number for number, command in enumerate(found.commands)}
        self._matcher = CommandMatcher(found.commands, limits, make_device_code=True)
        self._matcher_of_others = CommandMatcher(found.others, limits, make_device_code=False)
        folder = os.path.dirname(found.path)
        self._cmake, self._meson = cmake.CMake(folder, found), meson.Meson(folder, found)
        self._matched: set[CompileCommand] = set()
        self.older_files: set[str] = set()  # These files were built before the database was written.
        self._outdated_files: dict[str, None] = {}  # These older files also differ from what their commands ask for.

    def system_of(self, command: CompileCommand) -> BuildSystem:
        """Return the build system that generated the command."""
        if cmake.generated(command):
            return self._cmake
        return self._meson if meson.generated(command) else BuildSystem()

    def joined(self, scanned: ScannedFile) -> ScannedFile:
        """Return the file with the compile commands of each of its images."""
        hints = self._hints(scanned.file.path)
        images = [self._joined(image, hints) for image in scanned.images]
        if any(image.compiles for image in images) and os.path.getmtime(scanned.file.path) < self._database.modified:
            self.older_files.add(scanned.file.shown)
            pairs = zip(scanned.images, images, strict=True)
            if not all(_could_have_made(compiled, before) for before, after in pairs for compiled in after.compiles):
                self._outdated_files[scanned.file.shown] = None
        return scanned._replace(images=images)

    def use(self) -> BuildReport:
        """Return how well the commands fit the files that were joined."""
        return BuildReport(
            path=shown_path(self._database.path),
            commands=len(self.commands),
            matched=len(self._matched),
            newer_than=tuple(self._outdated_files),
            left_out=tuple(self._database.left_out),
        )

    def _hints(self, path: str) -> list[Hint]:
        path = os.path.abspath(path)
        stem = re.sub(r"\.(?:so|a|lib|dll|exe)\b.*", "", base_name(path))
        return [
            Hint(_output_of, [path]),
            Hint(self._configuration_of, components(path)),
            Hint(self._target_of, [stem, stem.removeprefix("lib")]),
        ]

    def _configuration_of(self, command: CompileCommand) -> str | None:
        return self.system_of(command).configuration_of(command)

    def _target_of(self, command: CompileCommand) -> str | None:
        return self.system_of(command).target_of(command)

    def _join_others(self, image: DeviceImage, hints: Sequence[Hint]) -> dict[CompileCommand, list[str]]:
        """Return the commands that look like the host's, but whose objects define the image's functions."""
        is_from_nvcc = image.compiler.name == "nvcc" if image.compiler else "nvcc" in image.candidates
        joined = {}
        for found, names in self._matcher_of_others.join(image, hints).items():
            command = found._replace(recorded=found.recorded._replace(tool=Tool.NVCC)) if is_from_nvcc else found
            if self._numbers.setdefault(command, len(self.commands)) == len(self.commands):
                self.commands.append(command)
            joined[command] = names
        return joined

    def _joined(self, image: DeviceImage, hints: Sequence[Hint]) -> DeviceImage:
        if image.role is Role.VENDOR or image.is_prebuilt:
            return image
        joined = self._matcher.join(image, hints) or self._join_others(image, hints)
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
        return MatchedCommand(
            number=self._numbers[command],
            source=source,
            target=self._target_of(command),
            command=command.recorded,
            functions=tuple(functions),
        )


def _output_of(command: CompileCommand) -> str | None:
    return command.output


def _could_have_made(compiled: MatchedCommand, image: DeviceImage) -> bool:
    """Return whether the level that a command asks for fits what the image has, or records that it was asked for."""
    asked = requested_level.request_from_commands([compiled.command], image.arch, None)
    levels = [group.level for group in image.user_groups if not set(group.names).isdisjoint(compiled.functions)]
    lowest = requested_level.lowest_satisfying_level(asked)
    is_on_record = image.asked is not None and image.asked.level is asked.level
    return is_on_record or any(lowest <= level <= asked.level for level in levels or [image.level])


def _with_whole_paths(image: DeviceImage, joined: dict[CompileCommand, list[str]]) -> DeviceImage:
    """Return the image with the command's source for each function whose source has only a base name, or none."""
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
