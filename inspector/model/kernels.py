"""Counts kernels as their author does: once, however many targets, formats and files hold a copy."""

from collections.abc import Hashable, Iterable

from ...parsers.model import Format, Level
from ..symbols.display import display_name
from .image import DeviceImage, Groups

Kernel = Hashable
Copies = Iterable[tuple[DeviceImage, Groups]]


def distinct(copies: Copies) -> set[Kernel]:
    """Return the kernels in `copies`, each once."""
    return set().union(*by_level(copies).values())


def by_level(copies: Copies) -> dict[Level, set[Kernel]]:
    """Return the distinct kernels by level, lowest first. A kernel whose copies differ is at each of their levels."""
    found: dict[Level, set[Kernel]] = {}
    for image, groups in copies:
        # Shaders are never linked, and most are called `main`.
        is_shader = image.format is Format.SPIRV and image.model is None
        for group in groups:
            names = [(image.id, name) for name in group.names] if is_shader else group.names
            found.setdefault(group.level, set()).update(names)
    return {level: found[level] for level in sorted(found)}


def counted_copies(images: Iterable[DeviceImage]) -> tuple[str, list[tuple[DeviceImage, Groups]]]:
    """Return the noun and the copies that a message counts: the kernels or, without any, the device functions."""
    images = list(images)
    if kernels := [(image, groups) for image in images if (groups := image.kernel_groups)]:
        return "kernel", kernels
    return "device function", [(image, groups) for image in images if (groups := image.user_groups)]


def name_for(image: DeviceImage) -> str | None:
    """Return a name for an entry of a JIT's cache, made from its kernels. Return None for any other image."""
    names = sorted(name for group in image.judged_groups for name in group.names) if image.cached else ()
    if not names:
        return None
    return display_name(names[0]) + (f" and {len(names) - 1:,} more" if len(names) > 1 else "")
