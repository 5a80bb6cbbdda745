"""Turns a change of flags into an edit of a CMake project that touches only the audited configuration."""

import os
import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from ...parsers.sentences import FilePath, join, sentence
from ..model.fix import BuildEdit
from ..toolchains import commands as compilers
from ..toolchains.commands import Option
from ..wording import listed
from .cmake_files import CMakeFiles
from .cmake_origins import Origin, OriginFinder, Receiver
from .cmake_settings import CachedFlags, flags_variable
from .database import CompileCommand, Database
from .links import LinkCommand, Links
from .targets import BuildSystem, FlagChange, Reconfiguration, combined_edit, configure_command, spelled

# CMake keeps the objects of a target in FOLDER/CMakeFiles/TARGET.dir.
_OBJECT_FOLDER = re.compile(r"(?s)(.*)[/\\]CMakeFiles[/\\]([\w.+-]+)\.dir(?:[/\\]|$)")
_CONFIGURATION = "-DCMAKE_INTDIR="
_MOST_LINES = 8


def generated(command: CompileCommand) -> bool:
    """Return whether CMake generated the command."""
    return bool(_OBJECT_FOLDER.match(command.output or ""))


class _OptionOrigins(NamedTuple):
    """The places in a CMake project from which a command gets one option."""

    cached: list[str]
    """The cached variables that hold it."""
    lines: list[Origin]
    """The lines of the project's files that set it."""
    is_known: bool
    """Whether the list is exact. Otherwise it holds candidates, and may miss the real place."""


class CMake(BuildSystem):
    """A build folder that CMake configured."""

    name = "CMake"
    rebuild_note = ""

    def __init__(self, folder: str, database: Database) -> None:
        self._folder, self._database = folder, database
        self._files, self._links = CMakeFiles(folder), Links(folder)
        self._finder = OriginFinder(self._files)
        self._cached = CachedFlags(self._files, self._finder)
        self._suits_every_command = cache(self._check_every_command)
        self._lto_targets = cache(self._find_lto_targets)

    def target_of(self, command: CompileCommand) -> str:
        return _folder_and_target(command.output or "")[1]

    def configuration_of(self, command: CompileCommand) -> str | None:
        defined = (word for word in command.recorded.arguments if word.startswith(_CONFIGURATION))
        return next(defined, "").removeprefix(_CONFIGURATION).strip('\\"') or self._files.build_type

    def links_of(self, command: CompileCommand) -> list[LinkCommand]:
        return [link for link in self._links.of_object(command.output) if _OBJECT_FOLDER.match(link.object_folder)]

    def edit(self, change: FlagChange, sources: Sequence[str]) -> BuildEdit:
        """CMake has no call that takes an option from a target, so an option is removed where it was set."""
        receiver, edits = self._receiver(change), []
        # Where the order of flags does not matter, the new ones can take the place of an old one.
        added = change.added
        can_replace = not compilers.last_flag_wins(change.command.recorded)
        for option in change.removed:
            found = self._origins_of(option, change, receiver)
            if change.link and compilers.times_given(change.command.recorded.arguments, option):
                found = _without_compile_flags(found, receiver)
            is_replaced = can_replace and found.is_known and bool(found.lines)
            edits.append(self._removal(option, added if is_replaced else (), found, receiver))
            added = () if is_replaced else added
        if added:
            edits.append(BuildEdit(paste=(_addition(added, receiver, change.link),)))
        return combined_edit(edits)

    def reconfiguration(self, changes: Sequence[FlagChange]) -> Reconfiguration | None:
        if not self._files.can_be_reconfigured:
            return None
        values, switches, steps, affects_all_configurations = dict[str, str](), list[str](), list[str](), False
        for change in changes:
            receiver = self._receiver(change)
            for option in change.removed:
                found = self._origins_of(option, change, receiver)
                if not (found.is_known and all(line.switch for line in found.lines)):
                    return None
                for variable in found.cached:
                    self._cached.remove(values, option, variable, receiver)
                    steps.append(sentence("remove {} from {}", spelled([option]), variable))
                for line in found.lines:
                    switches.append(line.switch or "")
                    steps.append(sentence("turn off the option that adds {} in {}", spelled([option]), _place(line)))
                    affects_all_configurations = affects_all_configurations or (
                        bool(self._files.configurations) and not line.is_confined
                    )
            if change.added and not (self._can_add(change, receiver) and self._cached.add(values, change, receiver)):
                return None
        settings = [*dict.fromkeys(switches), *(f"{name}={value}" for name, value in values.items())]
        added = listed(spelled(change.added) for change in changes if change.added)
        steps += [f"add {added}"] if steps and added else []
        note = "this changes every configuration" if affects_all_configurations else ""
        if added and not self.configuration_of(changes[0].command):
            steps, note = steps or [f"add {added} to the whole folder"], "it stays if a build type is chosen later"
        edit = BuildEdit(tuple(dict.fromkeys(steps)), (configure_command("cmake", self._folder, settings),))
        return Reconfiguration(edit, any(change.removed for change in changes) and not affects_all_configurations, note)

    def turn_lto_off(self, command: CompileCommand) -> BuildEdit | None:
        if not compilers.has_lto_gencode(command.recorded):
            return None
        linked = (target for link in self.links_of(command) for target in self._lto_targets(link))
        targets = join(" ", map(FilePath, dict.fromkeys((self.target_of(command), *linked))))
        configuration = self.configuration_of(command)
        ending = f"_{configuration.upper()}" if configuration else ""
        line = sentence("set_target_properties({} PROPERTIES INTERPROCEDURAL_OPTIMIZATION{} OFF)", targets, ending)
        return BuildEdit(paste=_only_for("", line) if configuration == "" else (line,))

    def _find_lto_targets(self, link: LinkCommand) -> list[str]:
        """Return the CMake target of a link, and the targets whose objects it takes and which hold only LTO IR."""
        with_lto = (command for command in self._database.commands if compilers.has_lto_gencode(command.recorded))
        linked = (command for command in with_lto if generated(command) and link in self.links_of(command))
        return [_folder_and_target(link.object_folder)[1], *map(self.target_of, linked)]

    def _origins_of(self, option: Option, change: FlagChange, receiver: Receiver) -> _OptionOrigins:
        cached = self._cached.holding(option, change, receiver)
        times = compilers.times_given(change.arguments, option) - len(cached)
        possible = self._finder.origins(" ".join(option), receiver)
        # CMake drops repeated options, so more lines may have to go than the command shows.
        certain = [line for line in possible if line.is_certain]
        if len(certain) >= times:
            return _OptionOrigins(cached, certain, is_known=True)
        return _OptionOrigins(cached, possible, is_known=len(possible) == times)

    def _removal(self, option: Option, added: Sequence[Option], found: _OptionOrigins, receiver: Receiver) -> BuildEdit:
        """Return the edit that removes an option wherever it is set, and puts `added` in the place of one."""
        old, new, files = spelled([option]), spelled(added), tuple(line.file for line in found.lines)
        if not found.is_known:
            kind = "link" if receiver.is_link else "compile"
            anywhere = sentence(
                "the {} options of the CMake target {}, or of what it links", kind, FilePath(receiver.target)
            )
            lines = listed(map(_place, found.lines), most=_MOST_LINES, joint="or")
            return BuildEdit((_step(old, "", [*found.cached, lines or anywhere]),), files=files)
        places: dict[str, list[str]] = {"": list(found.cached)} if found.cached else {}
        edits = []
        for line in found.lines:
            is_shared = receiver.configuration is not None and not line.is_confined
            if is_shared and line.variable in [flags_variable(name, None) for name in receiver.languages]:
                edits.append(self._override(old, new, line, receiver))
            elif is_shared and line.takes_expressions:
                places.setdefault(_expression(old, new, receiver.configuration), []).append(_place(line))
            else:
                places.setdefault(new, []).append(_place(line))
        steps = tuple(_step(old, replacement, where) for replacement, where in places.items())
        return combined_edit([BuildEdit(steps, files=files), *edits])

    def _override(self, old: str, new: str, line: Origin, receiver: Receiver) -> BuildEdit:
        """Return lines that override a global variable, such as `CMAKE_CUDA_FLAGS`, in one configuration only.

        Such a variable takes no generator expression. Its value at the end of a folder's file is the one that counts.
        """
        variable, configuration = line.variable, receiver.configuration or ""
        file = receiver.list_files[0] if receiver.list_files else line.file

        def replacing(replacement: str) -> str:
            return f'string(REGEX REPLACE " {old}( +{old})* " " {replacement} " {variable} " ${{{variable}}} ")'

        if self._files.configurations:
            flags = {name: new if name == configuration else old for name in self._files.configurations}
            moves = (f'string(APPEND {variable}_{name.upper()} " {flag}")' for name, flag in flags.items() if flag)
            paste: tuple[str, ...] = (replacing(""), *moves)
        else:
            paste = _only_for(configuration, replacing(new))
        step = sentence(
            "{} sets {} for every configuration; to {} {} alone, end {} with these lines",
            _place(line),
            old,
            f"replace it with {new} in" if new else "remove it from",
            configuration or "the empty build type",
            FilePath(file),
        )
        return BuildEdit((step,), paste, (file,))

    def _can_add(self, change: FlagChange, receiver: Receiver) -> bool:
        """Return whether the options can go to every file of the command's language, and to its links."""
        language = receiver.languages[0]
        if not compilers.names_its_device_compiler(change.command.recorded):
            return False  # The host compiler would get nvcc's options too.
        reaches_the_host = not change.link and language not in ("CUDA", "HIP") and self._database.others
        if reaches_the_host and not compilers.suit_the_host(change.added):
            return False
        return self._suits_every_command(change.added, language, receiver.configuration)

    def _check_every_command(self, added: tuple[Option, ...], language: str, configuration: str | None) -> bool:
        for command in filter(generated, self._database.commands):
            if self.configuration_of(command) != configuration or language not in self._languages(command):
                continue
            change = FlagChange(command, added, compilers.conflicts(command.recorded, added))
            if compilers.needs_lto_off(command.recorded, added):
                return False
            for option in change.removed:
                found = self._origins_of(option, change, self._receiver(change))
                if not (found.is_known and all(line.switch for line in found.lines)):
                    return False
        return True

    def _receiver(self, change: FlagChange) -> Receiver:
        folder, target = _folder_and_target(change.link.object_folder if change.link else change.command.output or "")
        return Receiver(
            target=target,
            list_files=tuple(self._files.list_files_above(folder)),
            configuration=self.configuration_of(change.command),
            languages=tuple(self._languages(change.command)),
            is_link=change.link is not None,
        )

    def _languages(self, command: CompileCommand) -> list[str]:
        """Return the languages that CMake may take the source for. HIP code is C++ to it under `hip::device`."""
        language = compilers.language_of(command.recorded, command.source)
        if language not in ("CUDA", "HIP"):
            return [language]
        program = command.recorded.arguments[0]
        if known := [name for name in ("CXX", language) if self._files.compilers.get(name) == program]:
            return known
        return ["CXX", "HIP"] if language == "HIP" and not command.source.endswith((".hip", ".cu")) else [language]


def _folder_and_target(path: str) -> tuple[str, str]:
    found = _OBJECT_FOLDER.match(path)
    assert found
    return os.path.normpath(found[1]), found[2]


def _without_compile_flags(found: _OptionOrigins, receiver: Receiver) -> _OptionOrigins:
    """Leave out the `CMAKE_<LANG>_FLAGS` variables. A link gets them too, and the compile's edit changes them."""
    prefixes = tuple(flags_variable(language, None) for language in receiver.languages)
    return found._replace(
        cached=[name for name in found.cached if not name.startswith(prefixes)],
        lines=[line for line in found.lines if not (line.variable or "").startswith(prefixes)],
    )


def _addition(options: Sequence[Option], receiver: Receiver, link: LinkCommand | None) -> str:
    """Return the call that gives the options to one target in one configuration."""
    flags = spelled(options)
    # Without SHELL:, CMake drops a word that it has seen before, such as the second -Xarch_device.
    item = f"SHELL:{flags}" if " " in flags else flags
    conditions = [] if receiver.configuration is None else [f"$<CONFIG:{receiver.configuration}>"]
    if link is None:
        conditions.append(f"$<COMPILE_LANGUAGE:{','.join(receiver.languages)}>")
    elif link.is_device_link:
        item = f"$<DEVICE_LINK:{item}>"
    if conditions:
        item = f"$<$<AND:{','.join(conditions)}>:{item}>" if len(conditions) > 1 else f"$<{conditions[0]}:{item}>"
    call = "target_link_options" if link else "target_compile_options"
    return sentence('{}({} PRIVATE "{}")', call, FilePath(receiver.target), item)


def _expression(old: str, new: str, configuration: str | None) -> str:
    """Return the text that gives `new` in one configuration and `old` in the others, with one expression a word."""
    condition = f"$<CONFIG:{configuration}>"
    if new and " " not in old + new:
        return f"$<IF:{condition},{new},{old}>"
    others = (f"$<$<NOT:{condition}>:{word}>" for word in old.split())
    return " ".join((*others, *(f"$<{condition}:{word}>" for word in new.split())))


def _only_for(build_type: str, line: str) -> tuple[str, ...]:
    return f'if(CMAKE_BUILD_TYPE STREQUAL "{build_type}")', "  " + line, "endif()"


def _step(old: str, new: str, places: Sequence[str]) -> str:
    where = listed(places, most=_MOST_LINES)
    where = sentence("{}{}", {1: "", 2: "both "}.get(len(set(places)), "all of "), where)
    return sentence("replace {} with {} in {}", old, new, where) if new else sentence("remove {} from {}", old, where)


def _place(line: Origin) -> str:
    return sentence("{}:{}", FilePath(line.file), line.line)
