"""What a build system tells of a command, and how it words an edit. The defaults suit a plain command line."""

import shlex
from collections.abc import Sequence

from ...parsers.sentences import FilePath, sentence
from ..model.fix import BuildEdit
from ..toolchains import commands as compilers
from ..toolchains.commands import Option
from ..wording import listed
from .database import CompileCommand

_MOST_SOURCES = 20


class BuildSystem:
    def target_of(self, command: CompileCommand) -> str | None:
        return None

    def configuration_of(self, command: CompileCommand) -> str | None:
        """Only where one database holds several."""
        return None

    def edit(
        self, command: CompileCommand, sources: Sequence[str], removed: Sequence[Option], added: Sequence[Option]
    ) -> BuildEdit:
        """Return how to make this change to `command`, and to the like commands that compile the other `sources`."""
        where = sentence("the command that compiles {}", listed(map(FilePath, sources), most=_MOST_SOURCES))
        if removed and added and not compilers.last_flag_wins(command.recorded):
            return BuildEdit((sentence("replace {} with {} in {}", spelled(removed), spelled(added), where),))
        steps = [sentence("remove {} from {}", spelled(removed), where)] if removed else []
        steps += [sentence("add {} at the end of {}", spelled(added), "it" if removed else where)] if added else []
        return BuildEdit(tuple(steps))

    def to_turn_lto_off(self, command: CompileCommand) -> str | None:
        """A line to paste, where the build system has a switch for it, and that is what turned it on."""
        return None


def spelled(options: Sequence[Option]) -> str:
    return shlex.join(word for option in options for word in option)
