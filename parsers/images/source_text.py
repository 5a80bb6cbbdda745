"""Checks lines against the source text that an image carries."""

import re
from collections.abc import Iterable, Iterator, Mapping

from ..model import Defect, DefectKind
from ..sentences import FilePath, sentence
from .view import LineTableRow

_LINE_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(?:line[ \t]+)?(\d{1,10})\b.*\n?", re.MULTILINE)


def lines_past_the_end(rows: Iterable[LineTableRow], texts: Mapping[str, str]) -> Iterator[Defect]:
    """Yield a defect for each file with a row past the end of its text. `texts` is keyed by the rows' paths."""
    highest: dict[str, int] = {}
    for row in rows if texts else ():
        highest[row.file] = max(row.line, highest.get(row.file, 0))
    for path, line in highest.items():
        if path in texts and line > (last := last_line_of(texts[path])):
            seen = sentence(
                "code is at line {:,} of {}, whose embedded text ends at line {:,}", line, FilePath(path), last
            )
            yield Defect(DefectKind.LINE_PAST_SOURCE, seen)


def last_line_of(text: str) -> int:
    """Return the highest line number in the text, in which each `#line` starts a new count."""
    pieces = _LINE_DIRECTIVE.split(text)
    starts = [1, *map(int, pieces[1::2])]
    return max(start + len(re.findall(r"\r\n?|\n", piece)) for start, piece in zip(starts, pieces[::2], strict=True))
