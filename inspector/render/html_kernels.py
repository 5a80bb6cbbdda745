"""Builds two parts of the web page: the grid of sources by target, and the list of kernels that can be filtered."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ...parsers.model import FunctionGroup, Level
from ...parsers.paths import base_name, shortest_unique_names
from ..model import kernels
from ..model.image import DeviceImage, Role
from ..model.report import FileReport
from ..model.selection import possible_sources
from ..symbols.display import display_name
from ..wording import counted, natural_order
from .text import clipped, printable

_FEW_UNITS, _MOST_UNITS, _MOST_TARGETS = 8, 200, 40
# These count characters. The names of a library of templates would make a page of tens of megabytes.
_LONGEST_NAME, _ALL_NAMES = 400, 1_500_000
_UNNAMED = "(source not named)"
_LEVELS = list(Level)


class GridEntry(NamedTuple):
    """A group of functions, with the row and the column of the grid that it belongs in."""

    unit: str
    target: str
    image: DeviceImage
    group: FunctionGroup | None
    """The functions, or None for an image whose level is unknown."""


class Badge(NamedTuple):
    """The number of kernels at one level in a cell of the grid."""

    level: Level
    kernels: int
    formats: str
    """The formats that have this level. It is empty if all formats of the cell have it."""


class Grid(NamedTuple):
    """The levels of the kernels, with a row for each source and a column for each target."""

    targets: list[tuple[str, str]]
    """The heading of each column, which is a target and its formats."""
    rows: list[tuple[str, list[list[Badge]]]]
    left_out: str
    """The rows and columns that did not fit, in words."""

    @property
    def shows_a_difference(self) -> bool:
        """Whether the grid has many sources at more than one level, and so tells more than the table does."""
        return (
            len(self.rows) > _FEW_UNITS
            and len({badge.level for _, cells in self.rows for cell in cells for badge in cell}) > 1
        )


def grid_entries(files: Sequence[FileReport], is_every_function: bool) -> list[GridEntry]:
    """Return an entry for each group of kernels that ships, or with `is_every_function`, for each group."""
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
    """Return the grid of the entries, with the sources at the rarest levels first."""
    cells: dict[str, dict[str, list[GridEntry]]] = {}
    formats: dict[str, set[str]] = {}
    lowest: dict[str, int] = {}
    for item in placed:
        cells.setdefault(item.unit, {}).setdefault(item.target, []).append(item)
        formats.setdefault(item.target, set()).update([item.image.format] if item.image.arch else [])
        rank = _LEVELS.index(item.group.level) if item.group else -1
        lowest[item.unit] = min(rank, lowest.get(item.unit, rank))
    targets = sorted(formats, key=natural_order)
    commonness = Counter(lowest.values())
    units = sorted(cells, key=lambda unit: (commonness[lowest[unit]], lowest[unit], unit))
    rows = [
        (unit, [_badges(cells[unit].get(target, [])) for target in targets[:_MOST_TARGETS]])
        for unit in units[:_MOST_UNITS]
    ]
    more = ((len(units) - _MOST_UNITS, "more source"), (len(targets) - _MOST_TARGETS, "more target"))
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
    """Return the script's data, with a row for each kernel of each source. Rows share their sources and levels."""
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
        shown = clipped(printable(display_name(name)), _LONGEST_NAME)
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
