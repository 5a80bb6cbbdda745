"""Reads the files that a build system leaves in its folder. A file that cannot be read counts as empty."""

import re
from contextlib import suppress
from pathlib import Path


def text_of(*parts: str | Path) -> str:
    """Return the text of the file whose path has these parts."""
    with suppress(OSError, ValueError):
        if (path := Path(*parts)).is_file():
            return path.read_text("utf-8-sig", "replace")
    return ""


def ninja_paths(text: str) -> list[str]:
    """Return the paths in a list of a Ninja file."""
    return [without_ninja_escapes(name) for name in re.findall(r"(?:\$.|\S)+", text)]


def without_ninja_escapes(text: str) -> str:
    """Return `text` with the character itself in place of `$ `, `$:` and `$$`."""
    return re.sub(r"\$([ :$])", r"\1", text)
