"""Defines what a build system tells of a command, and how it words an edit. The defaults suit a plain command line."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from ...parsers.sentences import FilePath, FolderPath, ForeignText, Spelled, join, sentence
from ..model.fix import BuildEdit
from ..quoting import for_shell
from ..toolchains import commands as compilers
from ..toolchains.commands import Option
from ..wording import listed
from .database import CompileCommand
from .links import LinkCommand

_MOST_SOURCES = 20


class FlagChange(NamedTuple):
    """The options that a compile command, or a link of its object, must gain and lose."""

    command: CompileCommand
    added: tuple[Option, ...]
    removed: tuple[Option, ...]
    link: LinkCommand | None = None
    """The link, if the change is to that and not to the compile."""

    @property
    def arguments(self) -> tuple[str, ...]:
        """The words of the command that is to change."""
        return self.link.arguments if self.link else self.command.recorded.arguments


class Reconfiguration(NamedTuple):
    """A command that changes the settings of the build folder, and edits no file."""

    edit: BuildEdit
    is_the_source: bool
    """Whether the unwanted flags come from these settings, so that no file needs an edit."""
    note: str = ""


class BuildSystem:
    """A build of which only the compile commands are known."""

    name = ""
    """The name that a report gives the build system."""
    rebuild_note = "with make, then rebuild from clean"
    """What must be done after an edit, besides building. Make does not notice a change of flags."""

    def target_of(self, command: CompileCommand) -> str | None:
        """Return the name of the target that the command belongs to."""
        return None

    def configuration_of(self, command: CompileCommand) -> str | None:
        """Return the configuration of the command, or None if it is not known. It is empty if none was chosen."""
        return None

    def links_of(self, command: CompileCommand) -> list[LinkCommand]:
        """Return the recorded links that take the device code of the command's object."""
        return []

    def edit(self, change: FlagChange, sources: Sequence[str]) -> BuildEdit:
        """Return how to make the change, for this command and for the like commands that compile `sources`."""
        where = sentence("the command that compiles {}", listed(map(FilePath, sources), most=_MOST_SOURCES))
        added, removed = spelled(change.added), spelled(change.removed)
        if removed and added and not compilers.last_flag_wins(change.command.recorded):
            return BuildEdit((sentence("replace {} with {} in {}", removed, added, where),))
        steps = [sentence("remove {} from {}", removed, where)] if removed else []
        steps += [sentence("add {} at the end of {}", added, "it" if removed else where)] if added else []
        return BuildEdit(tuple(steps))

    def reconfiguration(self, changes: Sequence[FlagChange]) -> Reconfiguration | None:
        """Return the command that makes all the changes through the folder's settings, if there is one that works."""
        return None

    def turn_lto_off(self, command: CompileCommand) -> BuildEdit | None:
        """Return the edit of the build system's own switch for LTO, if that is what turned it on for the command."""
        return None


def combined_edit(edits: Sequence[BuildEdit]) -> BuildEdit:
    """Return one edit that makes all of these, and says nothing twice."""
    blocks = dict.fromkeys(edit.paste for edit in edits)
    return BuildEdit(
        steps=tuple(dict.fromkeys(step for edit in edits for step in edit.steps)),
        paste=tuple(line for block in blocks for line in block),
        files=tuple(dict.fromkeys(file for edit in edits for file in edit.files)),
    )


def spelled(options: Sequence[Option]) -> str:
    """Return the options as one types them."""
    return shlex.join(word for option in options for word in option)


def configure_command(program: str, folder: str, settings: Sequence[str]) -> str:
    """Return a shell command that gives a build folder these settings, each of which is `NAME=VALUE`."""
    path = Spelled(FolderPath(f"./{folder}" if folder.startswith("-") else folder or "."), for_shell)
    pairs = (setting.partition("=") for setting in settings)
    words = (sentence("-D{}={}", FilePath(name), Spelled(ForeignText(value), for_shell)) for name, _, value in pairs)
    return join(" ", (program, path, *words))
