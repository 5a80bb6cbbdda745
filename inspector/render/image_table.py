"""The table of images that the terminal and Markdown share. Like images make one row."""

from collections.abc import Iterable, Sequence
from enum import Flag, auto
from typing import NamedTuple

from ...parsers.model import Level
from ..model import kernels
from ..model.debug_size import debug_size_of
from ..model.image import DeviceImage, Role, scope_bytes_in, variables_in
from ..model.report import FileReport
from ..model.source_names import short_names
from ..wording import byte_size, counted, natural_order, percent
from . import report_text

_ROLE_LABELS = {Role.EMPTY: "(no functions)", Role.PRELINK: "(link inputs)", Role.EMBEDDED: "(embedded IR)"}
_ROLES = list(Role)
_NUMERIC = ("Kernels", "Located", "Of scope", "Debug data", "Stored")
_WORTH_A_COLUMN = 0.75  # what is stored, as a share of what is unpacked
NOTHING = "-"


class _TableEntry(NamedTuple):
    image: DeviceImage
    label: str
    target: str
    levels: object  # images with different levels never share a row
    origin: tuple[str, str, str]  # the format, and what the host has and was asked


class _Apart(Flag):
    """What keeps images in different rows, besides their levels."""

    NOTHING = 0
    LABEL = auto()
    TARGET = auto()
    ORIGIN = auto()


_BY_TARGET = (_Apart.TARGET | _Apart.ORIGIN, _Apart.TARGET, _Apart.NOTHING)
_FINE_TO_COARSE = (~_Apart.NOTHING, _Apart.LABEL | _Apart.ORIGIN, _Apart.LABEL, *_BY_TARGET)
_FINE_TO_COARSE_IN_A_CACHE = (~_Apart.NOTHING, _Apart.LABEL | _Apart.TARGET, *_BY_TARGET)


class ImageTable(NamedTuple):
    headers: list[str]
    rows: list[list[str]]
    numeric: int  # how many of the last columns hold numbers
    left_out: int


def image_table(files: Sequence[FileReport], most: int) -> ImageTable:
    """Merges like rows, ever more boldly, until they number `most` or fewer."""
    by_file = len(files) > 1
    images = [(file, image) for file in files for image in file.images]
    by_member = len({image.members for _, image in images}) > 1
    short = {} if by_file else short_names([image for _, image in images])
    entries = [_entry(image, _label(file, image, short, by_file, by_member)) for file, image in images]
    is_cache = report_text.is_cache(files)
    noun = "kernel" if is_cache else "file" if by_file else "member" if by_member else "source"
    for apart in _FINE_TO_COARSE_IN_A_CACHE if is_cache else _FINE_TO_COARSE:
        if len(groups := _grouped(entries, apart)) <= most:
            break
    labels = dict.fromkeys(entry.label for entry in entries)
    places = {label: place for place, label in enumerate(sorted(labels) if is_cache else labels)}

    def order(group: list[_TableEntry]) -> tuple[object, ...]:
        first = group[0]
        return (
            _ROLES.index(first.image.role),
            places[first.label] if _Apart.LABEL in apart else 0,
            natural_order(first.target) if _Apart.TARGET in apart else (),
            first.image.format if _Apart.ORIGIN in apart else "",
        )

    rows = [_row(group, noun) for group in sorted(groups, key=order)[:most]]
    cost = debug_size_of(image for _, image in images)
    return _without_idle_columns(rows, noun, len(groups) - len(rows), cost.stored < _WORTH_A_COLUMN * cost.unpacked)


def _grouped(entries: Sequence[_TableEntry], apart: _Apart) -> list[list[_TableEntry]]:
    by_label, by_target, by_origin = (aspect in apart for aspect in _Apart)
    groups: dict[object, list[_TableEntry]] = {}
    for entry in entries:
        image, label, target, levels, origin = entry
        is_code = image.role is Role.CODE
        key = (by_label and label, by_target and target, by_origin and origin, levels) if is_code else label
        groups.setdefault(key, []).append(entry)
    return list(groups.values())


def _label(file: FileReport, image: DeviceImage, short: dict[str, str], by_file: bool, by_member: bool) -> str:
    if image.role is not Role.CODE:
        return f"({image.vendor.name})" if image.vendor else _ROLE_LABELS[image.role]
    if kernel := kernels.name_for(image):
        return kernel
    if by_file:
        return "!".join((file.path, *image.members))
    sources = image.content.sources
    if image.members and (by_member or not sources):
        return "!".join(image.members[-2:])  # an object goes with its library
    if len(sources) > 1:
        return f"{short[sources[0]]} +{len(sources) - 1}"
    return short[sources[0]] if sources else NOTHING


def _entry(image: DeviceImage, label: str) -> _TableEntry:
    content = image.content
    levels = frozenset([group.level for group in image.judged_groups]) if content.groups else content.level
    return _TableEntry(
        image, label, _target(image), levels or content.level, (content.format, _host(image), _asked(image))
    )


def _asked(image: DeviceImage) -> str:
    return NOTHING if not image.asked else image.asked.level if image.asked.tool else f"{image.asked.level} (host)"


def _target(image: DeviceImage) -> str:
    return image.content.target_id or image.arch or NOTHING


def _host(image: DeviceImage) -> str:
    return _one_or_mixed(unit.level for unit in image.host_units if unit.level) if image.host_units else NOTHING


def _one_or_mixed(values: Iterable[str]) -> str:
    distinct = set(values) or {NOTHING}
    return distinct.pop() if len(distinct) == 1 else "mixed"


def _row(group: Sequence[_TableEntry], noun: str) -> dict[str, str]:
    images = [entry.image for entry in group]
    hosts, requests = ({entry.origin[index] for entry in group} for index in (1, 2))
    formats = sorted({entry.origin[0] for entry in group})
    is_code = images[0].role is Role.CODE
    count = len(kernels.distinct((image, image.kernel_groups) for image in images))
    is_unknown = all(image.level is Level.UNKNOWN for image in images)
    unpacked, stored = ("?" if is_unknown else byte_size(size) if size else "0" for size in debug_size_of(images))
    return {
        "Source": _several((entry.label for entry in group), noun),
        "Target": _several((entry.target for entry in group), "target"),
        "Image": (formats[0] if len(formats) == 1 else "mixed") + (f" x{len(images):,}" if len(images) > 1 else ""),
        "Host": _one_or_mixed(hosts) if is_code else NOTHING,
        "Asked": _one_or_mixed(requests) if is_code else NOTHING,
        "Reached": _reached(images),
        "Kernels": "?" if is_unknown else f"{count:,}",
        "Located": _located(images),
        "Of scope": _of_scope(images),
        "Debug data": unpacked,
        "Stored": stored,
    }


def _several(values: Iterable[str], noun: str) -> str:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else counted(len(distinct), noun)


def _reached(images: Sequence[DeviceImage]) -> str:
    if images[0].role is Role.EMPTY:
        return NOTHING
    if images[0].role is not Role.CODE:
        known = sorted({image.level for image in images if image.level is not Level.UNKNOWN})
        return ", ".join([*known, *{image.level for image in images if image.level is Level.UNKNOWN}])
    levels = {group.level for group in images[0].judged_groups}  # the others of its row have the same
    if len(levels) > 1:
        found = kernels.by_level((image, image.judged_groups) for image in images)
        return ", ".join(f"{len(names):,} {level}" for level, names in found.items())
    if images[0].level is Level.UNKNOWN:
        return Level.UNKNOWN
    return levels.pop() if levels else f"{images[0].level} (runtime)"


def _located(images: Sequence[DeviceImage]) -> str:
    found = variables_in(images)
    if not found or not (total := found.parameters + found.locals):
        return NOTHING
    return percent((found.located_parameters + found.located_locals) / total)


def _of_scope(images: Sequence[DeviceImage]) -> str:
    found = scope_bytes_in(images)
    return percent(found.located / found.total) if found and found.total else NOTHING


def _without_idle_columns(rows: list[dict[str, str]], noun: str, left_out: int, is_compressed: bool) -> ImageTable:
    headers = list(rows[0]) if rows else []
    idle = {name for name in ("Asked", "Located", "Of scope") if all(row[name] == NOTHING for row in rows)}
    if all(row["Host"] in (NOTHING, Level.NONE, "mixed") or row["Asked"] == f"{row['Host']} (host)" for row in rows):
        idle.add("Host")
    if not is_compressed:
        idle.add("Stored")
    headers = [name for name in headers if name not in idle]
    cells = [[row[name] for name in headers] for row in rows]
    return ImageTable([noun.capitalize(), *headers[1:]], cells, sum(name in _NUMERIC for name in headers), left_out)
