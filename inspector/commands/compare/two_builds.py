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
_Key = tuple[str | None, str]  # These are the target, and the name without the parts that change between builds.


class Change(NamedTuple):
    """A function whose level differs between two builds or cannot be read, or which only one build has."""

    name: Symbol
    """The function's symbol, as the new build spells it if it has the function."""
    arch: Public | None
    """The target, or None for IR that names no processor."""
    old: Level | None
    """The level in the old build, or None if the function was added."""
    new: Level | None
    """The level in the new build, or None if the function was removed."""
    member: str | None = None
    """The file of a folder or member of an archive that holds the function, in the new build if it is there."""


class BuildSummary(NamedTuple):
    """The totals for one of the two builds."""

    path: str
    """The file, folder or saved report that was given."""
    debug_bytes: int
    """The size of the debug data in all its selected images."""
    unknown_images: int
    """The number of its code images whose level cannot be read."""


class DeviceFunctionChanges(NamedTuple):
    """The changes in functions other than kernels.

    These come and go with inlining, so only those that both builds have are compared.
    """

    matched: int
    """The number of device functions that both builds have, counted once for each target."""
    fell: list[Change]
    """The device functions whose level is lower in the new build."""
    rose: list[Change]
    """The device functions whose level is higher in the new build."""


class Comparison(NamedTuple):
    """The result of comparing two builds.

    A kernel is counted once for each target, and is listed once for each member that holds it.
    """

    old: BuildSummary
    """The totals for the old build."""
    new: BuildSummary
    """The totals for the new build."""
    fell: list[Change]
    """The kernels whose level is lower in the new build."""
    rose: list[Change]
    """The kernels whose level is higher in the new build."""
    added: list[Change]
    """The kernels that only the new build has."""
    removed: list[Change]
    """The kernels that only the old build has."""
    unknown: list[Change]
    """The kernels that both builds have, and whose level cannot be read in one or both."""
    matched: int
    """The number of kernels that both builds have."""
    unchanged: int
    """The number of matched kernels whose level is known and the same."""
    device_functions: DeviceFunctionChanges
    """The changes in functions other than kernels."""
    fail_on: tuple[Public, ...]
    """The directions, of "fell" and "rose", that give exit status 1."""
    troubles: list[Sentence]
    """A sentence for each input or image that could not be read."""
    without_functions: FunctionlessChanges
    """The changes in images that have only variables, or are in a private format."""
    unmatched_filters: Selector
    """The filters that selected nothing in either build."""

    @property
    def exit_status(self) -> int:
        """The command's exit status: 1 if a level moved as `fail_on` names, 3 if that cannot be told, or else 0."""
        functions = self.device_functions
        moved = {"fell": self.fell or functions.fell, "rose": self.rose or functions.rose}
        variables_moved = any(change.direction in self.fail_on for change in self.without_functions.variables)
        if variables_moved or any(moved[direction] for direction in self.fail_on):
            return EXIT_BROKEN
        is_undecided = self.may_hide_a_move or self.troubles or self.unknown or not self.has_matches
        return EXIT_UNDECIDED if is_undecided else EXIT_OK

    @property
    def has_matches(self) -> bool:
        """Whether the builds have anything in common that could be compared."""
        others = self.without_functions
        return bool(self.matched or self.device_functions.matched or others.matched or others.variables)

    @property
    def may_hide_a_move(self) -> bool:
        """Whether an image of unknown level may have moved in a direction that `fail_on` names."""
        became_readable = self.old.unknown_images > self.new.unknown_images and self.added
        may_hide_a_kernel = bool(became_readable or (self.new.unknown_images and self.removed))
        return may_hide_a_kernel or any(change.direction in self.fail_on for change in self.without_functions.private)


class _Copy(NamedTuple):
    """One definition of a function. A build can have several for one target."""

    name: str
    level: Level
    member: str


_Copies = Mapping[_Key, list[_Copy]]


def parse_directions(lists: Iterable[str] | None) -> tuple[str, ...]:
    """Return the directions in the comma-separated values of `--fail-on`. The default is "fell" alone."""
    words = [word.strip().lower() for text in lists or () for word in text.split(",") if word.strip()]
    for word in words:
        if word not in DIRECTIONS:
            raise unknown_word("change", word, DIRECTIONS)
    return tuple(dict.fromkeys(words)) or ("fell",)


def compare(old: Build, new: Build, fail_on: tuple[str, ...]) -> Comparison:
    """Match the functions of two builds by target and name, and return how their levels changed."""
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
    """Return a name that is equal for all symbols which may be the same function in different builds."""
    return stable_name(without_static_prefix(_own_name(symbol)))


def _own_name(symbol: str) -> str:
    """Return the function's part of `$kernel$function`, which is how ptxas names one inside a kernel's section."""
    return symbol.rpartition("$")[2] if symbol.startswith("$") else symbol


def _summary_of(build: Build) -> BuildSummary:
    images = [placed.image for placed in build.images]
    unknown = sum(image.level is Level.UNKNOWN and image.role is Role.CODE for image in images)
    return BuildSummary(build.path, sum(image.content.debug_bytes for image in images), unknown)


def _copies(build: Build, of_kernels: bool) -> _Copies:
    copies: dict[_Key, list[_Copy]] = {}
    for _, member, image, _ in build.images:
        for group in image.user_groups if image.role is Role.CODE else ():
            for name in map(_own_name, group.names) if group.kernel == of_kernels else ():
                copies.setdefault((image.arch, stable_name(name)), []).append(_Copy(name, group.level, member))
    return copies


def _changes(old: _Copies, new: _Copies, paired: Mapping[str, str]) -> Iterator[list[Change]]:
    """Yield a list of changes for each function and target. It is empty where nothing changed."""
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
    """Yield the old and new copies in each pair of members, and then all the remaining copies as one group."""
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
    """Yield the change in the lowest copy's level, and a rise in the highest copy's.

    Both matter: the lowest copy may be the one that runs, and the highest one ships.
    """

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
    """Return a copy of unknown level if there is one, and otherwise the copy with the lowest level."""
    unknown = (copy for copy in copies if copy.level is Level.UNKNOWN)
    return next(unknown, None) or min(copies, key=lambda copy: copy.level)


def _kind(change: Change) -> str | None:
    """Return the name of the list in Comparison to which the change belongs, or None if the level is the same."""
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
    """Return whether two keys that differ still mean the same function in the old and the new build.

    IR without a processor matches any target, and a static kernel is the same with and without its module's prefix.
    """
    is_same_name = before[1] == after[1] or plain in (before[1], after[1])
    return is_same_name and (before[0] is None or (after[0] in (None, before[0]) and before not in new))
