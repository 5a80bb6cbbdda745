"""What the user should change. A fix is data, and becomes words only when it is shown."""

import os
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from ...parsers.model import Level
from ...parsers.privacy import Public, Sentence
from ...parsers.sentences import join, sentence
from ..wording import listed


class Goal(NamedTuple):
    """The debug levels that some code should have. A bound that is None is open."""

    at_least: Level | None = None
    """The lowest level that will do."""
    at_most: Level | None = None
    """The highest level that is allowed."""

    def allows(self, level: Level) -> bool:
        """Return whether `level` lies within both bounds."""
        return (self.at_least or Level.NONE) <= level <= (self.at_most or Level.FULL)


class Options(NamedTuple):
    """An edit of one command. Each item is an option as one types it, such as `-Xarch_device -O0`."""

    add: tuple[Public, ...] = ()
    """The options to put at the end of the command."""
    remove: tuple[Public, ...] = ()
    """The options to take out of the command, wherever it has them."""
    unmentioned: tuple[Public, ...] = ()
    """The items of `remove` that the text leaves out, because they are other spellings or probably absent."""
    position: Public = ""
    """Where the added options must stand, such as "after every other -O"."""
    is_for_mixed_commands: bool = False
    """Whether only some of the commands have the options that are to be removed."""

    @property
    def mentioned(self) -> tuple[str, ...]:
        """The items of `remove` that the text names."""
        return tuple(option for option in self.remove if option not in self.unmentioned)

    def combined(self, other: "Options") -> "Options":
        """Return one edit that does both."""
        mentioned = (*self.mentioned, *other.mentioned)
        # `-Xptxas -lineinfo` stands before `-lineinfo`, so that removing them in order leaves no `-Xptxas` behind.
        remove = sorted(dict.fromkeys((*self.remove, *other.remove)), key=lambda option: " " not in option)
        return Options(
            add=tuple(dict.fromkeys((*self.add, *other.add))),
            remove=tuple(remove),
            unmentioned=tuple(option for option in remove if option not in mentioned),
            position=other.position or self.position,
        )


class Environment(NamedTuple):
    """An edit of the environment in which the compiler runs."""

    set: tuple[Public, ...] = ()
    """The variables to set, each as `NAME=VALUE`."""
    unset: tuple[Public, ...] = ()
    """The names of the variables to unset."""

    @property
    def shell_commands(self) -> tuple[str, ...]:
        """The commands that set the variables, or none if every value is one word, which a sentence can hold."""
        if not any(" " in assignment for assignment in self.set):
            return ()
        if os.name == "nt":
            return tuple(f'set "{assignment}"' for assignment in self.set)
        import shlex

        pairs = (assignment.split("=", 1) for assignment in self.set)
        return tuple(f"export {name}={shlex.quote(value)}" for name, value in pairs)


class ExemptBy(Enum):
    """What an exemption should select, besides the rule and the file."""

    KERNELS = auto()
    FORMAT = auto()
    SECTION = auto()
    FILE = auto()  # It selects nothing more.


class BuildEdit(NamedTuple):
    """The edit of a compile command, in the terms of the build system that wrote the command."""

    steps: tuple[Sentence, ...] = ()
    """What to change in the build's files."""
    paste: tuple[Sentence, ...] = ()
    """The lines to add to the build's files as they are."""
    files: tuple[str, ...] = ()
    """The build files that the steps name."""
    covers_link: bool = False
    """Whether it includes the edit of the link."""


class Fix(NamedTuple):
    """One way to remove a cause. The empty fix means that nothing should be changed."""

    compile: Options = Options()
    """The edit of each command that compiles the code."""
    link: Options = Options()
    """The edit of the command that links it."""
    environment: Environment = Environment()
    """The edit of the compiler's environment."""
    steps: tuple[Sentence, ...] = ()
    """Whatever must be done that is neither an option nor a variable."""
    paste: tuple[Sentence, ...] = ()
    """Lines that belong to the steps, and are to be copied as they are."""
    command_name: Sentence = ""
    """What takes the options of `compile`, if that is not an ordinary compile command."""
    condition: Sentence = ""
    """When the fix applies, such as "for a release"."""
    note: Sentence = ""
    """A remark on the fix."""
    cost: Sentence = ""
    """What the user gives up by making the fix."""
    alternatives: tuple["Fix", ...] = ()
    """Other ways to the same end, the best first."""
    exempt_by: ExemptBy | None = None
    """Set where an exemption is a reasonable way out too."""
    build_edit: BuildEdit | None = None
    """With `-p`, the edit of `compile` as the build system takes it. It is shown in place of the plain options."""

    @property
    def text(self) -> str:
        """The whole fix for a reader. Each line to paste, and each alternative, has a line of its own."""
        others = ("or " + other.text for other in self.alternatives)
        return join("\n", filter(None, (self.words, *self.lines_to_paste, *others)))

    @property
    def words(self) -> str:
        """The fix as one sentence, without the lines to paste and the alternatives."""
        words = join("; ", self._clauses())
        if self.condition and words:
            words = sentence("{}, {}", self.condition, words)
        remarks = join("; ", filter(None, (self.note, self.cost)))
        return sentence("{} ({})", words, remarks) if remarks and words else words

    @property
    def words_with_alternatives(self) -> str:
        """The fix and its alternatives as one sentence, for an output that has one line for a fix."""
        return join("; or ", (self.words, *(other.words for other in self.alternatives)))

    @property
    def lines_to_paste(self) -> tuple[str, ...]:
        """The lines that the user is to copy as they are."""
        return (*(self.build_edit.paste if self.build_edit else ()), *self.environment.shell_commands, *self.paste)

    def when(self, condition: str) -> "Fix":
        """Return the same fix, to be applied only under `condition`."""
        return self._replace(condition=condition)

    def or_else(self, *alternatives: "Fix") -> "Fix":
        """Return the same fix with further alternatives."""
        return self._replace(alternatives=(*self.alternatives, *alternatives))

    def combined(self, other: "Fix") -> "Fix":
        """Return one fix that does both. The alternatives of each are combined with the other fix."""
        both = Fix(
            compile=self.compile.combined(other.compile),
            link=self.link.combined(other.link),
            environment=Environment(
                self.environment.set + other.environment.set, self.environment.unset + other.environment.unset
            ),
            steps=tuple(dict.fromkeys((*self.steps, *other.steps))),
            paste=(*self.paste, *other.paste),
            command_name=self.command_name or other.command_name,
            condition=self.condition or other.condition,
            note=self.note or other.note,
            cost=self.cost or other.cost,
            exempt_by=self.exempt_by or other.exempt_by,
        )
        first, second = self._replace(alternatives=()), other._replace(alternatives=())
        return both.or_else(
            *(alternative.combined(second) for alternative in self.alternatives),
            *(first.combined(alternative) for alternative in other.alternatives),
        )

    def _clauses(self) -> Iterator[str]:
        changes_link = bool(self.link.add or self.link.mentioned)
        is_same_edit = changes_link and (self.link.add, self.link.mentioned) == (
            self.compile.add,
            self.compile.mentioned,
        )
        if self.build_edit:
            yield from self.build_edit.steps
        elif is_same_edit:
            yield from _in_words(self.compile, "both the compile and the link")
        else:
            yield from _in_words(self.compile, self.command_name or ("the compile" if changes_link else ""))
        is_link_described = self.build_edit.covers_link if self.build_edit else is_same_edit
        if not is_link_described:
            yield from _in_words(self.link, "the link")
        if self.environment.unset:
            yield f"unset {listed(self.environment.unset, most=9)}"
        if self.environment.shell_commands:
            yield "set the variable below"
        elif self.environment.set:
            yield f"set {listed(self.environment.set, most=9)}"
        yield from self.steps


NO_FIX = Fix()


def _in_words(options: Options, command_name: str) -> Iterator[str]:
    """Yield the clause that describes an edit of a command, unless there is nothing to say."""
    added, removed = " ".join(options.add), listed(options.mentioned, most=9)
    if added and removed and options.is_for_mixed_commands:
        clause, preposition = f"remove {removed} where it is given, and add {added}", "to"
    elif added and removed:
        clause, preposition = f"replace {removed} with {added}", "in"
    elif added:
        clause, preposition = f"add {added}", "to"
    elif removed:
        clause, preposition = f"remove {removed}", "from"
    else:
        return
    if command_name:
        clause = sentence("{} {} {}", clause, preposition, command_name)
    yield sentence("{} {}", clause, options.position) if added and options.position else clause
