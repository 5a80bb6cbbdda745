"""Text as it is shown: names made harmless, shortened and coloured."""

from typing import NamedTuple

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
    functions: bool = False
    colour: bool = False
    verbose: bool = False

    def paint(self, text: str, meaning: str) -> str:
        return f"\x1b[{_COLOURS[meaning]}m{text}\x1b[0m" if self.colour and meaning in _COLOURS else text


def printable(text: str) -> str:
    """Spells out whatever could move the cursor, end the line or reorder the text."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else _spelled(character) for character in text)


def _spelled(character: str) -> str:
    """A byte that is not UTF-8 is held as a surrogate, and shown as that byte."""
    return character.encode("unicode_escape").decode().replace("\\udc", "\\x")


def clipped(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def clipped_path(path: str, width: int) -> str:
    """The folders go first, and then the end of the name, which tends to be the same in many."""
    if len(path) <= width:
        return path
    start = path.find("/", len(path) - width + 3)
    return f"...{path[start:]}" if start >= 0 else clipped(path.rpartition("/")[2], width)


def wrapped(text: str, first: str = "", rest: str = "  ") -> list[str]:
    """Never breaks at a hyphen, so that a flag can be copied."""
    import textwrap  # a report in JSON does without

    lines = textwrap.wrap(printable(text), WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False)
    return lines or [first]


def columns(rows: list[list[str]], headers: list[str], right: int = 0, style: str = "plain") -> list[str]:
    """The last `right` columns hold numbers."""
    from tabulate import tabulate

    align = ["left"] * (len(headers) - right) + ["right"] * right
    if style == "plain":  # as a header, tabulate would make each column two wider
        rows, headers = [headers, *rows], []
    table = tabulate(rows, headers, style, colalign=align if rows else None, disable_numparse=True)
    return [line.rstrip() for line in table.split("\n")]
