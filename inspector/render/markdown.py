"""The report to paste into a bug tracker."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice

from ..model.fix import Fix
from ..model.report import Diagnosis, FileReport, Prominence, Report
from ..symbols.names import demangled, listed_name
from ..version import VERSION
from ..wording import counted
from . import report_text
from .exemption import exemption_toml
from .image_table import image_table
from .provenance import commands_in, compilers_in, files_with_lines
from .text import RenderOptions, clipped, columns, printable

# GitHub takes 65,536 characters. Bytes are counted, which is never fewer, with room left for the user's own words.
_LONGEST_EXEMPTION = 2000  # a part of one would not work
_MOST_BYTES = 60_000
_LEAST_TEXT = 160
_PLAIN_WORD = r"""[?-]|[('"]?(?:[A-Za-z\d][A-Za-z\d,'+-]*|[\d.]+%?)?[)'",;:.]*"""


def render(report: Report, options: RenderOptions) -> str:
    most = 200
    while len((text := "\n\n".join(filter(None, _Page(options, most).blocks(report))) + "\n").encode()) > _MOST_BYTES:
        if not most:
            break
        most //= 2
    return text


def code(text: str) -> str:
    """A code span, in which nothing is markup, a link or a mention."""
    text = printable(text)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    space = " " if "`" in text or text != text.strip() else ""
    return f"{fence}{space}{text}{space}{fence}" if text else ""


def prose(text: str) -> str:
    """A sentence with names in it. Any run of words that could mean something to GitHub becomes a code span."""
    parts = []
    for is_plain, run in groupby(printable(text).split(" "), key=lambda word: bool(re.fullmatch(_PLAIN_WORD, word))):
        words = " ".join(run)
        core = words.rstrip(",;:.") or words
        span = f"({code(core[1:-1])})" if re.fullmatch(r"\([^()]+\)", core) else code(core)
        parts.append(words if is_plain else span + words[len(core) :])
    return " ".join(parts)


def pipe_table(rows: list[list[str]], headers: list[str], numeric: int = 0) -> str:
    # A table cell ends at any bar that has no backslash before it, even inside a code span.
    return "\n".join(columns([[cell.replace("|", "\\|") for cell in row] for row in rows], headers, numeric, "pipe"))


class _Page:
    """`most` bounds every list, and with it the length of every text."""

    def __init__(self, options: RenderOptions, most: int) -> None:
        self._view, self._most = options, most
        self._longest = _LEAST_TEXT + 8 * most

    def blocks(self, report: Report) -> Iterator[str]:
        yield f"**{self._prose(report.headline)}**"
        yield self._prose(" ".join(report.capabilities))
        yield from self._diagnoses(report.diagnoses)
        for files in report_text.sections(report):
            yield from self._section(report, files)
        yield self._list(map(self._prose, [*report_text.total_debug_size_note(report), *report_text.footnotes(report)]))
        yield f"<sub>debugaudit {VERSION}</sub>"

    def _section(self, report: Report, files: Sequence[FileReport]) -> Iterator[str]:
        name, what = report_text.heading(files)
        yield f"### {self._code(name) if len(files) == 1 else name}"
        yield self._prose(what)
        yield self._table(files)
        notes = [*report_text.debug_size_note(files), *report_text.asked_note(files), *report_text.remarks(files)]
        yield self._list(map(self._prose, notes))
        tools = [self._code(producer) for producer in compilers_in(files)]
        tools += [
            f"For {self._prose(subject)}: {item.tool} {self._code(item.options)} (from {self._code(item.origin)})"
            for item, subject in commands_in(files)
        ]
        yield _folded("Compilers and recorded options", self._list(tools))
        sources = files_with_lines(files)
        title = f"{counted(len(sources), 'source file')} in the line info"
        yield _folded(title, self._list(map(self._code, sources), len(sources)))
        if self._view.functions:
            yield self._functions(files)
        hashes = [f"SHA-256 of {self._code(file.path)}: `{file.sha256}`" for file in files if file.sha256]
        yield _folded("Checksums", self._list(hashes)) if len(hashes) > 1 else "".join(hashes)

    def _table(self, files: Sequence[FileReport]) -> str:
        table = image_table(files, min(40, max(1, self._most)))
        if not table.rows:
            return ""
        rows = [[prose(clipped(cell, 80)) for cell in row] for row in table.rows]
        left_out = f"\n\nLeft out: {counted(table.left_out, 'row')}." if table.left_out else ""
        return pipe_table(rows, table.headers, table.numeric) + left_out

    def _diagnoses(self, diagnoses: Sequence[Diagnosis]) -> Iterator[str]:
        shown = diagnoses[: max(1, self._most)]
        yield from (self._diagnosis(item) for item in shown if item.prominence is Prominence.FULL)
        notes = [self._diagnosis(item) for item in shown if item.prominence is not Prominence.FULL]
        yield _folded(counted(len(notes), "note"), "\n\n".join(notes))
        if len(diagnoses) > len(shown):
            yield f"Left out: {len(diagnoses) - len(shown):,} more."

    def _diagnosis(self, diagnosis: Diagnosis) -> str:
        severity = "exempt" if diagnosis.exempt else diagnosis.severity
        rules = ", ".join(f"`{rule}`" for rule in diagnosis.rules)
        lines = [f"**{severity}** {rules}: {self._prose(diagnosis.message)}", ""]
        lines.append(self._list((f"Seen: {self._prose(seen)}" for seen in diagnosis.seen), len(diagnosis.seen), 11))
        if diagnosis.lists_kernels and diagnosis.kernels:
            names = [self._code(demangled(name)) for name in diagnosis.kernels[: min(10, max(1, self._most))]]
            rest = len(diagnosis.kernels) - len(names)
            lines.append(f"- In: {', '.join(names)}" + (f" and {rest:,} more" if rest else ""))
        lines += [f"- Why: {self._prose(diagnosis.cause)}", *self._fix("Fix", diagnosis.fix)]
        lines += [line for alternative in diagnosis.fix.alternatives for line in self._fix("Or", alternative)]
        if (exemption := exemption_toml(diagnosis.suggested_exemption)) and len(exemption) <= _LONGEST_EXEMPTION:
            lines += ["- Or, in `debugaudit.toml`:", "", textwrap.indent(exemption, " " * 6)]
        return "\n".join(lines + ([f"- Exempt: {self._prose(diagnosis.exempt)}"] if diagnosis.exempt else []))

    def _fix(self, label: str, fix: Fix) -> Iterator[str]:
        if fix.text:
            yield f"- {label}: {self._prose(fix.words)}".rstrip()
        if fix.lines_to_paste:
            yield textwrap.indent(self._list(map(self._code, fix.lines_to_paste)), "  ")

    def _functions(self, files: Sequence[FileReport]) -> str:
        images = [image for file in files for image in file.images]
        total = sum(len(group.names) for image in images for group in image.content.groups)
        lines = (
            f"{self._code(image.target)} {function.level}{' kernel' if function.kernel else ''}: "
            + self._code(listed_name(function.name))
            for image in images
            for function in image.functions
        )
        return _folded(counted(total, "function"), self._list(lines, total))

    def _list(self, items: Iterable[str], total: int | None = None, most: int | None = None) -> str:
        if total is None:
            total = len(items := list(items))
        lines = [f"- {item}" for item in islice(items, max(1, min(self._most, most or self._most)))]
        if total > len(lines):
            lines.append(f"- Left out: {total - len(lines):,} more.")
        return "\n".join(lines)

    def _code(self, text: str) -> str:
        return code(clipped(printable(text[: self._longest + 1]), self._longest))

    def _prose(self, text: str) -> str:
        return prose(clipped(printable(text[: self._longest + 1]), self._longest))


def _folded(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>" if body else ""
