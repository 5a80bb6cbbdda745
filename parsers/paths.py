"""Paths as binaries record them, which may be those of another operating system."""

import posixpath
from collections.abc import Iterable

_UNIT_ENDINGS = (".cu", ".hip", ".c", ".cc", ".cpp", ".cxx", ".cl", ".f", ".f90", ".cuf", ".py", ".rs", ".jl")


def is_absolute(path: str) -> bool:
    return path.startswith(("/", "\\\\")) or (path[:1].isalpha() and path[1:3] in (":\\", ":/"))


def base_name(path: str) -> str:
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2]


def has_suffix(path: str, suffix: str) -> bool:
    """Whole components only: `a.cu` matches `src/a.cu`, and not `data.cu`."""
    path, suffix = (posixpath.normpath(text.replace("\\", "/")) for text in (path, suffix))
    return path == suffix or path.endswith("/" + suffix)


def main_source(paths: Iterable[str]) -> str | None:
    """A name for a unit that records only a list of files, headers among them. It is shown, and decides no level."""
    named = [path for path in paths if path and not path.startswith("<")]
    return next((path for path in named if path.lower().endswith(_UNIT_ENDINGS)), named[0] if named else None)


def absolute_folders(paths: Iterable[str], folders: Iterable[str] = ()) -> tuple[str, ...]:
    found = [*folders, *(path[: len(path) - len(base_name(path)) - 1] or path for path in paths if is_absolute(path))]
    return tuple(dict.fromkeys(filter(is_absolute, found)))
