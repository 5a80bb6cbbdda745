"""The report as one self-contained web page."""

import base64
import hashlib
from collections import Counter
from collections.abc import Sequence
from importlib.resources import files as package_files
from typing import NamedTuple

import jinja2

from ...parsers.model import FunctionGroup, Level
from ...parsers.paths import base_name, told_apart
from ..model.image import DeviceImage, Role, count_by_level
from ..model.report import FileReport, Report
from ..model.selection import possible_sources
from ..symbols.names import demangled
from ..version import VERSION
from ..wording import byte_size, counted, natural_order
from . import outline
from .provenance import compilers_in, files_with_lines, recorded_in
from .terminal import View, clipped, printable

_MOST_GRID_ROWS, _MOST_TARGETS, _MOST_BARS, _MOST_LISTED = 200, 40, 24, 500
_LONGEST_NAME = 2000
_UNNAMED = "(source not named)"


class _Grid(NamedTuple):
    targets: list[str]
    rows: list[tuple[str, list[dict[Level, int]]]]
    left_out: str


class _Bar(NamedTuple):
    label: str
    code: int
    debug: int


def render(report: Report, view: View) -> str:
    template, style, script = (
        package_files(__package__).joinpath(f"page.{ending}").read_text("utf-8") for ending in ("html", "css", "js")
    )
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined, finalize=_as_text
    )
    environment.filters |= {"bytes": byte_size, "counted": counted, "demangled": _shown_name}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    bars = _bars(report.files)
    return environment.from_string(template).render(
        report=report,
        version=VERSION,
        headings=[outline.heading(files) for files in outline.sections(report)],
        grid=_grid(report.files),
        bars=bars,
        longest_bar=max((bar.code + bar.debug for bar in bars), default=0) or 1,
        findings=report.overview,
        names_kernels=outline.names_kernels,
        asked=outline.asked_note(report.files),
        notes=[*outline.remarks(report.files), *outline.footnotes(report)],
        compilers=compilers_in(report.files),
        recorded=recorded_in(report.files),
        line_files=files_with_lines(report.files),
        most=_MOST_LISTED,
        kernels=_kernel_data(report.files, view),
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _as_text(value: object) -> object:
    return printable(value) if isinstance(value, str) and not hasattr(value, "__html__") else value


def _shown_name(name: str) -> str:
    return clipped(printable(demangled(name)), _LONGEST_NAME)


def _column(image: DeviceImage) -> str:
    return f"{image.content.target_id or image.arch or ''} {image.format}".strip()


class _Units:
    """Names the rows of the grid and of the kernel list."""

    def __init__(self, files: Sequence[FileReport]) -> None:
        self._names_file = len(files) > 1
        self._short = told_apart(source for _, image in _shipped(files) for source in image.content.sources)

    def name(self, file: FileReport, image: DeviceImage, group: FunctionGroup | None) -> str:
        if image.vendor:
            return f"({image.vendor.name})"
        sources = possible_sources(image, group) if group else image.content.sources
        source = self._short.get(sources[0], base_name(sources[0])) if len(sources) == 1 else ""
        place = "!".join((file.path, *image.members) if self._names_file else image.members)
        return ": ".join(filter(None, (place, source))) or _UNNAMED


def _shipped(files: Sequence[FileReport]) -> list[tuple[FileReport, DeviceImage]]:
    return [(file, image) for file in files for image in file.images if image.role in (Role.CODE, Role.VENDOR)]


def _grid(files: Sequence[FileReport]) -> _Grid:
    cells: dict[str, dict[str, Counter[Level]]] = {}
    naming = _Units(files)
    for file, image in _shipped(files):
        for group in image.leading_groups:
            row = cells.setdefault(naming.name(file, image, group), {})
            row.setdefault(_column(image), Counter()).update(count_by_level([group]))
        if image.level is Level.UNKNOWN:
            row = cells.setdefault(naming.name(file, image, None), {})
            row.setdefault(_column(image), Counter())[Level.UNKNOWN] += 1
    targets = sorted({t for row in cells.values() for t in row}, key=lambda t: (natural_order(t.partition(" ")[0]), t))
    order = list(Level)
    # The units with least come first, as they are what a reader is looking for.
    units = sorted(cells, key=lambda unit: (min(order.index(level) for c in cells[unit].values() for level in c), unit))
    rows = [
        (
            unit,
            [
                dict(sorted(cells[unit].get(t, {}).items(), key=lambda c: order.index(c[0])))
                for t in targets[:_MOST_TARGETS]
            ],
        )
        for unit in units[:_MOST_GRID_ROWS]
    ]
    more = ((len(units) - _MOST_GRID_ROWS, "more unit"), (len(targets) - _MOST_TARGETS, "more target"))
    return _Grid(targets[:_MOST_TARGETS], rows, " and ".join(counted(*item) for item in more if item[0] > 0))


def _bars(files: Sequence[FileReport]) -> list[_Bar]:
    sizes: dict[str, list[int]] = {}
    for image in (image for file in files for image in file.images if image.level is not Level.UNKNOWN):
        totals = sizes.setdefault(_column(image), [0, 0])
        totals[0] += max(0, image.content.size - image.content.debug_bytes)
        totals[1] += image.content.debug_bytes
    bars = sorted((_Bar(label, *totals) for label, totals in sizes.items()), key=lambda bar: -bar.code - bar.debug)
    if rest := bars[_MOST_BARS:]:
        bars[_MOST_BARS:] = [_Bar(counted(len(rest), "other"), sum(b.code for b in rest), sum(b.debug for b in rest))]
    return bars


def _kernel_data(files: Sequence[FileReport], view: View) -> dict[str, object]:
    """One row for each kernel of each unit. Units, and patterns of level by target, are stored once."""
    found: dict[tuple[str, str], dict[Level, dict[str, None]]] = {}
    naming = _Units(files)
    for file, image in _shipped(files):
        column = printable(_column(image))
        for group in image.content.groups if view.functions else image.leading_groups:
            unit = naming.name(file, image, group)
            for name in group.names:
                found.setdefault((unit, name), {}).setdefault(group.level, {})[column] = None
    units: dict[str, int] = {}
    patterns: dict[tuple[tuple[Level, str], ...], int] = {}
    rows = []
    for (unit, name), levels in found.items():
        pattern = tuple((level, ", ".join(levels[level])) for level in sorted(levels))
        shown = _shown_name(name)
        raw = "" if shown == name else clipped(printable(name), _LONGEST_NAME)
        rows.append((shown, raw, units.setdefault(unit, len(units)), patterns.setdefault(pattern, len(patterns))))
    return {"units": list(map(printable, units)), "patterns": list(patterns), "rows": rows}
