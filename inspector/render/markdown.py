"""Writes the report that is pasted into a bug tracker."""

import re
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice

from ..model.report import FileReport, Report
from ..symbols.display import listed_name
from ..version import VERSION
from ..wording import counted
from . import report_text
from .diagnosis_text import Label, Part, ShownDiagnoses, ShownDiagnosis, shown_diagnoses
from .image_table import ImageTable
from .provenance import commands_in, compilers_in, files_with_lines
from .text import RenderOptions, clipped, columns, printable
from .words import words_of

# GitHub takes 65,536 characters. Bytes are counted, which is never fewer, with room left for the user's own words.
_MOST_BYTES = 60_000
_LEAST_TEXT, _MOST_ITEMS = 160, 200
_FEW_ITEMS = 8  # The lists of commands and source files are this long without --verbose.
_PLAIN_WORD = r"""[?-]|[('"]?(?:[A-Za-z\d][A-Za-z\d,'+-]*|[\d.]+%?)?[)'",;:.]*"""


def render(report: Report, options: RenderOptions) -> str:
    """Return the report. Unless it is verbose, its lists are shortened until it fits a comment on GitHub."""
    sections, diagnoses = (
        report_text.sections(report, options.verbose),
        shown_diagnoses(report.diagnoses, options.verbose),
    )
    most = sys.maxsize // 16 if options.verbose else _MOST_ITEMS
    while True:
        text = "\n\n".join(filter(None, _Page(options, most).blocks(report, sections, diagnoses))) + "\n"
        if options.verbose or not most or len(text.encode()) <= _MOST_BYTES:
            return text
        most //= 2


def code(text: str) -> str:
    """Return `text` as a code span, in which nothing is markup, a link or a mention."""
    text = printable(text)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    space = " " if "`" in text or text != text.strip() else ""
    return f"{fence}{space}{text}{space}{fence}" if text else ""


def prose(text: str) -> str:
    """Return a sentence in which each run of words that could mean something to GitHub is a code span."""
    parts: list[str] = []
    for is_plain, run in groupby(
        map(printable, words_of(text)), key=lambda word: bool(re.fullmatch(_PLAIN_WORD, word))
    ):
        words = " ".join(run)
        # An architecture in brackets is no part of the path before it.
        parts += [words] if is_plain else map(_code_without_punctuation, re.split(r" (?=\((?:sm_|gfx))", words))
    return " ".join(parts)


def _code_without_punctuation(words: str) -> str:
    """Return the words as a code span, with the sentence's own brackets and punctuation outside it."""
    core = words.rstrip(",;:.") or words
    opened = core.count("(") - core.count(")")
    is_enclosed = re.fullmatch(r"\([^()]+\)", core) is not None
    start = int(core.startswith("(") and (is_enclosed or opened > 0))
    end = len(core) - int(core.endswith(")") and (is_enclosed or opened < 0))
    return words[:start] + code(core[start:end]) + words[end:]


def pipe_table(rows: list[list[str]], headers: list[str], numeric: int = 0) -> str:
    """Return a table whose last `numeric` columns are aligned to the right."""
    # A table cell ends at any bar that has no backslash before it, even inside a code span.
    return "\n".join(columns([[cell.replace("|", "\\|") for cell in row] for row in rows], headers, numeric, "pipe"))


class _Page:
    """One attempt at the report, in which `most` bounds the length of every list and of every text."""

    def __init__(self, options: RenderOptions, most: int) -> None:
        self._options, self._most = options, max(1, most)
        self._longest = _LEAST_TEXT + 8 * most

    def blocks(
        self, report: Report, sections: Sequence[report_text.Section], diagnoses: ShownDiagnoses
    ) -> Iterator[str]:
        """Yield the paragraphs of the report. Some may be empty."""
        yield f"**{self._prose(report.headline)}**"
        yield " ".join(map(self._prose, report.capabilities))
        yield from map(self._diagnosis, diagnoses.in_full[: self._most])
        if len(diagnoses.in_full) > self._most:
            yield f"Left out: {len(diagnoses.in_full) - self._most:,} more."
        yield from map(self._headline, diagnoses.one_line[: self._most])
        yield self._prose(diagnoses.routine_line)
        for section in sections:
            yield from self._section(section)
        yield self._list(map(self._prose, report_text.footnotes(report, self._options.verbose)))
        yield f"<sub>debugaudit {VERSION}</sub>"

    def _section(self, section: report_text.Section) -> Iterator[str]:
        files, few = section.files, None if self._options.verbose else _FEW_ITEMS
        yield f"### {self._code(section.name)}"
        yield self._prose(section.description)
        yield self._table(section.table)
        yield self._list(map(self._prose, section.notes))
        commands = [
            f"For {self._prose(item.subject)}: {item.tool} {self._code(item.recorded.options)}"
            f" (from {self._code(item.recorded.origin)})"
            for item in commands_in(files)
        ]
        lists = (self._list(map(self._code, compilers_in(files)), most=few), self._list(commands, most=few))
        yield _folded("Compilers and recorded options", "\n".join(filter(None, lists)))
        sources = files_with_lines(files)
        title = f"{counted(len(sources), 'source file')} in the line info"
        yield _folded(title, self._list(map(self._code, sources), len(sources), few))
        if self._options.functions:
            yield self._functions(files)
        hashes = [f"SHA-256 of {self._code(file.path)}: `{file.sha256}`" for file in files if file.sha256]
        yield _folded("Checksums", self._list(hashes, most=few)) if len(hashes) > 1 else "".join(hashes)

    def _table(self, table: ImageTable) -> str:
        if not table.rows:
            return ""
        rows = [[self._prose(cell) for cell in row] for row in table.rows[: self._most]]
        rest = len(table.rows) - len(rows)
        return pipe_table(rows, table.headers, table.numeric) + (
            f"\n\nLeft out: {counted(rest, 'row')}." if rest else ""
        )

    def _headline(self, diagnosis: ShownDiagnosis) -> str:
        return f"**{diagnosis.severity}** `{diagnosis.rules}`: {self._prose(diagnosis.message)}"

    def _diagnosis(self, diagnosis: ShownDiagnosis) -> str:
        return "\n".join([self._headline(diagnosis), "", *map(self._part, diagnosis.parts)])

    def _part(self, part: Part) -> str:
        label = part.label.capitalize()
        if part.label is Label.IN:
            return f"- {label}: {', '.join(map(self._code, part.code))}" + (
                f" and {part.more:,} more" if part.more else ""
            )
        text = self._list([f"{label}: {self._prose(sentence)}" for sentence in part.sentences] or [f"{label}:"])
        if not part.code:
            return text
        to_paste = "\n".join(map(printable, part.code))
        if len(to_paste) > self._longest + _LEAST_TEXT:  # A part of it would not work.
            return f"{text} (left out: see `--verbose`)"
        return f"{text}\n\n{textwrap.indent(to_paste, ' ' * 6)}\n"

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
        """Return a bulleted list, which says how many of its `total` items it leaves out."""
        if total is None:
            total = len(items := list(items))
        lines = [f"- {item}" for item in islice(items, min(self._most, most or self._most))]
        if total > len(lines):
            lines.append(f"- Left out: {total - len(lines):,} more.")
        return "\n".join(lines)

    def _code(self, text: str) -> str:
        return code(self._bounded(text))

    def _prose(self, text: str) -> str:
        return prose(self._bounded(text))

    def _bounded(self, text: str) -> str:
        """Return the text itself, so that its paths stay marked, unless it is too long."""
        shown = printable(text[: self._longest + 1])
        return text if len(shown) <= self._longest else clipped(shown, self._longest)


def _folded(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>" if body else ""
