"""What a build system tells of a command, and how it words an edit. The defaults suit a plain command line."""

import shlex
from collections.abc import Sequence

from ..toolchains.commands import Option
from .database import Command


class BuildSystem:
    def target_of(self, command: Command) -> str | None:
        return None

    def configuration_of(self, command: Command) -> str | None:
        """Only where one database holds several."""
        return None

    def to_add(self, command: Command, source: str, options: Sequence[Option]) -> str:
        return f"add {spelled(options)} at the end of the command that compiles {source}"

    def to_remove(self, command: Command, source: str, options: Sequence[Option]) -> str:
        return f"remove {spelled(options)} from the command that compiles {source}"

    def to_turn_lto_off(self, command: Command) -> str | None:
        """Where the build system has a switch for it, and that is what turned it on."""
        return None


def spelled(options: Sequence[Option]) -> str:
    return shlex.join(word for option in options for word in option)
