"""Prepares text for display: escapes, shortens, wraps and colours it."""

from typing import NamedTuple

from .words import words_of

WIDTH = 100
_COLOURS = {
    **dict.fromkeys(("full", "pass", "rose"), "32"),
    **dict.fromkeys(("line-tables", "line-directives", "note"), "36"),
    **dict.fromkeys(("warning", "undecided", "none"), "33"),
    **dict.fromkeys(("error", "fail", "fell"), "31"),
    "unknown": "35",
    "strong": "1",
    "faint": "2",
}


class RenderOptions(NamedTuple):
    """The settings that change how a report is shown, and not what it finds."""

    functions: bool = False
    """Every function is listed."""
    colour: bool = False
    """The terminal takes colours."""
    verbose: bool = False
    """Every image, note and piece of evidence is shown."""

    def paint(self, text: str, meaning: str) -> str:
        """Return `text` in the colour of `meaning`, which is a level, a severity, a verdict, "strong" or "faint"."""
        return f"\x1b[{_COLOURS[meaning]}m{text}\x1b[0m" if self.colour and meaning in _COLOURS else text


def printable(text: str) -> str:
    """Return `text` with an escape for each character that could move the cursor, end the line or reorder the text."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else _escaped(character) for character in text)


def _escaped(character: str) -> str:
    """Return the escape of a character. A byte that is not UTF-8 is held as a surrogate, and shown as that byte."""
    return character.encode("unicode_escape").decode().replace("\\udc", "\\x")


def clipped(text: str, width: int) -> str:
    """Return `text`, ending in an ellipsis if it is longer than `width`."""
    return text if len(text) <= width else text[: width - 3] + "..."


def clipped_path(path: str, width: int) -> str:
    """Return a path of at most `width` characters. It loses its folders first, and then the end of its name."""
    if len(path) <= width:
        return path
    start = path.find("/", len(path) - width + 3)
    return f"...{path[start:]}" if start >= 0 else clipped(path.rpartition("/")[2], width)


def wrapped(text: str, first: str = "", rest: str = "  ", width: int = WIDTH) -> list[str]:
    """Return `text` as lines that start with `first` and `rest`. A path or a command stays whole, however long."""
    lines, line, is_empty = [], first, True
    for word in map(printable, words_of(text)):
        if not is_empty and len(line) + 1 + len(word) > width:
            lines.append(line.rstrip())
            line, is_empty = rest, True
        line += word if is_empty else f" {word}"
        is_empty = is_empty and not word
    return [*lines, line]


def columns(rows: list[list[str]], headers: list[str], right: int = 0, style: str = "plain") -> list[str]:
    """Return the lines of a table whose last `right` columns hold numbers."""
    from tabulate import tabulate

    align = ["left"] * (len(headers) - right) + ["right"] * right
    if style == "plain":  # Given a header, tabulate would make each column two characters wider.
        rows, headers = [headers, *rows], []
    table = tabulate(rows, headers, style, colalign=align if rows else None, disable_numparse=True)
    return [line.rstrip() for line in table.split("\n")]
