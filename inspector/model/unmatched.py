"""Finds the filters that select nothing, such as the name of a kernel that has since been renamed."""

from collections.abc import Sequence

from ...parsers.model import Level
from .globs import Globs, single_targets
from .image import DeviceImage
from .selection import Selector, narrowed


def unmatched_filters(wanted: Selector, images: Sequence[DeviceImage]) -> Selector:
    """Return the globs that add nothing to the selection.

    If the selection is empty, each glob is tried alone, so that only those at fault are named.
    """
    if not any(wanted):
        return wanted
    others = wanted if _selects_any(wanted, images) else Selector()
    return Selector(
        arch=tuple(
            g for g in _each(single_targets(wanted.arch)) if not _selects_any(others._replace(arch=(g,)), images)
        ),
        kernel=tuple(g for g in _each(wanted.kernel) if not _selects_any(others._replace(kernel=(g,)), images)),
        unit=tuple(g for g in _each(wanted.unit) if not _selects_any(others._replace(unit=(g,)), images)),
    )


def unmatched_in_all(selectors: Sequence[Selector]) -> Selector:
    """Return the globs that are unmatched in every one of several builds."""
    kinds = zip(*selectors, strict=True)
    return Selector(*(tuple(glob for glob in first if all(glob in globs for globs in rest)) for first, *rest in kinds))


def has_alternatives(wanted: Selector) -> bool:
    """Return whether one glob could match nothing while another of its kind still selects something."""
    return any(len(globs) > 1 for globs in (single_targets(wanted.arch), wanted.kernel, wanted.unit))


def notices(unmatched: Selector) -> list[str]:
    """Return a sentence for each filter. Redact `unmatched` first."""
    return [f"{typed} matches nothing" for typed in unmatched.as_filters]


def _each(globs: Globs) -> Globs:
    return tuple(dict.fromkeys(globs))


def _selects_any(wanted: Selector, images: Sequence[DeviceImage]) -> bool:
    return any(narrowed(image, wanted) and _could_be_tried(wanted, image) for image in images)


def _could_be_tried(wanted: Selector, image: DeviceImage) -> bool:
    """Return whether enough is known about the image to test the filters on it.

    An unreadable image stays in a selection for lack of evidence, which does not make it a match.
    """
    if image.level is not Level.UNKNOWN:
        return True
    return not (wanted.kernel or (wanted.arch and not image.arch) or (wanted.unit and not image.content.sources))
