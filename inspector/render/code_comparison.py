"""Renders the result of `compare --code` as text, Markdown and JSON."""

from collections.abc import Callable, Iterator

from ..commands.compare.code import CodeChange, CodeComparison, CodeFigures, Uncompared
from ..model.unmatched import notices
from ..symbols.names import demangled
from ..wording import counted, listed
from . import markdown
from .json_report import Json, document
from .text import WIDTH, RenderOptions, clipped, clipped_path, columns, printable, wrapped

_HEADERS = ["Arch", "Size", "Registers", "Stack", "Shared"]
_MOST_ROWS, _MOST_NAMES = 15, 3
_WIDEST_NAME, _LONGEST_IN_MARKDOWN = 36, 200


def as_json(comparison: CodeComparison, options: RenderOptions) -> str:
    """Return the comparison as a JSON document, which always lists everything."""
    body = {
        "exit_status": comparison.exit_status,
        "summary": summary(comparison),
        "old": {"path": comparison.old},
        "new": {"path": comparison.new},
        "same": comparison.same,
        "different": [
            change._asdict() | {"old": _figures(change.old), "new": _figures(change.new)}
            for change in comparison.different
        ],
        "uncompared": [item._asdict() for item in comparison.uncompared],
        "unmatched_filters": comparison.unmatched_filters.as_filters,
        "troubles": comparison.troubles,
    }
    return document(body, len(comparison.different) + len(comparison.uncompared))


def as_text(comparison: CodeComparison, options: RenderOptions) -> str:
    """Return the comparison as tables for a terminal, with the summary last."""

    def short(text: str) -> str:
        return printable(text if options.functions else clipped(text, _WIDEST_NAME))

    sides = {"old": comparison.old, "new": comparison.new}
    blocks = [[f"{name}  {clipped_path(printable(path), WIDTH - 5)}" for name, path in sides.items()]]
    for member, headers, rows in _tables(comparison, options, short):
        header, *lines = columns(rows, headers)
        title = [f"in {clipped_path(printable(member), WIDTH - 3)}"] if member else []
        blocks.append([*title, options.paint(header, "strong"), *lines])
    blocks.append([line for note in _notes(comparison, options, short) for line in wrapped(note)])
    meaning = "fail" if comparison.different else "strong"
    blocks.append([options.paint(line, meaning) for line in wrapped(summary(comparison), rest="")])
    return "\n\n".join(map("\n".join, filter(None, blocks))) + "\n"


def as_markdown(comparison: CodeComparison, options: RenderOptions) -> str:
    """Return the comparison as Markdown, with the summary first."""
    blocks = [f"**{summary(comparison)}**", f"- Old: {_code(comparison.old)}\n- New: {_code(comparison.new)}"]
    for member, headers, rows in _tables(comparison, options, _code):
        blocks += [f"In {_code(member)}:"] if member else []
        blocks.append(markdown.pipe_table(rows, headers))
    notes = [*_notes(comparison, options, _code, markdown.prose), *map(_code, notices(comparison.unmatched_filters))]
    blocks.append("\n".join(f"- {note}" for note in notes))
    return "\n\n".join(filter(None, blocks)) + "\n"


def summary(comparison: CodeComparison) -> str:
    """Return the sentences that say how many functions differ, and how much could not be compared."""
    different = len({(change.name, change.arch) for change in comparison.different})
    compared = counted(comparison.same + different, "function")
    if different:
        sentences = [f"The machine code differs in {different:,} of {compared}."]
    elif comparison.same:
        sentences = [f"The machine code is the same in {compared}."]
    else:
        sentences = ["No machine code could be compared."]
    functions = len({(item.name, item.arch) for item in comparison.uncompared if item.name})
    images = sum(not item.name for item in comparison.uncompared)
    left = [counted(count, noun) for count, noun in ((functions, "other function"), (images, "image")) if count]
    if left and (different or comparison.same):
        sentences.append(f"{listed(left)} could not be compared.")
    if comparison.troubles:
        sentences.append("Some input could not be read.")
    return " ".join(sentences)


def _figures(figures: CodeFigures) -> Json:
    return {"size": figures.size, **figures.resources._asdict()}


def _tables(
    comparison: CodeComparison, options: RenderOptions, quote: Callable[[str], str]
) -> Iterator[tuple[str | None, list[str], list[list[str]]]]:
    """Yield the member, headers and rows of each table. A member has one for kernels and one for device functions."""
    kernels_first = sorted(comparison.different, key=lambda change: not change.kernel)
    tables: dict[tuple[str | None, bool], list[list[str]]] = {}
    for change in kernels_first if options.functions else kernels_first[:_MOST_ROWS]:
        row = [quote(change.arch or "-"), *_before_and_after(change), quote(demangled(change.name))]
        tables.setdefault((change.member, change.kernel), []).append(row)
    for (member, is_kernel), rows in tables.items():
        yield member, [*_HEADERS, "Kernel"] if is_kernel else [*_HEADERS[:2], "Device function"], rows


def _before_and_after(change: CodeChange) -> list[str]:
    pairs = zip(_cells(change.old), _cells(change.new), strict=True)
    cells = [old if old == new else f"{old} -> {new}" for old, new in pairs]
    return cells if change.kernel else cells[:1]


def _cells(figures: CodeFigures) -> list[str]:
    """Return the size, registers, stack and shared memory. AMD's kinds of register are marked `v`, `s` and `a`."""
    needs = figures.resources
    registers = _number(needs.registers)
    if needs.scalar_registers is not None:
        registers += f"v {needs.scalar_registers}s"
        registers += f" {needs.accumulator_registers}a" if needs.accumulator_registers else ""
    stack = f"{needs.stack or 0:,}+" if needs.has_dynamic_stack else _number(needs.stack)
    return [_number(figures.size), registers, stack, _number(needs.shared_memory)]


def _number(value: int | None) -> str:
    return "-" if value is None else f"{value:,}"


def _notes(
    comparison: CodeComparison, options: RenderOptions, quote: Callable[[str], str], prose: Callable[[str], str] = str
) -> Iterator[str]:
    """Yield the likely causes, and what was not compared. `quote` and `prose` make names and sentences safe to show."""
    if not options.functions and (rest := len(comparison.different) - _MOST_ROWS) > 0:
        yield f"Not listed: {rest:,} more; see --functions"
    if any(_cells(change.old) == _cells(change.new) for change in comparison.different):
        yield "Where a row shows no change, the code has the same size but other instructions or constants."
    for cause in dict.fromkeys(change.cause for change in comparison.different):
        yield f"Likely cause: {prose(cause)}"
    by_reason: dict[str, list[Uncompared]] = {}
    for item in comparison.uncompared:
        by_reason.setdefault(item.reason, []).append(item)
    for reason, items in by_reason.items():
        names = [quote(demangled(item.name) if item.name else item.member or "an image") for item in items]
        targets = listed((quote(item.arch) for item in items if item.arch), most=12)
        subject = listed(names, len(names) if options.functions else _MOST_NAMES)
        yield f"Not compared, because {prose(reason)}: {subject}" + (f", for {targets}" if targets else "")


def _code(text: str) -> str:
    return markdown.code(clipped(text, _LONGEST_IN_MARKDOWN))
