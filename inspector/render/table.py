"""The report for a terminal."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from ..model.fix import Fix
from ..model.image import DeviceImage, Function
from ..model.image_details import FunctionDetail
from ..model.report import Diagnosis, FileReport, Prominence, Report
from ..rules import RULES
from ..symbols.names import demangled, listed_name
from ..wording import counted, percent, shortened
from . import report_text
from .exemption import exemption_toml
from .image_table import ImageTable, image_table
from .text import WIDTH, RenderOptions, clipped, clipped_path, printable, wrapped

_MOST_ROWS, _MOST_ROWS_FOR_FILES = 24, 40
_MOST_SEEN, _MOST_KERNELS, _MOST_REMARKS = 3, 5, 8
_LEVEL = r"\b(?:none|line-directives|line-tables|full|unknown)\b"
_INDENT = " " * 8


def render(report: Report, options: RenderOptions) -> str:
    blocks = [block for files in report_text.sections(report) for block in _section(report, files, options)]
    blocks += _diagnoses(report.diagnoses, options)
    footnotes = [*report_text.total_debug_size_note(report), *report_text.footnotes(report)]
    blocks.append([line for note in footnotes for line in wrapped(note)])
    headline = [options.paint(line, report.verdict or "strong") for line in wrapped(report.headline, rest="")]
    outlook = [line for sentence in report.capabilities for line in wrapped(sentence)]
    blocks.append([*outlook, *headline] if report.verdict else [*headline, *outlook])  # a verdict is the last line
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def _section(report: Report, files: Sequence[FileReport], options: RenderOptions) -> Iterator[list[str]]:
    name, what = report_text.heading(files)
    name = clipped_path(printable(name), WIDTH)
    first, *rest = wrapped(f"{name}  {what}".rstrip())
    yield [options.paint(first[: len(name)], "strong") + first[len(name) :], *rest]
    table = image_table(files, _MOST_ROWS if len(files) == 1 else _MOST_ROWS_FOR_FILES)
    notes = [f"{counted(table.left_out, 'more row')}; --format json has every image"] if table.left_out else []
    notes += [
        *report_text.debug_size_note(files),
        *report_text.asked_note(files),
        *shortened(report_text.remarks(files), _MOST_REMARKS),
    ]
    yield _table(table, options) + [options.paint(line, "faint") for note in notes for line in wrapped(note)]
    if options.functions:
        yield from (_functions(file, image, options) for file in files for image in file.images if image.content.groups)


def _table(table: ImageTable, options: RenderOptions) -> list[str]:
    if not table.rows:
        return []
    cells = {name: [printable(row[index]) for row in table.rows] for index, name in enumerate(table.headers)}
    _fit(cells, table.headers[0])
    header, *lines = _padded(cells, table.numeric, options)
    return [options.paint(header, "strong"), *lines]


def _padded(cells: dict[str, list[str]], numeric: int, options: RenderOptions) -> Iterator[str]:
    """By hand, as importing tabulate would take a tenth of a small audit. A cell can have several lines."""
    widths = [_width(name, column) for name, column in cells.items()]
    pads = [str.ljust] * (len(cells) - numeric) + [str.rjust] * numeric
    reached = list(cells).index("Reached")
    for row in (cells, *zip(*cells.values(), strict=True)):
        for parts in zip_longest(*(cell.split("\n") for cell in row), fillvalue=""):
            line = [pad(part.strip(), width) for part, width, pad in zip(parts, widths, pads, strict=True)]
            line[reached] = re.sub(_LEVEL, lambda found: options.paint(found[0], found[0]), line[reached])
            yield "  ".join(line).rstrip()


def _width(name: str, column: list[str]) -> int:
    return max(len(line) for cell in (name, *column) for line in cell.split("\n"))


def _fit(cells: dict[str, list[str]], label: str) -> None:
    """Gives up what matters least, step by step, until the columns fit."""

    def excess() -> int:
        return max(0, sum(_width(name, column) + 2 for name, column in cells.items()) - 2 - WIDTH)

    def shorten(name: str, least: int) -> None:
        allowed = max(least, _width(name, cells[name]) - excess())
        cells[name] = [
            (clipped_path if name in ("File", "Member", "Source") else clipped)(cell, allowed) for cell in cells[name]
        ]

    shorten(label, 32)
    if excess():
        cells["Reached"] = [cell.replace(", ", "\n") for cell in cells["Reached"]]
    shorten("Target", 14)
    for name in ("Host", "Asked"):
        if excess() and name in cells:
            cells[name] = [cell.removeprefix("line-") for cell in cells[name]]
    shorten(label, 14)
    for name in ("Host", "Asked"):
        if excess():
            cells.pop(name, None)
    shorten(label, 8)


def _functions(file: FileReport, image: DeviceImage, options: RenderOptions) -> list[str]:
    """Padded by hand: tabulate takes seconds on the 100,000 rows of a library."""
    title = " ".join(filter(None, (image.id, image.arch, image.format, "in", image.location or file.path)))
    functions = sorted(image.functions, key=lambda function: (function.runtime, not function.kernel))
    width = max(len(function.level) for function in functions)
    lines = [options.paint(clipped(printable(title), WIDTH), "strong")]
    for function, detail in zip(functions, _details(functions), strict=True):
        level = options.paint(function.level.ljust(width), function.level)
        kind = "runtime" if function.runtime else "kernel" if function.kernel else "function"
        lines.append(f"  {level}  {kind:8}  {detail}{printable(listed_name(function.name))}")
    return lines


def _details(functions: Sequence[Function]) -> list[str]:
    """What --deep adds, in columns."""
    rows = [_detail(function.detail) if function.detail else ("", "") for function in functions]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["".join(cell.ljust(width + 2) for cell, width in zip(row, widths, strict=True) if width) for row in rows]


def _detail(detail: FunctionDetail) -> tuple[str, str]:
    found, scopes = detail.variables, detail.scope_bytes
    located = f"params {found.located_parameters}/{found.parameters}" if found else ""
    located += f", locals {found.located_locals}/{found.locals}" if found else ""
    located += f", {percent(scopes.located / scopes.total)} of scope" if scopes and scopes.total else ""
    return f"{percent(detail.line_coverage):>4} on {counted(detail.distinct_lines, 'line')}", located


def _diagnoses(diagnoses: Sequence[Diagnosis], options: RenderOptions) -> Iterator[list[str]]:
    """Yield a block of lines for each diagnosis that is shown in full, and one block for all the others."""
    yield from (
        _diagnosis(item, options) for item in diagnoses if options.verbose or item.prominence is Prominence.FULL
    )
    if not options.verbose:
        short = [
            line for item in diagnoses if item.prominence is Prominence.ONE_LINE for line in _headline(item, options)
        ]
        yield short + [line for note in report_text.shared_line(diagnoses) for line in wrapped(note)]


def _headline(diagnosis: Diagnosis, options: RenderOptions) -> list[str]:
    severity = "exempt" if diagnosis.exempt else diagnosis.severity
    tag = f"{severity}[{', '.join(report_text.main_rules(diagnosis))}]"
    first, *rest = wrapped(diagnosis.message, f"{tag} ")
    return [options.paint(tag, severity) + first[len(tag) :], *rest]


def _diagnosis(diagnosis: Diagnosis, options: RenderOptions) -> list[str]:
    lines = _headline(diagnosis, options)
    # A report names what could not be read only here, so all of that is shown.
    shows_all = options.verbose or RULES[diagnosis.rules[0]].about_input
    for index, seen in enumerate(diagnosis.seen if shows_all else shortened(diagnosis.seen, _MOST_SEEN)):
        lines += wrapped(clipped(seen, 4 * WIDTH), _INDENT if index else "  seen: ", _INDENT)
    if diagnosis.lists_kernels:
        for index, name in enumerate(diagnosis.kernels[:_MOST_KERNELS]):
            lines.append((_INDENT if index else "  in:   ") + clipped(printable(demangled(name)), WIDTH - len(_INDENT)))
        if len(diagnosis.kernels) > _MOST_KERNELS:
            lines.append(f"{_INDENT}and {len(diagnosis.kernels) - _MOST_KERNELS:,} more")
    if diagnosis.exempt:
        return lines + wrapped(diagnosis.exempt, "  exempt: ", _INDENT)
    if diagnosis.side_effects:
        lines += wrapped(", ".join(diagnosis.side_effects), "  also: ", _INDENT)
    lines += wrapped(diagnosis.cause, "  why:  ", _INDENT)
    lines += _fix(diagnosis.fix, "  fix:  ")
    for alternative in diagnosis.fix.alternatives:
        lines += _fix(alternative, "  or:   ")
    if exemption := exemption_toml(diagnosis.suggested_exemption):  # It is never wrapped, so that it can be pasted.
        lines += ["  or:   in debugaudit.toml", *(_INDENT + line for line in exemption.splitlines())]
    return lines


def _fix(fix: Fix, label: str) -> list[str]:
    lines = wrapped(fix.words, _INDENT, _INDENT) if fix.words else []
    lines += [_INDENT + printable(line) for line in fix.lines_to_paste]
    return [label + lines[0].lstrip(), *lines[1:]] if lines else []
