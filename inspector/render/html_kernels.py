"""What the web page says of kernels: the grid of units by targets, and the list that can be filtered."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ...parsers.model import FunctionGroup, Level
from ...parsers.paths import base_name, shortest_unique_names
from ..model import kernels
from ..model.image import DeviceImage, Role
from ..model.report import FileReport
from ..model.selection import possible_sources
from ..symbols.names import demangled
from ..wording import counted, natural_order
from .text import clipped, printable

_MOST_UNITS, _MOST_TARGETS = 200, 40
# In characters. The names of a library of templates would make a page of tens of megabytes.
_LONGEST_NAME, _ALL_NAMES = 400, 1_500_000
_UNNAMED = "(source not named)"
_LEVELS = list(Level)


class GridEntry(NamedTuple):
    unit: str
    target: str
    image: DeviceImage
    group: FunctionGroup | None  # None for an image whose level is unknown


class Badge(NamedTuple):
    level: Level
    kernels: int
    formats: str  # where those of a cell differ in level


class Grid(NamedTuple):
    targets: list[tuple[str, str]]  # each with its formats
    rows: list[tuple[str, list[list[Badge]]]]
    left_out: str


def shown_name(name: str) -> str:
    return clipped(printable(demangled(name)), _LONGEST_NAME)


def grid_entries(files: Sequence[FileReport], is_every_function: bool) -> list[GridEntry]:
    shipped = [(file, image) for file in files for image in file.images if image.role in (Role.CODE, Role.VENDOR)]
    short = shortest_unique_names(source for _, image in shipped for source in image.content.sources)

    def unit(file: FileReport, image: DeviceImage, group: FunctionGroup | None) -> str:
        if image.vendor:
            return f"({image.vendor.name})"
        sources = possible_sources(image, group) if group else image.content.sources
        source = short.get(sources[0], base_name(sources[0])) if len(sources) == 1 else ""
        place = "!".join((file.path, *image.members) if len(files) > 1 else image.members)
        return kernels.name_for(image) or ": ".join(filter(None, (place, source))) or _UNNAMED

    placed = []
    for file, image in shipped:
        groups = image.content.groups if is_every_function else image.judged_groups
        for group in [None] if image.level is Level.UNKNOWN else groups:
            placed.append(GridEntry(unit(file, image, group), image.content.target_id or image.target, image, group))
    return placed


def grid(placed: Sequence[GridEntry]) -> Grid:
    cells: dict[str, dict[str, list[GridEntry]]] = {}
    formats: dict[str, set[str]] = {}
    lowest: dict[str, int] = {}
    for item in placed:
        cells.setdefault(item.unit, {}).setdefault(item.target, []).append(item)
        formats.setdefault(item.target, set()).update([item.image.format] if item.image.arch else [])
        rank = _LEVELS.index(item.group.level) if item.group else -1
        lowest[item.unit] = min(rank, lowest.get(item.unit, rank))
    targets = sorted(formats, key=natural_order)
    # What is rare comes first, as it is what a reader is looking for.
    commonness = Counter(lowest.values())
    units = sorted(cells, key=lambda unit: (commonness[lowest[unit]], lowest[unit], unit))
    rows = [
        (unit, [_badges(cells[unit].get(target, [])) for target in targets[:_MOST_TARGETS]])
        for unit in units[:_MOST_UNITS]
    ]
    more = ((len(units) - _MOST_UNITS, "more unit"), (len(targets) - _MOST_TARGETS, "more target"))
    left_out = " and ".join(counted(count, noun) for count, noun in more if count > 0)
    return Grid([(target, ", ".join(sorted(formats[target]))) for target in targets[:_MOST_TARGETS]], rows, left_out)


def _badges(cell: Sequence[GridEntry]) -> list[Badge]:
    found = kernels.by_level((item.image, (item.group,)) for item in cell if item.group)
    counts = {level: len(names) for level, names in found.items()}
    if unknown := sum(item.group is None for item in cell):
        counts[Level.UNKNOWN] = unknown
    every_format = {item.image.format for item in cell}
    badges = []
    for level, count in counts.items():
        formats = {item.image.format for item in cell if (item.group or item.image).level is level}
        badges.append(Badge(level, count, "" if formats == every_format else ", ".join(sorted(formats))))
    return badges


def kernel_list(placed: Sequence[GridEntry]) -> dict[str, object]:
    """One row for each kernel of each unit. Units, and patterns of level by target, are stored once."""
    found: dict[tuple[str, str], list[tuple[Level, str]]] = {}
    for unit, _, image, group in placed:
        if group:
            reached = group.level, f"{image.content.target_id or image.arch or ''} {image.format}".strip()
            for name in group.names:
                found.setdefault((unit, name), []).append(reached)
    levels = {key: frozenset(level for level, _ in reached) for key, reached in found.items()}
    commonness = Counter(levels.values())
    units: dict[str, int] = {}
    patterns: dict[tuple[tuple[Level, str], ...], int] = {}
    rows, room = [], _ALL_NAMES
    for unit, name in sorted(found, key=lambda key: commonness[levels[key]]):
        shown = shown_name(name)
        raw = "" if shown == name else clipped(printable(name), _LONGEST_NAME)
        if (room := room - len(shown) - len(raw)) < 0:
            break
        pattern = _pattern(found[unit, name])
        rows.append((shown, raw, units.setdefault(unit, len(units)), patterns.setdefault(pattern, len(patterns))))
    left_out = len(found) - len(rows)
    return {"units": list(map(printable, units)), "patterns": list(patterns), "rows": rows, "left_out": left_out}


def _pattern(reached: Sequence[tuple[Level, str]]) -> tuple[tuple[Level, str], ...]:
    targets: dict[Level, dict[str, None]] = {}
    for level, target in reached:
        targets.setdefault(level, {})[target] = None
    return tuple((level, printable(", ".join(targets[level]))) for level in sorted(targets))
