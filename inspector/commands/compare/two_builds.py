"""Shows where a level was lost between two builds, or between objects and the file linked from them."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from ....parsers.model import Level
from ....parsers.privacy import Public, Sentence, Symbol
from ...errors import EXIT_BROKEN, EXIT_OK, EXIT_UNDECIDED, unknown_word
from ...model.image import Role
from ...model.selection import Selector
from ...model.unmatched import unmatched_in_all
from ...symbols.names import stable_name, without_static_prefix
from ...wording import natural_order
from . import members
from .builds import Build
from .without_functions import FunctionlessChanges, compare_without_functions

DIRECTIONS = ("fell", "rose")
_Key = tuple[str | None, str]  # the target, and the name without its changing parts


class Change(NamedTuple):
    name: Symbol
    arch: Public | None
    old: Level | None
    new: Level | None
    member: str | None = None


class BuildSummary(NamedTuple):
    path: str
    debug_bytes: int
    unknown_images: int


class DeviceFunctionChanges(NamedTuple):
    """Functions other than kernels. They come and go with inlining, so only those on both sides are looked at."""

    matched: int
    fell: list[Change]
    rose: list[Change]


class Comparison(NamedTuple):
    """The lists and counts are about kernels. A kernel counts once for each target, and is listed for each member."""

    old: BuildSummary
    new: BuildSummary
    fell: list[Change]
    rose: list[Change]
    added: list[Change]
    removed: list[Change]
    unknown: list[Change]  # on one side or both, the kernel is there and its level cannot be read
    matched: int
    unchanged: int
    device_functions: DeviceFunctionChanges
    fail_on: tuple[Public, ...]
    troubles: list[Sentence]
    without_functions: FunctionlessChanges
    unmatched_filters: Selector  # on both sides

    @property
    def exit_status(self) -> int:
        functions = self.device_functions
        moved = {"fell": self.fell or functions.fell, "rose": self.rose or functions.rose}
        variables_moved = any(change.direction in self.fail_on for change in self.without_functions.variables)
        if variables_moved or any(moved[direction] for direction in self.fail_on):
            return EXIT_BROKEN
        is_undecided = self.may_hide_a_move or self.troubles or self.unknown or not self.has_matches
        return EXIT_UNDECIDED if is_undecided else EXIT_OK

    @property
    def has_matches(self) -> bool:
        others = self.without_functions
        return bool(self.matched or self.device_functions.matched or others.matched or others.variables)

    @property
    def may_hide_a_move(self) -> bool:
        """Return whether an image of unknown level may have moved in a direction that `fail_on` names."""
        became_readable = self.old.unknown_images > self.new.unknown_images and self.added
        may_hide_a_kernel = bool(became_readable or (self.new.unknown_images and self.removed))
        return may_hide_a_kernel or any(change.direction in self.fail_on for change in self.without_functions.private)


class _Copy(NamedTuple):
    name: str
    level: Level
    member: str


_Copies = Mapping[_Key, list[_Copy]]


def parse_directions(lists: Iterable[str] | None) -> tuple[str, ...]:
    words = [word.strip().lower() for text in lists or () for word in text.split(",") if word.strip()]
    for word in words:
        if word not in DIRECTIONS:
            raise unknown_word("change", word, DIRECTIONS)
    return tuple(dict.fromkeys(words)) or ("fell",)


def compare(old: Build, new: Build, fail_on: tuple[str, ...]) -> Comparison:
    paired = members.pair(*({placed.member for placed in build.images} for build in (old, new)))
    kernels = list(_changes(_copies(old, of_kernels=True), _copies(new, of_kernels=True), paired))
    functions = list(_changes(_copies(old, of_kernels=False), _copies(new, of_kernels=False), paired))
    by_kind, functions_by_kind = _by_kind(kernels), _by_kind(functions)
    return Comparison(
        old=_summary_of(old),
        new=_summary_of(new),
        **by_kind,
        matched=_matched(kernels),
        unchanged=sum(not changes for changes in kernels),
        device_functions=DeviceFunctionChanges(
            _matched(functions), functions_by_kind["fell"], functions_by_kind["rose"]
        ),
        fail_on=fail_on,
        troubles=[*old.troubles, *new.troubles],
        without_functions=compare_without_functions(old, new, paired),
        unmatched_filters=unmatched_in_all([old.unmatched_filters, new.unmatched_filters]),
    )


def matching_name(symbol: str) -> str:
    """The same for every spelling that may be matched with this one."""
    return stable_name(without_static_prefix(_own_name(symbol)))


def _own_name(symbol: str) -> str:
    """ptxas calls a function inside a kernel's section `$kernel$function`."""
    return symbol.rpartition("$")[2] if symbol.startswith("$") else symbol


def _summary_of(build: Build) -> BuildSummary:
    images = [placed.image for placed in build.images]
    unknown = sum(image.level is Level.UNKNOWN and image.role is Role.CODE for image in images)
    return BuildSummary(build.path, sum(image.content.debug_bytes for image in images), unknown)


def _copies(build: Build, of_kernels: bool) -> _Copies:
    copies: dict[_Key, list[_Copy]] = {}
    for _, member, image in build.images:
        for group in image.user_groups if image.role is Role.CODE else ():
            for name in map(_own_name, group.names) if group.kernel == of_kernels else ():
                copies.setdefault((image.arch, stable_name(name)), []).append(_Copy(name, group.level, member))
    return copies


def _changes(old: _Copies, new: _Copies, paired: Mapping[str, str]) -> Iterator[list[Change]]:
    """One list for each function and target. It is empty where nothing changed."""
    matched_old: set[_Key] = set()
    old_by_name: dict[str, list[_Key]] = {}
    for key, copies in old.items():
        old_by_name.setdefault(matching_name(copies[0].name), []).append(key)
    for key, copies in new.items():
        plain = matching_name(copies[0].name)
        partners = (
            [key] if key in old else [k for k in old_by_name.get(plain, ()) if _is_counterpart(k, key, plain, new)]
        )
        matched_old.update(partners)
        for other in partners:
            pairs = _member_by_member(old[other], copies, paired)
            yield [change for before, after in pairs for change in _moves(before, after, key[0] or other[0])]
        if not partners:
            copy = _lowest(copies)
            yield [Change(name=copy.name, arch=key[0], old=None, new=copy.level, member=copy.member or None)]
    for key in old.keys() - matched_old:
        copy = _lowest(old[key])
        yield [Change(name=copy.name, arch=key[0], old=copy.level, new=None, member=copy.member or None)]


def _member_by_member(
    old: list[_Copy], new: list[_Copy], paired: Mapping[str, str]
) -> Iterator[tuple[list[_Copy], list[_Copy]]]:
    """The copies in members that have no counterpart are compared as one lot."""
    before, after = _by_member(old), _by_member(new)
    rest: list[_Copy] = []
    for member, copies in after.items():
        if member in paired and paired[member] in before:
            yield before.pop(paired[member]), copies
        else:
            rest += copies
    if rest:
        yield [copy for copies in before.values() for copy in copies] or old, rest


def _by_member(copies: list[_Copy]) -> dict[str, list[_Copy]]:
    grouped: dict[str, list[_Copy]] = {}
    for copy in copies:
        grouped.setdefault(copy.member, []).append(copy)
    return grouped


def _moves(old: list[_Copy], new: list[_Copy], arch: str | None) -> Iterator[Change]:
    """The lowest copy may be the one that runs, and the highest one ships."""

    def change(before: _Copy, after: _Copy) -> Change:
        return Change(name=after.name, arch=arch, old=before.level, new=after.level, member=after.member or None)

    lowest = change(_lowest(old), _lowest(new))
    if lowest.old is not lowest.new or lowest.new is Level.UNKNOWN:
        yield lowest
    if _kind(lowest) in ("fell", None):
        highest = change(*(max(copies, key=lambda copy: copy.level) for copies in (old, new)))
        if _kind(highest) == "rose":
            yield highest


def _lowest(copies: list[_Copy]) -> _Copy:
    unknown = (copy for copy in copies if copy.level is Level.UNKNOWN)
    return next(unknown, None) or min(copies, key=lambda copy: copy.level)


def _kind(change: Change) -> str | None:
    if change.old is None or change.new is None:
        return "added" if change.new else "removed"
    if Level.UNKNOWN in (change.old, change.new):
        return "unknown"
    return None if change.new is change.old else "fell" if change.new < change.old else "rose"


def _by_kind(lists: Iterable[list[Change]]) -> dict[str, list[Change]]:
    changes = [change for changes in lists for change in changes]
    changes.sort(key=lambda change: (natural_order(change.arch or ""), change.name, change.member or ""))
    kinds = (*DIRECTIONS, "added", "removed", "unknown")
    return {kind: [change for change in changes if _kind(change) == kind] for kind in kinds}


def _matched(lists: Iterable[list[Change]]) -> int:
    return sum(all(change.old and change.new for change in changes) for changes in lists)


def _is_counterpart(before: _Key, after: _Key, plain: str, new: Collection[_Key]) -> bool:
    """IR without a processor suits any, and a static kernel is the same with and without its module's name."""
    is_same_name = before[1] == after[1] or plain in (before[1], after[1])
    return is_same_name and (before[0] is None or (after[0] in (None, before[0]) and before not in new))
