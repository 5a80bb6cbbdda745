"""Renders the result of `compare OLD NEW` as text, Markdown and JSON."""

from collections.abc import Callable, Iterator

from ..commands.compare.two_builds import Change, Comparison
from ..commands.compare.without_functions import ImageChange
from ..model.unmatched import notices
from ..symbols.names import demangled
from ..wording import byte_size, counted, listed, shortened
from . import markdown
from .json_report import document
from .text import WIDTH, RenderOptions, clipped, clipped_path, columns, printable, wrapped

_KINDS = ("fell", "rose", "unknown", "removed", "added")
_MOST_ROWS = 15  # This limit for each kind of change also keeps the Markdown within GitHub's size limit.
_LONGEST_IN_MARKDOWN = 200


def as_json(comparison: Comparison, options: RenderOptions) -> str:
    """Return the comparison as a JSON document, which always lists every change."""
    changes = {kind: [change._asdict() for change in getattr(comparison, kind)] for kind in _KINDS}
    matched, fell, rose = comparison.device_functions
    body = {
        "exit_status": comparison.exit_status,
        "summary": summary(comparison),
        "old": comparison.old._asdict(),
        "new": comparison.new._asdict(),
        "fail_on": comparison.fail_on,
        "matched": comparison.matched,
        "unchanged": comparison.unchanged,
        **changes,
        "device_functions": {
            "matched": matched,
            "fell": [change._asdict() for change in fell],
            "rose": [change._asdict() for change in rose],
        },
        "variables": [change._asdict() for change in comparison.without_functions.variables],
        "private_images": [change._asdict() for change in comparison.without_functions.private],
        "unmatched_filters": comparison.unmatched_filters.as_filters,
        "debug_bytes_change": comparison.new.debug_bytes - comparison.old.debug_bytes,
        "troubles": comparison.troubles,
    }
    return document(body, sum(map(len, changes.values())) + len(fell) + len(rose))


def as_text(comparison: Comparison, options: RenderOptions) -> str:
    """Return the comparison as tables for a terminal, with the summary last."""
    sides = {"old": comparison.old, "new": comparison.new}
    blocks = [[f"{name}  {clipped_path(printable(side.path), WIDTH - 5)}" for name, side in sides.items()]]
    for member, headers, rows in _tables(comparison, options):
        cells = [
            [options.paint(kind, kind), clipped(arch, 15), old, new, name if options.functions else clipped(name, 40)]
            for kind, arch, old, new, name in rows
        ]
        header, *lines = columns(cells, headers)
        title = [f"in {clipped_path(printable(member), WIDTH - 3)}"] if member else []
        blocks.append([*title, options.paint(header, "strong"), *lines])
    meaning = "fell" if comparison.fell else "strong"
    details = [line for note in _details(comparison, options, printable) for line in wrapped(note)]
    blocks.append([*details, *_notes(comparison, options)])
    blocks.append([options.paint(line, meaning) for line in wrapped(summary(comparison), rest="")])
    return "\n\n".join(map("\n".join, blocks)) + "\n"


def as_markdown(comparison: Comparison, options: RenderOptions) -> str:
    """Return the comparison as Markdown, with the summary first."""
    blocks = [f"**{summary(comparison)}**", f"- Old: {_code(comparison.old.path)}\n- New: {_code(comparison.new.path)}"]
    for member, headers, rows in _tables(comparison, options):
        cells = [[kind, _code(arch), old, new, _code(name)] for kind, arch, old, new, name in rows]
        blocks += [f"In {_code(member)}:"] if member else []
        blocks.append(markdown.pipe_table(cells, headers))
    notes = [*_details(comparison, options, _code), *_notes(comparison, options)]
    blocks.append("\n".join(f"- {note}" for note in notes))
    return "\n\n".join(blocks) + "\n"


def summary(comparison: Comparison) -> str:
    """Return the sentences that say how many functions matched, and how many changed in each way."""
    functions = comparison.device_functions
    if not comparison.has_matches:
        return "No kernel matches by target and name, so there is nothing to compare."
    sentences = []
    if comparison.matched:
        kernels = {kind: getattr(comparison, kind) for kind in _KINDS}
        sentences.append(_sentence(comparison.matched, "kernel", kernels))
    if functions.fell or functions.rose or (functions.matched and not comparison.matched):
        moved = {"fell": functions.fell, "rose": functions.rose}
        sentences.append(_sentence(functions.matched, "device function", moved))
    if directions := [change.direction for change in comparison.without_functions.variables]:
        sentences.append(f"The debug info of variables {listed(directions)}.")
    elif not sentences:
        sentences.append(f"{counted(comparison.without_functions.matched, 'image')} of variables matched: none fell.")
    if comparison.may_hide_a_move:
        sentences.append("An image of unknown level may hide a change.")
    if comparison.troubles:
        sentences.append("Some input could not be read.")
    return " ".join(sentences)


def _sentence(matched: int, noun: str, by_kind: dict[str, list[Change]]) -> str:
    counts = {kind: len({(change.name, change.arch) for change in changes}) for kind, changes in by_kind.items()}
    parts = [f"{count:,} {kind}" if count else "none fell" for kind, count in counts.items() if count or kind == "fell"]
    return f"{counted(matched, noun)} matched: {', '.join(parts)}."


def _shown(comparison: Comparison, options: RenderOptions) -> Iterator[tuple[str, list[tuple[Change, bool]], int]]:
    """Yield each kind of change, the changes to list with whether each is a kernel's, and the number left out."""
    for kind in _KINDS:
        changes = [(change, True) for change in getattr(comparison, kind)]
        changes += [(change, False) for change in getattr(comparison.device_functions, kind, ())]
        shown = changes if options.functions else changes[:_MOST_ROWS]
        yield kind, shown, len(changes) - len(shown)


def _tables(comparison: Comparison, options: RenderOptions) -> Iterator[tuple[str | None, list[str], list[list[str]]]]:
    """Yield the member, headers and rows of each table. A member has one for kernels and one for device functions."""
    tables: dict[tuple[str | None, bool], list[list[str]]] = {}
    for kind, shown, _ in _shown(comparison, options):
        for (name, arch, old, new, member), is_kernel in shown:
            row = [kind, printable(arch or "-"), old or "-", new or "-", printable(demangled(name))]
            tables.setdefault((member, is_kernel), []).append(row)
    for (member, is_kernel), rows in tables.items():
        yield member, ["Change", "Arch", "Old", "New", "Kernel" if is_kernel else "Device function"], rows


def _details(comparison: Comparison, options: RenderOptions, quote: Callable[[str], str]) -> list[str]:
    """Return the notes that hold text from a binary or from the user, which `quote` makes safe to show."""

    def place(change: ImageChange) -> str:
        kind = quote(f"{change.arch} {change.format}" if change.arch else change.format)
        return f"the {kind} of {quote(change.member)}" if change.member else f"the {kind}"

    variables, private, _ = comparison.without_functions
    moves = [f"Debug info that describes only variables {c.direction} in {place(c)}" for c in variables]
    moves += [
        f"The level may have {'risen' if change.direction == 'rose' else 'fallen'} in {place(change)}, which changed "
        "and cannot be read; compare the linked files"
        for change in private
    ]
    return [
        *(moves if options.functions else shortened(moves, _MOST_ROWS)),
        *map(quote, notices(comparison.unmatched_filters)),
    ]


def _notes(comparison: Comparison, options: RenderOptions) -> Iterator[str]:
    if left_out := [f"{rest:,} more {kind}" for kind, _, rest in _shown(comparison, options) if rest]:
        yield f"Not listed: {', '.join(left_out)}; see --functions"
    before, after = comparison.old.debug_bytes, comparison.new.debug_bytes
    change = f"{byte_size(after)} ({'+' if after > before else ''}{byte_size(after - before)})"
    yield f"Debug data: {byte_size(before)} before, now {change if after != before else 'the same'}"
    for name, side in (("old", comparison.old), ("new", comparison.new)):
        if side.unknown_images:
            images = counted(side.unknown_images, "image")
            yield f"The {name} side has {images} of unknown level, which cannot be compared"


def _code(text: str) -> str:
    return markdown.code(clipped(text, _LONGEST_IN_MARKDOWN))
