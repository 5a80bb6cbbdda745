"""Writes the report for a terminal."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from ..model.image import DeviceImage, Function
from ..model.image_details import FunctionDetail
from ..model.report import FileReport, Report
from ..model.unmatched import notices
from ..symbols.display import listed_name
from ..wording import counted, percent
from . import report_text
from .diagnosis_text import Label, Part, ShownDiagnosis, shown_diagnoses
from .image_table import ImageTable
from .row_labels import NOTHING
from .text import WIDTH, RenderOptions, clipped, printable, wrapped

_LEVEL = r"\b(?:none|line-directives|line-tables|full|unknown)\b"
_INDENT = " " * 8
_NARROWEST_ARCH, _LONGEST_KERNEL = 18, 48


def render(report: Report, options: RenderOptions) -> str:
    """Return the tables of images, the diagnoses and the conclusion. A verdict is always the last line."""
    return "".join(pieces(report, options))


def pieces(report: Report, options: RenderOptions) -> Iterator[str]:
    """Yield the text of `render`, one block of lines at a time."""
    for index, block in enumerate(filter(None, _blocks(report, options))):
        yield ("\n" if index else "") + "\n".join(block) + "\n"


def _blocks(report: Report, options: RenderOptions) -> Iterator[list[str]]:
    sections = report_text.sections(report, options.verbose)
    yield from (block for section in sections for block in _section(section, options))
    diagnoses = shown_diagnoses(report.diagnoses, options.verbose)
    yield from (_diagnosis(item, options) for item in diagnoses.in_full)
    notes = [line for item in diagnoses.one_line for line in _headline(item, options)]
    # Where nothing is selected, the headline says so, and standard error names each filter.
    repeated = () if any(file.images for file in report.files) else notices(report.unmatched_filters)
    remarks = (note for note in report_text.footnotes(report, options.verbose) if note not in repeated)
    footnotes = _faint([diagnoses.routine_line, *remarks], options)
    headline = [options.paint(line, report.verdict or "strong") for line in wrapped(report.headline, rest="")]
    outlook = [line for sentence in report.capabilities for line in wrapped(sentence)]
    yield (notes + ([*footnotes, *outlook, *headline] if report.verdict else [*headline, *outlook, *footnotes]))


def _faint(notes: Sequence[str], options: RenderOptions) -> list[str]:
    return [options.paint(line, "faint") for note in notes if note for line in wrapped(note)]


def _section(section: report_text.Section, options: RenderOptions) -> Iterator[list[str]]:
    name = printable(section.name)
    title, description = options.paint(name, "strong"), wrapped(section.description, "  ")
    yield [(title + description[0]).rstrip()] if len(name + "".join(description)) <= WIDTH else [title, *description]
    yield _table(section.table, options) + _faint(section.notes, options)
    for file in section.files if options.functions else ():
        yield from (_functions(file, image, options) for image in file.images if image.content.groups)


def _table(table: ImageTable, options: RenderOptions) -> list[str]:
    if not table.rows:
        return []
    cells = {name: [printable(row[index]) for row in table.rows] for index, name in enumerate(table.headers)}
    if not options.verbose:
        _fit(cells)
    numeric = sum(name in cells for name in table.headers[len(table.headers) - table.numeric :])
    header, *lines = _padded(cells, numeric, options)
    return [options.paint(header, "strong"), *lines]


def _padded(cells: dict[str, list[str]], numeric: int, options: RenderOptions) -> Iterator[str]:
    """Yield the lines of a table whose cells can have several lines.

    Importing tabulate for this would add a tenth to the time of a small audit.
    """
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


def _fit(cells: dict[str, list[str]]) -> None:
    """Make the table fit the terminal, by giving up what matters least first. The name of a file is never cut."""

    def excess() -> int:
        return max(0, sum(_width(name, column) + 2 for name, column in cells.items()) - 2 - WIDTH)

    if excess() and "Kernel" in cells:
        cells["Kernel"] = _clipped_if_distinct(
            cells["Kernel"], max(_LONGEST_KERNEL, _width("", cells["Kernel"]) - excess())
        )
    for name in ("Host", "Asked"):
        pairs = zip(cells.get(name, ()), cells["Reached"], strict=False)
        if excess() and all(cell.removesuffix(" (host)") in (reached, NOTHING) for cell, reached in pairs):
            cells.pop(name, None)
    for name in ("Host", "Asked", "Reached"):
        if excess() and name in cells:
            cells[name] = [cell.replace(", ", ",\n") for cell in cells[name]]
    if excess() and "Arch" in cells:
        width = max(_NARROWEST_ARCH, _width("Arch", cells["Arch"]) - excess())
        cells["Arch"] = ["\n".join(wrapped(cell, rest="", width=width)) for cell in cells["Arch"]]
    for name in ("Host", "Asked"):
        if excess():
            cells.pop(name, None)
    # Figures go only if that is enough, since a long name can make the table too wide whatever is left out.
    figures = [name for name in ("Stored", "Debug data", "Located") if name in cells]
    if excess() <= sum(_width(name, cells[name]) + 2 for name in figures):
        for name in figures:
            if excess():
                del cells[name]


def _clipped_if_distinct(names: list[str], width: int) -> list[str]:
    short = [clipped(name, width) for name in names]
    return short if len(set(short)) == len(set(names)) else names


def _functions(file: FileReport, image: DeviceImage, options: RenderOptions) -> list[str]:
    """Return a line for each function of the image. tabulate would take seconds on the 100,000 rows of a library."""
    title = " ".join(filter(None, (image.id, image.arch, image.format, "in", image.location or file.path)))
    functions = sorted(image.functions, key=lambda function: (function.runtime, not function.kernel))
    width = max(len(function.level) for function in functions)
    lines = [options.paint(printable(title), "strong")]
    for function, detail in zip(functions, _details(functions), strict=True):
        level = options.paint(function.level.ljust(width), function.level)
        kind = "runtime" if function.runtime else "kernel" if function.kernel else "function"
        lines.append(f"  {level}  {kind:8}  {detail}{printable(listed_name(function.name))}")
    return lines


def _details(functions: Sequence[Function]) -> list[str]:
    """Return for each function what `--deep` adds, padded to columns."""
    rows = [_detail(function.detail) if function.detail else ("", "") for function in functions]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["".join(cell.ljust(width + 2) for cell, width in zip(row, widths, strict=True) if width) for row in rows]


def _detail(detail: FunctionDetail) -> tuple[str, str]:
    found, scopes = detail.variables, detail.scope_bytes
    located = f"params {found.located_parameters}/{found.parameters}" if found else ""
    located += f", locals {found.located_locals}/{found.locals}" if found else ""
    located += f", {percent(scopes.located / scopes.total)} readable" if scopes and scopes.total else ""
    return f"{percent(detail.line_coverage):>4} on {counted(detail.distinct_lines, 'line')}", located


def _headline(diagnosis: ShownDiagnosis, options: RenderOptions) -> list[str]:
    tag = f"{diagnosis.severity}[{diagnosis.rules}]"
    first, *rest = wrapped(diagnosis.message, f"{tag} ")
    if len(first) > WIDTH:
        first, rest = tag, wrapped(diagnosis.message, "  ")
    return [options.paint(tag, diagnosis.severity) + first[len(tag) :], *rest]


def _diagnosis(diagnosis: ShownDiagnosis, options: RenderOptions) -> list[str]:
    return _headline(diagnosis, options) + [line for part in diagnosis.parts for line in _part(part, options)]


def _part(part: Part, options: RenderOptions) -> list[str]:
    lines = [
        line
        for sentence in part.sentences
        for line in wrapped(sentence, _INDENT, _INDENT + "  " * (len(part.sentences) > 1))
    ]
    code = [*map(printable, part.code), *([f"and {part.more:,} more"] if part.more else [])]
    if part.label is Label.IN and len(_INDENT + (in_a_row := "; ".join(code))) <= WIDTH:
        code = [in_a_row]
    first, *rest = lines + [_INDENT + line for line in code] or [""]
    label = f"  {part.label}: ".ljust(len(_INDENT))
    return [options.paint(label, "strong" if part.label is Label.FIX else "faint") + first.lstrip(), *rest]
