"""Checks the width of a report for the terminal."""

import re

_TO_PASTE = r" +export \w+='[^']*'"


def too_wide(report):
    """Return the lines of over 100 columns, other than a lone path and a line to paste, which must stay whole."""
    wide = (line for line in report.splitlines() if len(line) > 100)
    return [line for line in wide if not re.fullmatch(rf"{_TO_PASTE}| *\S*/\S*", line)]
