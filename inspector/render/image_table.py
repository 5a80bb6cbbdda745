"""Builds the table of images that the terminal, Markdown and HTML share. Equal rows are folded into one."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from ...parsers.model import Format, Level
from ..model import kernels
from ..model.debug_size import debug_size_of
from ..model.image import DeviceImage, Role, scope_bytes_in, variables_in
from ..model.report import FileReport
from ..wording import byte_size, counted, natural_order, percent
from .row_labels import NOTHING, labelled_images

_ROLES = list(Role)
_NUMERIC = ("Kernels", "Located", "Readable", "Debug data", "Stored")
_WORTH_A_COLUMN = 0.75  # The stored size gets a column if it is below this share of the unpacked size.
_FEW_SOURCES, _FEW_FILES, _MOST_ROWS = 8, 24, 40
_LONG_CELL = 30
_LARGE = 1_000_000  # This much debug data is worth a total even for one row.
_DEEP_LEGEND = "Located: the variables that have a location. Readable: the part of their scope that it covers."


class ImageTable(NamedTuple):
    """The cells of a table, and the sentences that belong below it."""

    headers: list[str]
    rows: list[list[str]]
    numeric: int
    """The number of columns, at the right, that hold numbers."""
    notes: list[str]
    needs_total: bool
    """The total size of the debug data would tell more than the rows do."""


class _Row(NamedTuple):
    """Images whose kernels have the same levels."""

    labels: list[str]
    images: list[DeviceImage]


def image_table(files: Sequence[FileReport], folder: str | None, verbose: bool) -> ImageTable:
    """Return the table for `files`. With `verbose` every image has a row of its own."""
    noun, labelled, notes = labelled_images(files, folder, lists_all=verbose)
    rows = [_Row([label], [image]) for label, image in labelled]
    if noun == "kernel":
        rows.sort(key=lambda row: row.labels)
    if not verbose:
        rows = _folded(rows, _FEW_SOURCES if noun == "source" else _FEW_FILES)
        if len(rows) > _MOST_ROWS:
            notes.append(f"Not listed: {counted(len(rows) - _MOST_ROWS, 'more row')} (--verbose shows every image).")
            rows = rows[:_MOST_ROWS]
        if _share_a_kernel(rows):
            notes.append("Some kernels are in several rows, and totals count them once.")
    all_labels = len({label for label, image in labelled if image.role is Role.CODE})
    cells = [
        ({"Image": row.images[0].id} if verbose else {})
        | {noun.capitalize(): _label(row, noun, all_labels)}
        | _cells(row)
        for row in rows
    ]
    size = debug_size_of(image for _, image in labelled)
    idle = _idle_columns(cells, is_compressed=not size.is_rough and size.stored < _WORTH_A_COLUMN * size.unpacked)
    if len(archs := {row["Arch"] for row in cells}) == 1 and len(arch := archs.pop()) > _LONG_CELL and not verbose:
        idle.add("Arch")
        notes.insert(0, f"Built for {arch}.")
    headers = [name for name in (cells[0] if cells else ()) if name not in idle]
    has_several_parts = len(files) > 1 or sum(row.images[0].role is Role.CODE for row in rows) > 1
    return ImageTable(
        headers=headers,
        rows=[[row[name] for name in headers] for row in cells],
        numeric=sum(name in _NUMERIC for name in headers),
        notes=notes + ([_DEEP_LEGEND] if "Readable" in headers else []),
        needs_total=verbose or has_several_parts or size.unpacked >= _LARGE,
    )


def _share_a_kernel(rows: Sequence[_Row]) -> bool:
    """Return whether rows for different files or sources have a kernel of the same name."""
    labels: dict[str, str] = {}
    return len({row.labels[0] for row in rows}) > 1 and any(
        labels.setdefault(name, row.labels[0]) != row.labels[0]
        for row in rows
        for image in row.images
        if image.role is Role.CODE and image.format is not Format.SPIRV
        for name in image.kernels
    )


def _folded(rows: list[_Row], few: int) -> list[_Row]:
    """Give each label one row for each level. If that is more than `few`, fold the commonest kinds of row.

    Rows of different levels are never folded together, and the rare ones keep their names the longest.
    """
    rows = list(map(_merged, _grouped(rows, lambda row: (row.labels[0], _levels(row)))))
    kinds: tuple[Callable[[_Row], Hashable], ...] = (lambda row: (_levels(row), _arch(row.images)), _levels)
    for kind, most in zip(kinds, (few, _FEW_FILES), strict=True):
        groups, count = _grouped(rows, kind), len(rows)
        folded: dict[int, _Row | None] = {}  # This maps the ids of rows to what takes their place.
        for alike in sorted(groups, key=len, reverse=True):
            if count > most and len(alike) > 1 and alike[0].images[0].role is Role.CODE:
                folded |= dict.fromkeys(map(id, alike)) | {id(alike[0]): _merged(alike)}
                count -= len(alike) - 1
        rows = [kept for row in rows if (kept := folded.get(id(row), row))]
    return sorted(rows, key=lambda row: (_ROLES.index(row.images[0].role), len(row.labels) > 1))


def _grouped(rows: Iterable[_Row], key: Callable[[_Row], Hashable]) -> list[list[_Row]]:
    groups: dict[Hashable, list[_Row]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return list(groups.values())


def _merged(rows: Sequence[_Row]) -> _Row:
    labels = dict.fromkeys(label for row in rows for label in row.labels)
    return _Row(list(labels), [image for row in rows for image in row.images])


def _levels(row: _Row) -> Hashable:
    """Return what the images of a row have in common. Those that are not the user's code share one for each role."""
    image = row.images[0]
    if image.role is not Role.CODE:
        return image.role
    return frozenset([group.level for group in image.judged_groups]) or image.level


def _label(row: _Row, noun: str, all_labels: int) -> str:
    if len(row.labels) == 1:
        return row.labels[0]
    if len(row.labels) == all_labels:
        return f"all {counted(all_labels, noun)}"
    example = min(row.labels, key=len)
    return (
        f"{example} and {len(row.labels) - 1:,} more" if len(example) <= _LONG_CELL else counted(len(row.labels), noun)
    )


def _cells(row: _Row) -> dict[str, str]:
    images = row.images
    code = [image for image in images if image.role is Role.CODE]
    count = len(kernels.distinct((image, image.kernel_groups) for image in images))
    is_unknown = all(image.level is Level.UNKNOWN for image in images)
    debug = debug_size_of(images)
    unpacked, stored = ("?" if is_unknown else byte_size(n) if n else "0" for n in (debug.unpacked, debug.stored))
    return {
        "Arch": _arch(images),
        "Host": _in_order(unit.level for image in code for unit in image.host_units if unit.level),
        "Asked": _asked(code),
        "Reached": _reached(images),
        "Kernels": "?" if is_unknown else f"{count:,}",
        "Located": _located(images),
        "Readable": _readable(images),
        "Debug data": unpacked,
        "Stored": "?" if debug.is_rough else stored,
    }


def _arch(images: Sequence[DeviceImage]) -> str:
    """Return every target with its formats, as in `sm_80, sm_90 (cubin), sm_100 (cubin, ptx)`."""
    formats: dict[str, set[str]] = {}
    for image in images:
        formats.setdefault(image.content.target_id or image.arch or "", set()).add(image.format)
    portable = sorted(formats.pop("", ()))
    targets: dict[str, list[str]] = {}
    for target in sorted(formats, key=natural_order):
        targets.setdefault(", ".join(sorted(formats[target])), []).append(target)
    return ", ".join([*(f"{', '.join(alike)} ({kinds})" for kinds, alike in targets.items()), *portable])


def _in_order(levels: Iterable[Level]) -> str:
    distinct = set(levels)
    return ", ".join(level for level in Level if level in distinct) or NOTHING


def _asked(images: Sequence[DeviceImage]) -> str:
    """Return the levels that were asked for. Where only the host's debug info shows that, the cell says so."""
    requests = [image.asked for image in images if image.asked]
    is_inferred = bool(requests) and not any(request.tool for request in requests)
    return _in_order(request.level for request in requests) + (" (host)" if is_inferred else "")


def _reached(images: Sequence[DeviceImage]) -> str:
    first = images[0]
    if first.role is Role.EMPTY:
        return NOTHING
    if first.role is not Role.CODE or first.level is Level.UNKNOWN:
        return _in_order(image.level for image in images)
    levels = {group.level for group in first.judged_groups}  # The other images of the row have the same.
    if len(levels) > 1:
        found = kernels.by_level((image, image.judged_groups) for image in images)
        return ", ".join(f"{len(names):,} {level}" for level, names in found.items())
    return levels.pop() if levels else f"{first.level} (runtime)"


def _located(images: Sequence[DeviceImage]) -> str:
    found = variables_in(images)
    if not found or not (total := found.parameters + found.locals):
        return NOTHING
    return percent((found.located_parameters + found.located_locals) / total)


def _readable(images: Sequence[DeviceImage]) -> str:
    found = scope_bytes_in(images)
    return percent(found.located / found.total) if found and found.total else NOTHING


def _idle_columns(rows: Sequence[dict[str, str]], is_compressed: bool) -> set[str]:
    """Return the columns that would tell the reader nothing."""
    idle = {name for name in ("Asked", "Located", "Readable") if all(row[name] == NOTHING for row in rows)}
    if all(row["Host"] in (NOTHING, Level.NONE) or row["Asked"] == f"{row['Host']} (host)" for row in rows):
        idle.add("Host")
    if all(row["Debug data"] in ("0", "?") for row in rows):
        idle.add("Debug data")
    return idle if is_compressed else idle | {"Stored"}
