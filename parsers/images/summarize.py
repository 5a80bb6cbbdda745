"""Turns what a reader found out about each function into the shared `Image`."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..model import Detail, Format, FunctionGroup, Image, Level, LineUse, highest
from ..paths import has_suffix
from .runtime_symbols import is_runtime

LinesByFunction = Mapping[str, Iterable[tuple[str, int]]]


class Function(NamedTuple):
    name: str
    kernel: bool
    level: Level
    source: str | None = None


def summarize(image_format: Format, functions: Iterable[tuple[str, bool, Level, str | None]]) -> Image:
    names: dict[tuple[bool, bool, Level, str | None], list[str]] = {}
    for name, kernel, level, source in functions:
        names.setdefault((kernel, is_runtime(name, kernel, level), level, source), []).append(name)
    groups = tuple(FunctionGroup(*key, tuple(members)) for key, members in names.items())
    sources = tuple(sorted({group.source for group in groups if group.source and not group.runtime}))
    return Image(image_format, highest(group.level for group in groups), groups, sources=sources)


def with_lines(image: Image, lines: LinesByFunction, detail: Detail) -> Image:
    """Adds what `detail` asks for, from the (file, line) pairs of each function."""
    if not detail.line_files and detail.lines_of is None:
        return image
    files = sorted({file for pairs in lines.values() for file, _ in pairs})
    wanted = {file for file in files if detail.lines_of is not None and has_suffix(file, detail.lines_of)}
    uses = {LineUse(file, line, name) for name, pairs in lines.items() for file, line in pairs if file in wanted}
    return image._replace(line_files=tuple(files), lines=tuple(sorted(uses)))


def distinct(values: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, values)))
