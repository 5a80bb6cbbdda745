"""The result of `compare`, as text and as JSON."""

from ..commands.compare import Change, Comparison
from ..symbols.names import demangled
from ..wording import byte_size, counted
from .json_report import document
from .terminal import WIDTH, View, clipped, clipped_path, columns, printable, wrapped

_MOST_ROWS = 15
_KINDS = ("fell", "rose", "unknown", "removed", "added")


def as_json(comparison: Comparison) -> str:
    changes = {kind: [change._asdict() for change in getattr(comparison, kind)] for kind in _KINDS}
    body = {
        "exit_status": comparison.exit_status,
        "summary": _summary(comparison),
        "old": comparison.old._asdict(),
        "new": comparison.new._asdict(),
        "matched": comparison.matched,
        "unchanged": comparison.unchanged,
        **changes,
        "debug_bytes_change": comparison.new.debug_bytes - comparison.old.debug_bytes,
        "troubles": comparison.troubles,
    }
    return document(body, sum(map(len, changes.values())))


def as_text(comparison: Comparison, view: View) -> str:
    sides = {"old": comparison.old, "new": comparison.new}
    blocks = [[f"{name}  {clipped_path(printable(side.path), WIDTH - 5)}" for name, side in sides.items()]]
    rows = [row for kind in _KINDS for row in _rows(kind, getattr(comparison, kind), view)]
    if rows:
        header, *lines = columns(rows, ["Change", "Target", "Old", "New", "Kernel"])
        blocks.append([view.paint(header, "strong"), *lines])
    before, after = comparison.old.debug_bytes, comparison.new.debug_bytes
    change = (
        f"{byte_size(after)} ({'+' * (after > before)}{byte_size(after - before)})" if after != before else "the same"
    )
    notes = [f"Debug data: {byte_size(before)} before, now {change}"]
    notes += [
        f"The {name} side has {counted(side.unknown_images, 'image')} of unknown level, which cannot be compared"
        for name, side in sides.items()
        if side.unknown_images
    ]
    meaning = "fell" if comparison.fell else "strong"
    blocks += [notes, [view.paint(line, meaning) for line in wrapped(_summary(comparison), rest="")]]
    return "\n\n".join(map("\n".join, blocks)) + "\n"


def _rows(kind: str, changes: list[Change], view: View) -> list[list[str]]:
    shown = changes if view.functions else changes[:_MOST_ROWS]
    rows = []
    for change in shown:
        name = printable(demangled(change.name))
        cells = [clipped(printable(change.arch or "-"), 15), change.old or "-", change.new or "-"]
        rows.append([view.paint(kind, kind), *cells, name if view.functions else clipped(name, 40)])
    if rest := len(changes) - len(shown):
        rows.append([view.paint(kind, kind), "", "", "", f"and {rest:,} more; see --functions"])
    return rows


def _summary(comparison: Comparison) -> str:
    if not comparison.matched:
        return "No kernel matches by target and name, so there is nothing to compare."
    counts = [f"{len(getattr(comparison, kind)):,} {kind}" for kind in _KINDS[1:] if getattr(comparison, kind)]
    lead = f"{len(comparison.fell):,} fell" if comparison.fell else "none fell"
    ending = " Some input could not be read." if comparison.troubles else ""
    return f"{counted(comparison.matched, 'kernel')} matched: {', '.join([lead, *counts])}.{ending}"
