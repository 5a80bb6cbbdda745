"""Tells from a container's label alone that `--arch` cannot select an image, which then need not be unpacked."""

import re
from collections.abc import Iterable

from ...parsers.unpack.payload import EntryLabel


class ArchFilter:
    """A predicate that is true for the label of an image that `--arch` cannot select.

    A label can lack the suffix or the features that the image has, so only the processors are compared.
    """

    def __init__(self, globs: Iterable[str]) -> None:
        self._wanted = [_processor(glob) for glob in globs]

    def __call__(self, label: EntryLabel) -> bool:
        labelled, wanted = _processor(label.arch or ""), self._wanted
        return bool(wanted) and not any(labelled.startswith(start) or start.startswith(labelled) for start in wanted)


def _processor(target: str) -> str:
    """Return the literal start of a processor's name: `sm_90` for `sm_90a`, `gfx9` for `gfx9*`, nothing for `*90`."""
    found = re.match(r"sm_\d*|gfx[0-9a-f]*", target.lower())
    return found[0] if found else ""
