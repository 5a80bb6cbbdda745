"""Reduces a view to an `Image`, a summary of levels that no longer holds the image's bytes."""

import sys
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter

from ..model import FunctionGroup, Image, Level, StaleDebugData, UnreachableReason, highest
from .included_sources import with_included_sources
from .runtime_symbols import split_runtime_functions
from .view import DebugView

_ALL_BUT_NAME = itemgetter(slice(1, None))


def summarize(view: DebugView) -> Image:
    """Return the image's facts, with its functions grouped by kind, level and source."""
    names: dict[tuple[bool, bool, Level, str | None, StaleDebugData | None, UnreachableReason | None], list[str]] = {}
    # Adjacent functions mostly differ only in name. Handling each such run at once halves the time on a large library.
    for (kernel, level, source, stale, unreachable), alike in groupby(view.functions(), _ALL_BUT_NAME):
        for runtime, members in split_runtime_functions(list(map(itemgetter(0), alike)), kernel, level):
            names.setdefault((kernel, runtime, level, source, stale, unreachable), []).extend(members)
    # A library has each kernel once for every GPU. Interning its name lets pickle send that name only once.
    groups = tuple(
        FunctionGroup(
            kernel=kernel,
            runtime=runtime,
            level=level,
            source=source,
            names=tuple(map(sys.intern, alike)),
            stale=stale,
            unreachable=unreachable,
        )
        for (kernel, runtime, level, source, stale, unreachable), alike in names.items()
    )
    facts = view.facts()
    image = facts._replace(
        level=Level.UNKNOWN if facts.problem else highest(group.level for group in groups),
        groups=groups,
        sources=tuple(sorted({group.source for group in groups if group.source and not group.runtime})),
    )
    if not image.debug_bytes:
        return image
    return with_included_sources(_with_unused_data(image, view) if image.level < Level.FULL else image, view)


def _with_unused_data(image: Image, view: DebugView) -> Image:
    """Record the variables and types that the image describes although none of its functions is at `full`."""
    if not (units := view.units_with_data()):
        return image
    sources = distinct(unit.source for unit in units)
    return image._replace(
        unused_level=Level.FULL, unused_sources=sources, sources=image.sources if image.groups else sources
    )


def distinct(values: Iterable[str | None]) -> tuple[str, ...]:
    """Return the non-empty values, each once, in their order."""
    return tuple(dict.fromkeys(filter(None, values)))
