"""The table of images that the terminal and Markdown share. Like images make one row."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...parsers.model import Level
from ...parsers.paths import told_apart
from ..model.image import DeviceImage, Role, count_by_level, variables_in
from ..model.report import FileReport
from ..wording import byte_size, counted, natural_order

_ROLE_LABELS = {Role.EMPTY: "(no functions)", Role.PRELINK: "(link inputs)", Role.EMBEDDED: "(embedded IR)"}
_ROLES = list(Role)
NOTHING = "-"


class _Entry(NamedTuple):
    image: DeviceImage
    label: str
    target: str
    levels: object  # images with different levels never share a row
    origin: tuple[str, str, str]  # the format, and what the host has and was asked


class _Apart(NamedTuple):
    """What else keeps images in different rows."""

    label: bool
    target: bool
    origin: bool


_FINE_TO_COARSE = [
    _Apart(*map(bool, bits)) for bits in ((1, 1, 1), (1, 0, 1), (1, 0, 0), (0, 1, 1), (0, 1, 0), (0, 0, 0))
]


class Table(NamedTuple):
    headers: list[str]
    rows: list[list[str]]
    numeric: int  # how many of the last columns hold numbers
    left_out: int


def image_table(files: Sequence[FileReport], most: int) -> Table:
    """Merges like rows, ever more boldly, until they number `most` or fewer."""
    by_file = len(files) > 1
    images = [(file, image) for file in files for image in file.images]
    by_member = len({image.members for _, image in images}) > 1 and not all(i.content.sources for _, i in images)
    short = told_apart(source for _, image in images for source in image.content.sources)
    entries = [_entry(image, _label(file, image, short, by_file, by_member)) for file, image in images]
    noun = "file" if by_file or by_member else "source"
    for apart in _FINE_TO_COARSE:
        if len(groups := _grouped(entries, apart)) <= most:
            break
    first_seen = {label: index for index, label in enumerate(dict.fromkeys(entry.label for entry in entries))}

    def order(group: list[_Entry]) -> tuple[object, ...]:
        image, label = group[0].image, group[0].label
        place = first_seen[label] if apart.label else 0
        return (
            _ROLES.index(image.role),
            place,
            natural_order(_target(image) * apart.target),
            image.format * apart.origin,
        )

    rows = [_row(group, noun) for group in sorted(groups, key=order)[:most]]
    return _without_idle_columns(rows, noun, len(groups) - len(rows))


def _grouped(entries: Sequence[_Entry], apart: _Apart) -> list[list[_Entry]]:
    groups: dict[object, list[_Entry]] = {}
    for entry in entries:
        image, label, target, levels, origin = entry
        is_code = image.role is Role.CODE
        key = (apart.label and label, apart.target and target, apart.origin and origin, levels) if is_code else label
        groups.setdefault(key, []).append(entry)
    return list(groups.values())


def _label(file: FileReport, image: DeviceImage, short: dict[str, str], by_file: bool, by_member: bool) -> str:
    if image.role is not Role.CODE:
        return f"({image.vendor.name})" if image.vendor else _ROLE_LABELS[image.role]
    if by_file:
        return file.path
    sources = image.content.sources
    if image.members and (by_member or not sources):
        return image.members[-1]
    if len(sources) > 1:
        return f"{short[sources[0]]} +{len(sources) - 1}"
    return short[sources[0]] if sources else NOTHING


def _entry(image: DeviceImage, label: str) -> _Entry:
    content = image.content
    levels = frozenset([group.level for group in image.leading_groups]) if content.groups else content.level
    return _Entry(image, label, _target(image), levels or content.level, (content.format, _host(image), _asked(image)))


def _asked(image: DeviceImage) -> str:
    return NOTHING if not image.asked else image.asked.level if image.asked.tool else f"{image.asked.level} (host)"


def _target(image: DeviceImage) -> str:
    return image.content.target_id or image.arch or NOTHING


def _host(image: DeviceImage) -> str:
    return _one_or_mixed(unit.level for unit in image.host_units if unit.level) if image.host_units else NOTHING


def _one_or_mixed(values: Iterable[str]) -> str:
    distinct = set(values) or {NOTHING}
    return distinct.pop() if len(distinct) == 1 else "mixed"


def _row(group: Sequence[_Entry], noun: str) -> dict[str, str]:
    images = [entry.image for entry in group]
    hosts, requests = ({entry.origin[index] for entry in group} for index in (1, 2))
    formats = sorted({entry.origin[0] for entry in group})
    is_code = images[0].role is Role.CODE
    kernels = sum(len(group.names) for image in images for group in image.kernel_groups)
    is_unknown = all(image.level is Level.UNKNOWN for image in images)
    debug_bytes = sum(image.content.debug_bytes for image in images)
    return {
        "Source": _several((entry.label for entry in group), noun),
        "Target": _several((entry.target for entry in group), "target"),
        "Image": (formats[0] if len(formats) == 1 else "mixed") + (f" x{len(images):,}" if len(images) > 1 else ""),
        "Host": _one_or_mixed(hosts) if is_code else NOTHING,
        "Asked": _one_or_mixed(requests) if is_code else NOTHING,
        "Reached": _reached(images),
        "Kernels": "?" if is_unknown else f"{kernels:,}",
        "Located": _located(images),
        "Debug data": "?" if is_unknown else byte_size(debug_bytes) if debug_bytes else "0",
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
    counts = count_by_level(group for image in images for group in image.leading_groups)
    if len(counts) > 1:
        return ", ".join(f"{count:,} {level}" for level, count in counts.items())
    if images[0].level is Level.UNKNOWN:
        return Level.UNKNOWN
    return next(iter(counts)) if counts else f"{images[0].level} (runtime)"


def _located(images: Sequence[DeviceImage]) -> str:
    found = variables_in(images)
    if not found or not (total := found.parameters + found.locals):
        return NOTHING
    return f"{(found.located_parameters + found.located_locals) / total:.0%}"


def _without_idle_columns(rows: list[dict[str, str]], noun: str, left_out: int) -> Table:
    headers = list(rows[0]) if rows else []
    idle = {name for name in ("Asked", "Located") if all(row[name] == NOTHING for row in rows)}
    if all(row["Host"] in (NOTHING, Level.NONE, "mixed") or row["Asked"] == f"{row['Host']} (host)" for row in rows):
        idle.add("Host")
    headers = [name for name in headers if name not in idle]
    cells = [[row[name] for name in headers] for row in rows]
    return Table([noun.capitalize(), *headers[1:]], cells, 2 if "Located" in idle else 3, left_out)
