"""The level summary of a view: an `Image`, which holds no bytes."""

from collections.abc import Iterable

from ..model import FunctionGroup, Image, Level, Stale, Unreachable, highest
from .runtime_symbols import is_runtime
from .view import DebugView


def summarize(view: DebugView) -> Image:
    names: dict[tuple[bool, bool, Level, str | None, Stale | None, Unreachable | None], list[str]] = {}
    for name, kernel, level, source, stale, unreachable in view.functions():
        names.setdefault((kernel, is_runtime(name, kernel, level), level, source, stale, unreachable), []).append(name)
    groups = tuple(FunctionGroup(*key[:4], tuple(members), *key[4:]) for key, members in names.items())
    facts = view.facts()
    return facts._replace(
        level=Level.UNKNOWN if facts.problem else highest(group.level for group in groups),
        groups=groups,
        sources=tuple(sorted({group.source for group in groups if group.source and not group.runtime})),
    )


def distinct(values: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, values)))
