"""Puts a diagnosis in the terms of the build: which source of which target, how its flags differ, and the edit."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from ...parsers.model import Level
from ...parsers.sentences import FilePath, sentence
from ..diagnosis.causes import ExplainedSymptom
from ..model.fix import BuildEdit, Fix, Options
from ..model.image import MatchedCommand
from ..policy.outcome import GradedSymptom
from ..rules.symptom import Fault
from ..toolchains import commands as compilers
from ..toolchains import request_of
from ..toolchains.commands import Option
from ..toolchains.fixes import doing
from ..wording import counted, listed
from .database import CompileCommand
from .project import BuildProject

_OUT_OF_DATE = "compile_commands.json is newer than this file, and its command needs no such edit"
_Change = tuple[tuple[Option, ...], tuple[Option, ...], str | None]


class Editor:
    """Knows the compile command of each image, and words a fix as an edit of the build that wrote the command."""

    def __init__(self, project: BuildProject) -> None:
        self.project = project
        self._flags_by_source = cache(self._gather_flags)
        self._comparison = cache(self._compare_with_other_sources)

    def checked_against_commands(self, item: ExplainedSymptom) -> ExplainedSymptom:
        """Return the symptom with another cause and fix, if its compile commands show that those are out of date."""
        symptom = item.graded.symptom
        commands = [self._command(compiled) for compiled in _compiles_of(item.graded)]
        if not (symptom.image and commands and any(symptom.expected)):
            return item
        requests = (request_of(command.recorded, symptom.image.arch) for command in commands)
        levels = [request.level if request else Level.NONE for request in requests]
        needs_an_edit = any(any(self._change(command, item.fix)) for command in commands)
        is_old = item.graded.program.path in self.project.older_files
        if is_old and not needs_an_edit and all(map(symptom.expected.allows, levels)):
            return item._replace(cause=_OUT_OF_DATE, fix=doing("build again"))
        # In a linked image, the level that was asked for may be that of another source.
        was_asked = symptom.image.asked and symptom.expected.allows(symptom.image.asked.level)
        is_unexplained = symptom.fault is Fault.BELOW_FLOOR and item.is_root
        if is_unexplained and was_asked and not any(map(symptom.expected.allows, levels)):
            return item._replace(cause="its own compile command does not ask for this level")
        return item

    def as_build_edit(self, fix: Fix, symptoms: Sequence[GradedSymptom]) -> Fix:
        """Return the fix in the terms of the build system that compiled the code with these symptoms."""
        alike: dict[tuple[object, _Change], list[MatchedCommand]] = {}
        for compiled in {found.number: found for item in symptoms for found in _compiles_of(item)}.values():
            command = self._command(compiled)
            if any(change := self._change(command, fix)):
                system = self.project.system_of(command)
                target = (type(system), compiled.target, system.configuration_of(command))
                alike.setdefault((target, change), []).append(compiled)
        if not alike:
            return fix
        edits, lto_switches = list[BuildEdit](), list[str]()
        for (_, (added, removed, lto_switch)), compiles in alike.items():
            command = self._command(compiles[0])
            sources = [compiled.source for compiled in compiles]
            edits.append(self.project.system_of(command).edit(command, sources, removed, added))
            lto_switches += filter(None, [lto_switch])
        changes = [change for _, change in alike]
        return fix._replace(
            compile=Options(
                add=_distinct(" ".join(option) for added, _, _ in changes for option in added),
                remove=_distinct(" ".join(option) for _, removed, _ in changes for option in removed),
            ),
            link=Options() if lto_switches else fix.link,  # The build system's switch covers the link too.
            note="" if fix.compile.unmentioned else fix.note,  # Such a note is about options that may be there.
            alternatives=(),
            build_edit=BuildEdit(
                steps=_distinct(step for edit in edits for step in edit.steps),
                paste=_distinct((*lto_switches, *(line for edit in edits for line in edit.paste))),
                files=_distinct(file for edit in edits for file in edit.files),
            ),
        )

    def compare_flags(self, symptoms: Sequence[GradedSymptom]) -> list[str]:
        """Return lines such as "k.cu (target k) has no device debug flag; the other 5 sources have -G"."""
        names_by_flags: dict[str, dict[str, None]] = {}
        for item in symptoms:
            for compiled in _compiles_of(item):
                name = FilePath(compiled.source)
                named = sentence("{} (target {})", name, FilePath(compiled.target)) if compiled.target else name
                arch = item.symptom.image.arch if item.symptom.image else None
                names_by_flags.setdefault(self._comparison(self._command(compiled), arch), {})[named] = None
        return [
            sentence("{}{} {}", "each of " if len(names) > 1 else "", listed(names), flags)
            for flags, names in names_by_flags.items()
        ]

    def _command(self, compiled: MatchedCommand) -> CompileCommand:
        return self.project.commands[compiled.number]

    def _change(self, command: CompileCommand, fix: Fix) -> _Change:
        """Return the options that this command must gain and lose, and the line that turns LTO off for it."""
        added, removed = compilers.changes(command.recorded, fix.compile)
        lto_switch = None
        if compilers.turns_lto_off(fix.compile.remove):
            lto_switch = self.project.system_of(command).to_turn_lto_off(command)
        if lto_switch:
            removed = [option for option in removed if not compilers.turns_lto_off(option)]
        return tuple(added), tuple(removed), lto_switch

    def _compare_with_other_sources(self, command: CompileCommand, arch: str | None) -> str:
        own = _debug_flags_in_words(command, arch)
        by_source = self._flags_by_source(self.project.system_of(command).configuration_of(command), arch)
        others = Counter(flags for source, flags in by_source.items() if source != command.source)
        total = others.total()
        if not others:
            return f"has {own}"
        who = "the other source" if total == 1 else f"the other {counted(total, 'source')}"
        if len(others) > 1:
            shares = (f"{count:,} {_has(count)} {flags}" for flags, count in others.most_common())
            return f"has {own}; of {who}, {listed(shares)}"
        return f"has {own}, like {who}" if own in others else f"has {own}; {who} {_has(total)} {next(iter(others))}"

    def _gather_flags(self, configuration: str | None, arch: str | None) -> dict[str, str]:
        project = self.project
        alike = (item for item in project.commands if project.system_of(item).configuration_of(item) == configuration)
        return {command.source: _debug_flags_in_words(command, arch) for command in alike}


def _compiles_of(item: GradedSymptom) -> Iterator[MatchedCommand]:
    """Yield the compiles that made the functions with this symptom, or all of the image's if it names none."""
    names = {name for group in item.symptom.groups for name in group.names}
    for compiled in item.symptom.image.compiles if item.symptom.image else ():
        if not names or not names.isdisjoint(compiled.functions):
            yield compiled


def _debug_flags_in_words(command: CompileCommand, arch: str | None) -> str:
    return " ".join(compilers.debug_flags(command.recorded, arch)) or "no device debug flag"


def _has(count: int) -> str:
    return "has" if count == 1 else "have"


def _distinct(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(texts))
