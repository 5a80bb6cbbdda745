"""Puts a diagnosis in the terms of the build: which source of which target, how its flags differ, and the edit."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from ...parsers.model import Level
from ...parsers.provenance import Tool
from ...parsers.sentences import FilePath, join, sentence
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
from .targets import FlagChange, combined_edit

_OUT_OF_DATE = "compile_commands.json is newer than this file, and its command needs no such edit"
_FROM_ELSEWHERE = (
    "its compile command does not ask for this level, so the flag came from an environment variable, "
    "or the object is left from an earlier build"
)


class Editor:
    """Knows the compile command of each image, and words a fix as an edit of the build that wrote the command."""

    def __init__(self, project: BuildProject) -> None:
        self.project = project
        self._flags_of_sources = cache(self._gather_flags)
        self._comparison = cache(self._compare_with_other_sources)
        self._suits_every_command = cache(self._check_every_command)

    def checked_against_commands(self, item: ExplainedSymptom) -> ExplainedSymptom:
        """Return the symptom with another cause and fix, if its compile commands show that those are out of date."""
        symptom = item.graded.symptom
        commands = [self._command(compiled) for compiled in _compiles_of(item.graded)]
        if not (symptom.image and commands):
            return item
        requests = (request_of(command.recorded, symptom.image.arch) for command in commands)
        levels = [request.level if request else Level.NONE for request in requests]
        if self._has_flag_from_elsewhere(item, commands, max(levels)):
            return item._replace(cause=_FROM_ELSEWHERE, fix=_clean_rebuild(commands).when(item.fix.condition))
        if not any(symptom.expected):
            return item
        needs_an_edit = any(
            self._changes(command, item.fix) or self._lto_switch(command, item.fix) for command in commands
        )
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
        sources = {self._command(found): found.source for item in symptoms for found in _compiles_of(item)}
        if any(compilers.has_offload_lto(command.recorded) for command in sources):
            fix = next((way for way in (fix, *fix.alternatives) if way.link.add), fix)._replace(condition=fix.condition)
        changes = [change for command in sources for change in self._changes(command, fix)]
        lto_switches = list(filter(None, (self._lto_switch(command, fix) for command in sources)))
        if not (changes or lto_switches):
            return fix

        system = self.project.system_of(next(iter(sources)))
        knows_links = all(self.project.system_of(command).links_of(command) for command in sources if any(fix.link))
        covers_link = knows_links or bool(lto_switches)  # The build system's switch is for the link too.
        edited = fix._replace(
            compile=_as_options([change for change in changes if not change.link]),
            link=_as_options([change for change in changes if change.link]) if covers_link else fix.link,
            note="" if fix.compile.unmentioned else fix.note,  # Such a note is about options that may be there.
            alternatives=(),
        )
        edit = combined_edit([*lto_switches, *self._edits(changes, sources)])._replace(covers_link=covers_link)
        if not edited._replace(build_edit=edit).words and (remarks := _notes(edited.note, edited.cost)):
            edit = edit._replace(paste=(*edit.paste, sentence("# {}", remarks)))  # No sentence is there to carry them.
        in_files = edited._replace(build_edit=edit, note=_notes(edited.note, system.rebuild_note))

        is_one_build = all(type(self.project.system_of(command)) is type(system) for command in sources)
        settings = system.reconfiguration(changes) if is_one_build and not lto_switches else None
        if settings is None:
            return in_files.or_else(*self._through_environment(fix, changes, needs_lto_off=bool(lto_switches)))
        in_settings = edited._replace(build_edit=settings.edit._replace(covers_link=covers_link), note=settings.note)
        if settings.is_the_source:
            return in_settings._replace(note=_notes(edited.note, settings.note))
        return in_files.or_else(in_settings._replace(condition="", cost=""))

    def compare_flags(self, symptoms: Sequence[GradedSymptom]) -> list[str]:
        """Return lines such as "k.cu (CMake target k) has no device debug flag; the other 5 sources have -G"."""
        names_by_flags: dict[str, dict[str, None]] = {}
        for item in symptoms:
            for compiled in _compiles_of(item):
                command = self._command(compiled)
                name: str = FilePath(compiled.source)
                if compiled.target:
                    system = self.project.system_of(command).name
                    name = sentence("{} ({} target {})", name, system, FilePath(compiled.target))
                arch = item.symptom.image.arch if item.symptom.image else None
                names_by_flags.setdefault(self._comparison(command, arch), {})[name] = None
        return [
            sentence("{}{} {}", "each of " if len(names) > 1 else "", listed(names), flags)
            for flags, names in names_by_flags.items()
        ]

    def _has_flag_from_elsewhere(
        self, item: ExplainedSymptom, commands: Sequence[CompileCommand], asked: Level
    ) -> bool:
        """Return whether the fix takes out a debug flag that the code was built with, and that no command has."""
        symptom, fix = item.graded.symptom, item.fix
        assert symptom.image
        level = max((group.level for group in symptom.groups), default=symptom.image.level)
        if level is Level.UNKNOWN or level <= asked:
            return False
        ceiling = symptom.expected.at_most or item.graded.goal.at_most
        if ceiling and level > ceiling:
            is_lowered = asked <= ceiling and bool(fix.compile.add or fix.compile.remove)
        else:
            is_lowered = "-G" in fix.compile.mentioned and not symptom.expected.at_least
        return is_lowered and not any(change.removed for command in commands for change in self._changes(command, fix))

    def _command(self, compiled: MatchedCommand) -> CompileCommand:
        return self.project.commands[compiled.number]

    def _changes(self, command: CompileCommand, fix: Fix) -> list[FlagChange]:
        """Return what the fix changes in this command and in the recorded links of its object."""
        changes = [FlagChange(command, *compilers.changes(command.recorded, fix.compile))]
        for link in self.project.system_of(command).links_of(command) if any(fix.link) else ():
            added, removed = compilers.changes(command.recorded._replace(arguments=link.arguments), fix.link)
            changes.append(FlagChange(command, added, removed, link))
        if self._lto_switch(command, fix):
            changes = [change._replace(removed=_without_lto_flags(change.removed)) for change in changes]
        return [change for change in changes if change.added or change.removed]

    def _lto_switch(self, command: CompileCommand, fix: Fix) -> BuildEdit | None:
        is_needed = compilers.turns_lto_off(fix.compile.remove) or "-G" in fix.compile.add
        return self.project.system_of(command).turn_lto_off(command) if is_needed else None

    def _edits(self, changes: Sequence[FlagChange], sources: dict[CompileCommand, str]) -> Iterator[BuildEdit]:
        """Yield one edit for all the commands of a target and configuration that change alike."""
        alike: dict[object, list[FlagChange]] = {}
        for change in changes:
            system = self.project.system_of(change.command)
            owner = change.link.object_folder if change.link else system.target_of(change.command)
            key = (system.name, owner, system.configuration_of(change.command), change.added, change.removed)
            alike.setdefault(key, []).append(change)
        for group in alike.values():
            system = self.project.system_of(group[0].command)
            yield system.edit(group[0], [sources[change.command] for change in group])

    def _through_environment(self, fix: Fix, changes: Sequence[FlagChange], needs_lto_off: bool) -> list[Fix]:
        """Return the alternatives that set a variable, unless the commands show that no variable is enough."""
        if needs_lto_off or any(change.removed or not self._suits_every_command(change.added) for change in changes):
            return []
        return [other for other in fix.alternatives if other.environment.set]

    def _check_every_command(self, added: tuple[Option, ...]) -> bool:
        """Return whether every command of the build can take these options as well as its own."""
        commands = (command.recorded for command in self.project.commands)
        return not any(compilers.conflicts(item, added) or compilers.needs_lto_off(item, added) for item in commands)

    def _compare_with_other_sources(self, command: CompileCommand, arch: str | None) -> str:
        own = _debug_flags_in_words(command, arch)
        by_source, counts = self._flags_of_sources(self.project.system_of(command).configuration_of(command), arch)
        others = counts - Counter([by_source[command.source]])
        total = others.total()
        if not others:
            return f"has {own}"
        who = "the other source" if total == 1 else f"the other {counted(total, 'source')}"
        if len(others) > 1:
            shares = (f"{count:,} {_has(count)} {flags}" for flags, count in others.most_common())
            return f"has {own}; of {who}, {listed(shares)}"
        if own in others:
            return f"has {own}, like every source of the build"
        return f"has {own}; {who} {_has(total)} {next(iter(others))}"

    def _gather_flags(self, configuration: str | None, arch: str | None) -> tuple[dict[str, str], Counter[str]]:
        """Return the debug flags of each source of a configuration, and how many sources have each."""
        project = self.project
        alike = (item for item in project.commands if project.system_of(item).configuration_of(item) == configuration)
        by_source = {command.source: _debug_flags_in_words(command, arch) for command in alike}
        return by_source, Counter(by_source.values())


def _compiles_of(item: GradedSymptom) -> Iterator[MatchedCommand]:
    """Yield the compiles that made the functions with this symptom, or all of the image's if it names none."""
    names = {name for group in item.symptom.groups for name in group.names}
    for compiled in item.symptom.image.compiles if item.symptom.image else ():
        if not names or not names.isdisjoint(compiled.functions):
            yield compiled


def _clean_rebuild(commands: Sequence[CompileCommand]) -> Fix:
    """Return the fix for a flag that these commands lack. A build system does not notice that a variable changed."""
    is_nvcc = all(command.recorded.tool is Tool.NVCC for command in commands)
    names = (
        "NVCC_APPEND_FLAGS and NVCC_PREPEND_FLAGS" if is_nvcc else "CCC_OVERRIDE_OPTIONS and HIPCC_COMPILE_FLAGS_APPEND"
    )
    return Fix(steps=(f"take any debug flag out of {names}", "rebuild from clean"))


def _debug_flags_in_words(command: CompileCommand, arch: str | None) -> str:
    return " ".join(compilers.debug_flags(command.recorded, arch)) or "no device debug flag"


def _has(count: int) -> str:
    return "has" if count == 1 else "have"


def _without_lto_flags(options: Iterable[Option]) -> tuple[Option, ...]:
    return tuple(option for option in options if not compilers.turns_lto_off(option))


def _as_options(changes: Sequence[FlagChange]) -> Options:
    return Options(
        add=tuple(dict.fromkeys(" ".join(option) for change in changes for option in change.added)),
        remove=tuple(dict.fromkeys(" ".join(option) for change in changes for option in change.removed)),
    )


def _notes(*notes: str) -> str:
    return join("; ", filter(None, notes))
