"""Shows where a level was lost between two builds, or between objects and the file linked from them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...parsers.model import Level
from ..errors import EXIT_BROKEN, EXIT_OK, EXIT_UNDECIDED
from ..model.image import DeviceImage, Role
from ..symbols.names import stable_name, without_static_prefix
from ..wording import natural_order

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
        may_hide_a_kernel = self.new.unknown_images and self.removed
        is_open = may_hide_a_kernel or self.troubles or self.unknown or not self.matched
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
    matched_old: set[_Key] = set()
    old_by_name: dict[str, list[_Key]] = {}
    for key, kernel in old.items():
        old_by_name.setdefault(_plain(kernel), []).append(key)
    for key, kernel in new.items():
        plain = _plain(kernel)
        partners = [key] if key in old else [k for k in old_by_name.get(plain, ()) if _stands_for(k, key, plain, new)]
        matched_old.update(partners)
        yield from (Change(kernel.name, key[0] or other[0], old[other].level, kernel.level) for other in partners)
        if not partners:
            yield Change(kernel.name, key[0], None, kernel.level)
    removed = ((key, kernel) for key, kernel in old.items() if key not in matched_old)
    yield from (Change(kernel.name, key[0], kernel.level, None) for key, kernel in removed)


def _plain(kernel: _Kernel) -> str:
    return stable_name(without_static_prefix(kernel.name))


def _stands_for(before: _Key, after: _Key, plain: str, new: dict[_Key, _Kernel]) -> bool:
    """IR without a processor suits any, and a static kernel is the same with and without its module's name."""
    is_same_name = before[1] == after[1] or plain in (before[1], after[1])
    return is_same_name and (before[0] is None or (after[0] in (None, before[0]) and before not in new))
