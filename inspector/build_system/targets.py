"""What a build system tells of a command, and how it words an edit. The defaults suit a plain command line."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from ..toolchains import commands as compilers
from ..toolchains.advice import SOURCES
from ..toolchains.commands import Option
from .database import CompileCommand


class Edit(NamedTuple):
    steps: tuple[str, ...] = ()
    paste: tuple[str, ...] = ()  # lines to add to the build's files as they are
    files: tuple[str, ...] = ()  # that the steps name


class BuildSystem:
    def target_of(self, command: CompileCommand) -> str | None:
        return None

    def configuration_of(self, command: CompileCommand) -> str | None:
        """Only where one database holds several."""
        return None

    def edit(self, command: CompileCommand, removed: Sequence[Option], added: Sequence[Option]) -> Edit:
        where = f"the command that compiles {SOURCES}"
        if removed and added and not compilers.last_flag_wins(command.recorded):
            return Edit((f"replace {spelled(removed)} with {spelled(added)} in {where}",))
        steps = [f"remove {spelled(removed)} from {where}"] if removed else []
        steps += [f"add {spelled(added)} at the end of {'it' if removed else where}"] if added else []
        return Edit(tuple(steps))

    def to_turn_lto_off(self, command: CompileCommand) -> str | None:
        """A line to paste, where the build system has a switch for it, and that is what turned it on."""
        return None


def spelled(options: Sequence[Option]) -> str:
    return shlex.join(word for option in options for word in option)
