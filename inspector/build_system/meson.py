"""Words a change as an edit of a Meson project that touches only the audited build type."""

import json
import os
import re
import shlex
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

from ...parsers.sentences import FilePath, sentence
from ..model.fix import BuildEdit
from ..toolchains import commands as compilers
from ..toolchains.commands import Option
from .build_files import text_of
from .database import CompileCommand, Database
from .links import LinkCommand, Links
from .targets import BuildSystem, FlagChange, Reconfiguration, configure_command, spelled

_LANGUAGES = {"CUDA": "cuda", "C": "c", "Fortran": "fortran"}
# Meson gives nvcc a debug flag at two optimisation levels. Each maps to that flag and to the nearest level without one.
_ADDED_BY_MESON = {"0": ("-G", "g"), "2": ("-lineinfo", "3")}


def generated(command: CompileCommand) -> bool:
    """Return whether Meson generated the command. It keeps the objects of a target in the folder `FILE.p`."""
    return os.path.dirname(command.output or "").endswith(".p")


class Meson(BuildSystem):
    """A build folder that Meson configured, as its `meson-info` describes it."""

    name = "Meson"
    rebuild_note = ""

    def __init__(self, folder: str, database: Database) -> None:
        self._folder, self._database, self._links = folder, database, Links(folder)
        self._suits_every_command = cache(self._check_every_command)
        self._code = cache(text_of)

    def target_of(self, command: CompileCommand) -> str:
        return str(self._target(os.path.dirname(command.output or "")).get("name"))

    def configuration_of(self, command: CompileCommand) -> str | None:
        return self._settings.get("buildtype")

    def links_of(self, command: CompileCommand) -> list[LinkCommand]:
        return self._links.of_object(command.output)

    def edit(self, change: FlagChange, sources: Sequence[str]) -> BuildEdit:
        target = self._target(
            change.link.object_folder if change.link else os.path.dirname(change.command.output or "")
        )
        keyword, steps = "link_args" if change.link else _setting(change), []
        for option in change.removed:
            if level := self._level_without(option, change):
                step = self._addition("override_options", [f"optimization={level}"], target)
                steps.append(sentence("{}, as Meson itself adds {}", step, option[0]))
            if self._is_in_setting(option, change):
                steps.append(f"remove {spelled([option])} from the option {_setting(change)}")
            if self._comes_from_code(option, change):
                old = ", ".join(map(repr, option))
                action = f"replace {old} with ({self._choice([], option)}) in"
                action = action if "buildtype" in self._settings else f"remove {old} from"
                steps.append(sentence("{} the {} of {}, or of the project", action, keyword, _named(target)))
        if change.added:
            steps.append(self._addition(keyword, [word for option in change.added for word in option], target))
        return BuildEdit(tuple(steps))

    def reconfiguration(self, changes: Sequence[FlagChange]) -> Reconfiguration | None:
        values: dict[str, list[str]] = {}
        steps = []
        for change in changes:
            name = _setting(change)
            if not isinstance(present := self._settings.get(name), list):
                return None
            later = compilers.words_after(change.arguments, present)
            if later is None or any(self._comes_from_code(option, change) for option in change.removed):
                return None
            if compilers.would_override(change.command.recorded, later, change.added, change.removed):
                return None
            if change.added and not (change.link or self._suits_every_command(change.added, name)):
                return None
            for option in change.removed:
                if level := self._level_without(option, change):
                    values["optimization"] = [level]
                if self._is_in_setting(option, change):
                    steps.append(f"remove {spelled([option])} from the option {name}")
            kept = compilers.without(values.get(name, present), (*change.removed, *change.added))
            if (words := [*kept, *(word for option in change.added for word in option)]) != present:
                values[name] = words
        settings = [f"{name}={shlex.join(words)}" for name, words in values.items()]
        command = configure_command("meson configure", self._folder, settings)
        return Reconfiguration(BuildEdit(tuple(dict.fromkeys(steps)), (command,)), is_the_source=bool(steps))

    def _check_every_command(self, added: tuple[Option, ...], setting: str) -> bool:
        """Return whether every file that gets the setting can take these options."""
        if setting != "cuda_args" and self._database.others and not compilers.suit_the_host(added):
            return False
        changes = (
            FlagChange(item, added, compilers.conflicts(item.recorded, added)) for item in self._database.commands
        )
        return not any(self._comes_from_code(option, change) for change in changes for option in change.removed)

    def _addition(self, keyword: str, words: Sequence[str], target: dict[str, Any]) -> str:
        """Return the step that adds words to a keyword argument. Meson does not take one keyword twice."""
        value, file = self._choice(words, []), str(target.get("defined_in", "meson.build"))
        call = re.search(rf"\(\s*'{re.escape(str(target['name']))}'\s*,(?:[^()]|\([^()]*\))*", self._code(file))
        shown = FilePath(os.path.relpath(file, self._source_folder) if self._source_folder else "meson.build")
        if call and re.search(rf"\b{keyword}\s*:", call[0]):
            return sentence("add ({}) to the list of {} of {} in {}", value, keyword, _named(target), shown)
        return sentence("add {}: {} to {} in {}", keyword, value, _named(target), shown)

    def _choice(self, audited: Sequence[str], others: Sequence[str]) -> str:
        """Return the expression that gives one list in the audited build type, and another in the rest."""
        if "buildtype" not in self._settings:
            return str(list(audited))
        return f"get_option('buildtype') == {self._settings['buildtype']!r} ? {list(audited)} : {list(others)}"

    def _level_without(self, option: Option, change: FlagChange) -> str | None:
        """Return the optimisation level to use instead, if Meson itself adds the option at the present one."""
        flag, level = _ADDED_BY_MESON.get(str(self._settings.get("optimization")), ("", None))
        return level if option == (flag,) and _setting(change).startswith("cuda_") else None

    def _is_in_setting(self, option: Option, change: FlagChange) -> bool:
        return compilers.times_given(self._settings.get(_setting(change)) or (), option) > 0

    def _comes_from_code(self, option: Option, change: FlagChange) -> bool:
        explained = bool(self._level_without(option, change)) + self._is_in_setting(option, change)
        return compilers.times_given(change.arguments, option) > explained

    def _target(self, object_folder: str) -> dict[str, Any]:
        file = os.path.basename(object_folder).removesuffix(".p")
        return self._targets.get(file, {"name": file})

    @cached_property
    def _targets(self) -> dict[str, dict[str, Any]]:
        """The description of each target, by the name of each file that it makes."""
        targets = (item for item in self._list("intro-targets.json") if "name" in item)
        return {os.path.basename(file): item for item in targets for file in item.get("filename", ())}

    @cached_property
    def _settings(self) -> dict[str, Any]:
        return {str(item.get("name")): item.get("value") for item in self._list("intro-buildoptions.json")}

    @cached_property
    def _source_folder(self) -> str | None:
        try:
            return str(self._info("meson-info.json")["directories"]["source"])
        except (KeyError, TypeError):
            return None

    def _list(self, name: str) -> list[dict[str, Any]]:
        items = self._info(name)
        return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []

    def _info(self, name: str) -> Any:
        """Return a file of `meson-info`, or None where the database was copied out of its build folder."""
        try:
            return json.loads(text_of(self._folder, "meson-info", name))
        except ValueError:
            return None


def _named(target: dict[str, Any]) -> str:
    return sentence("the Meson target {}", FilePath(target["name"]))


def _setting(change: FlagChange) -> str:
    """Return the name of the option that holds the flags of the compile or the link. Only a .cu file is CUDA."""
    command = change.command
    language = compilers.language_of(command.recorded, command.source)
    name = _LANGUAGES.get(language, "cpp") if language != "CUDA" or command.source.endswith(".cu") else "cpp"
    return f"{name}_link_args" if change.link else f"{name}_args"
