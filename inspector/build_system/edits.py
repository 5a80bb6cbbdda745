"""Retells a ruling in the terms of the build: which source of which target, how it differs, and the edit."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache

from ...parsers.model import Level
from ...parsers.sentences import FilePath, join, sentence
from ..model.image import DeviceImage, Groups, MatchedCommand
from ..rules.rule import Hit, Ruling, Topic
from ..toolchains import commands as compilers
from ..toolchains import request_of
from ..toolchains.advice import Advice
from ..wording import counted, listed
from .database import CompileCommand
from .project import BuildProject

_REBUILD = Advice("compile_commands.json is newer than this file, and its command needs no such edit", "build again")


class Editor:
    def __init__(self, project: BuildProject) -> None:
        self.project = project
        self._flags_by_source = cache(self._gather_flags)
        self._seen = cache(self._compare_flags)

    def retold(self, rulings: Iterable[Ruling], path: str) -> list[Ruling]:
        is_old = path in self.project.older_files
        return [ruling._replace(hit=hit) for ruling in rulings for hit in self._hits(ruling, is_old)]

    def _hits(self, ruling: Ruling, is_old: bool) -> Iterator[Hit]:
        """One for each compile, and one for the functions that have none."""
        hit, image = ruling.hit, ruling.hit.image
        is_an_edit = hit.advice.flags or hit.advice.drop or hit.advice.raises_to or hit.advice.lowers_to
        if not (image and image.compiles and is_an_edit) or ruling.rule.topic is Topic.ROUTINE:
            yield hit
            return
        # A loss was seen in the binary, and that evidence stays.
        keeps_seen = ruling.rule.topic is not Topic.LEVEL and hit.bound is None
        for compiled in image.compiles:
            groups = _among(hit.groups, set(compiled.functions))
            if groups or not hit.groups:
                yield self._for_compile(hit._replace(groups=groups), image, compiled, keeps_seen, is_old)
        known = {name for compiled in image.compiles for name in compiled.functions}
        if rest := _among(hit.groups, {name for group in hit.groups for name in group.names} - known):
            yield hit._replace(groups=rest)

    def _for_compile(
        self, hit: Hit, image: DeviceImage, compiled: MatchedCommand, keeps_seen: bool, is_old: bool
    ) -> Hit:
        command, given = self.project.commands[compiled.number], hit.advice
        name = FilePath(compiled.source) + (
            sentence(" (target {})", FilePath(compiled.target)) if compiled.target else ""
        )
        seen = sentence("{} {}", name, self._seen(command, image.arch))
        request = request_of(command.recorded, image.arch)
        level = request.level if request else Level.NONE
        edit = self._edit(command, compiled.source, given)
        if edit is None:
            is_done = level >= given.raises_to if given.raises_to else level <= (given.lowers_to or Level.UNKNOWN)
            return hit._replace(
                seen=sentence("{}; {}", hit.seen, seen), advice=_REBUILD if is_old and is_done else given
            )
        if given.raises_to and image.asked and level < given.raises_to <= image.asked.level:
            edit = edit._replace(cause="its own compile command does not ask for this level")
        return hit._replace(seen=sentence("{}; {}", hit.seen, seen) if keeps_seen else seen, advice=edit)

    def _edit(self, command: CompileCommand, source: str, given: Advice) -> Advice | None:
        """None if the advice changes nothing in this command."""
        system = self.project.system_of(command)
        added, removed = compilers.changes(command.recorded, given.flags, given.drop)
        lto_off = system.to_turn_lto_off(command) if compilers.turns_lto_off(given.drop) else None
        removed = [option for option in removed if not (lto_off and compilers.turns_lto_off(option))]
        if not (lto_off or removed or added):
            return None
        steps, paste, files = system.edit(command, removed, added)
        if not lto_off and compilers.concerns_the_link(command.recorded, given.drop):
            steps += (sentence("the link matters too: {}", given.fix),)
        return given._replace(
            fix=join("; ", steps),
            flags=tuple(word for option in added for word in option),
            paste=(lto_off, *paste) if lto_off else paste,
            files=files,
            source=source,
        )

    def _compare_flags(self, command: CompileCommand, arch: str | None) -> str:
        """Such as `has no device debug flag; the other 5 sources have -G`."""
        own = _described(command, arch)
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
        return {command.source: _described(command, arch) for command in alike}


def _described(command: CompileCommand, arch: str | None) -> str:
    return " ".join(compilers.debug_flags(command.recorded, arch)) or "no device debug flag"


def _has(count: int) -> str:
    return "has" if count == 1 else "have"


def _among(groups: Groups, names: set[str]) -> Groups:
    parts = (group._replace(names=tuple(name for name in group.names if name in names)) for group in groups)
    return tuple(group for group in parts if group.names)
