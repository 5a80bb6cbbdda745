"""Shows where a level was lost between two builds, or between objects and the file linked from them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..parsers.model import Level
from .errors import EXIT_BROKEN, EXIT_OK, EXIT_UNDECIDED
from .names import stable_name
from .report import DeviceImage, Role
from .words import natural_order

_Key = tuple[str | None, str]  # the target, and the name without its changing parts


class _Kernel(NamedTuple):
    name: str
    level: Level


class Change(NamedTuple):
    name: str
    arch: str | None
    old: Level | None
    new: Level | None


class Side(NamedTuple):
    path: str
    debug_bytes: int
    unknown_images: int


class Comparison(NamedTuple):
    old: Side
    new: Side
    fell: list[Change]
    rose: list[Change]
    added: list[Change]
    removed: list[Change]
    unknown: list[Change]  # on one side or both, the kernel is there and its level cannot be read
    unchanged: int
    troubles: list[str]

    @property
    def matched(self) -> int:
        return len(self.fell) + len(self.rose) + len(self.unknown) + self.unchanged

    @property
    def exit_status(self) -> int:
        is_open = self.troubles or self.unknown or not self.matched
        return EXIT_BROKEN if self.fell else EXIT_UNDECIDED if is_open else EXIT_OK


def compare(
    paths: Sequence[str], old: Sequence[DeviceImage], new: Sequence[DeviceImage], troubles: list[str]
) -> Comparison:
    changes = sorted(_changes(_kernels(old), _kernels(new)), key=lambda c: (natural_order(c.arch or ""), c.name))
    pairs = [(change, change.old, change.new) for change in changes if change.old and change.new]
    return Comparison(
        _side(paths[0], old),
        _side(paths[1], new),
        fell=[change for change, before, after in pairs if after < before],
        rose=[change for change, before, after in pairs if after > before],
        added=[change for change in changes if not change.old],
        removed=[change for change in changes if not change.new],
        unknown=[change for change, *levels in pairs if Level.UNKNOWN in levels],
        unchanged=sum(before is after is not Level.UNKNOWN for _, before, after in pairs),
        troubles=troubles,
    )


def _side(path: str, images: Sequence[DeviceImage]) -> Side:
    unknown = sum(image.level is Level.UNKNOWN and image.role is Role.CODE for image in images)
    return Side(path, sum(image.content.debug_bytes for image in images), unknown)


def _kernels(images: Sequence[DeviceImage]) -> dict[_Key, _Kernel]:
    """Among the copies of a kernel, the lowest level counts: it may be the one that runs."""
    kernels: dict[_Key, _Kernel] = {}
    for image in images:
        for group in image.kernel_groups if image.role is Role.CODE else ():
            for name in group.names:
                key = (image.arch, stable_name(name))
                if key not in kernels or group.level is Level.UNKNOWN or group.level < kernels[key].level:
                    kernels[key] = _Kernel(name, group.level)
    return kernels


def _changes(old: dict[_Key, _Kernel], new: dict[_Key, _Kernel]) -> Iterator[Change]:
    """IR that names no processor stands for any that has no better match."""
    matched_old: set[_Key] = set()
    old_by_name: dict[str, list[_Key]] = {}
    for key in old:
        old_by_name.setdefault(key[1], []).append(key)
    for (arch, name), kernel in new.items():
        if (arch, name) in old:
            partners = [(arch, name)]
        else:
            partners = [key for key in old_by_name.get(name, ()) if key[0] is None or (arch is None and key not in new)]
        matched_old.update(partners)
        yield from (Change(kernel.name, arch or key[0], old[key].level, kernel.level) for key in partners)
        if not partners:
            yield Change(kernel.name, arch, None, kernel.level)
    yield from (
        Change(kernel.name, key[0], kernel.level, None) for key, kernel in old.items() if key not in matched_old
    )
