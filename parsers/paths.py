"""Handles paths as binaries record them, which may be in the style of another operating system."""

import posixpath
from collections.abc import Iterable
from functools import lru_cache

_UNIT_ENDINGS = (".cu", ".hip", ".c", ".cc", ".cpp", ".cxx", ".cl", ".f", ".f90", ".cuf", ".py", ".rs", ".jl")
C_FAMILY_ENDINGS = (".cu", ".hip", ".c", ".cc", ".cpp", ".cxx", ".c++", ".C")
UNKNOWN_ENDING = ".*"  # This follows a source's name if the binary does not record its extension.
_HEADER_ENDINGS = (".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl", ".inc", ".ipp", ".tcc", ".tpp")
_CACHED_PATHS = 4096  # The images of a library list the same few hundred headers again and again.


def is_absolute(path: str) -> bool:
    """Return whether the path is absolute on POSIX or on Windows."""
    return path.startswith(("/", "\\\\")) or (path[:1].isalpha() and path[1:3] in (":\\", ":/"))


def base_name(path: str) -> str:
    """Return the last component of a path with either kind of separator."""
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2]


def stem_of(path: str) -> str:
    """Return the base name without its extension."""
    return posixpath.splitext(base_name(path))[0]


def lacks_ending(source: str) -> bool:
    """Return whether the source's extension is unknown."""
    return source.endswith(UNKNOWN_ENDING)


def joined(folder: str, path: str) -> str:
    """Return `path` resolved against `folder`, if the folder is absolute.

    A relative folder comes from a prefix map, and the path then either includes it already or does not depend on it.
    """
    return posixpath.join(folder, path) if is_absolute(folder) and not is_absolute(path) else path


def normalized(path: str) -> str:
    """Return the path with forward slashes and without redundant components."""
    return posixpath.normpath(path.replace("\\", "/"))


def has_suffix(path: str, suffix: str) -> bool:
    """Return whether the path ends in these whole components: `a.cu` matches `src/a.cu` but not `data.cu`."""
    path, suffix = normalized(path), normalized(suffix)
    return path == suffix or path.endswith("/" + suffix)


def may_be_same_file(one: str, other: str) -> bool:
    """Return whether one path is a suffix of the other. One tool records a path as typed, and another in full."""
    one, other = ("/".join(part for part in components(path) if part != "..") for path in (one, other))
    return has_suffix(one, other) or has_suffix(other, one)


def components(path: str) -> list[str]:
    """Return the folder names and the file name that make up the normalized path."""
    return [part for part in normalized(path).split("/") if part]


def shortest_unique_names(paths: Iterable[str]) -> dict[str, str]:
    """Map each path to its base name, with as many folders as are needed to tell it from the other paths."""
    namesakes: dict[str, list[str]] = {}
    for path in dict.fromkeys(paths):
        namesakes.setdefault(base_name(path), []).append(path)
    short = {}
    for name, alike in namesakes.items():
        parts = {path: tuple(part for part in components(path) if part != "..") for path in alike}
        # This maps each path suffix to the folders that precede it in some path.
        before: dict[tuple[str, ...], set[str]] = {}
        for whole in parts.values():
            for start in range(1, len(whole)):
                before.setdefault(whole[start:], set()).add(whole[start - 1])
        for path, whole in parts.items():
            forks = [start for start in range(1, len(whole)) if len(before[whole[start:]]) > 1]
            short[path] = "/".join(whole[forks[0] - 1 :]) if forks else name
    return short


@lru_cache(_CACHED_PATHS)
def is_header(path: str) -> bool:
    """Return whether the path looks like that of a header file."""
    has_no_ending = "." not in base_name(path)
    return path.lower().endswith(_HEADER_ENDINGS) or (has_no_ending and "include" in components(path))


def main_source(paths: Iterable[str]) -> str | None:
    """Return the likely main source among a unit's files. It is only displayed, and never decides a level."""
    named = [path for path in paths if path and not path.startswith("<") and not is_header(path)]
    return next((path for path in named if path.lower().endswith(_UNIT_ENDINGS)), named[0] if named else None)


def absolute_folders(paths: Iterable[str], folders: Iterable[str] = ()) -> tuple[str, ...]:
    """Return the distinct absolute folders among `folders` and the parents of `paths`."""
    return tuple(filter(is_absolute, dict.fromkeys([*folders, *map(_absolute_parent, paths)])))


@lru_cache(_CACHED_PATHS)
def _absolute_parent(path: str) -> str:
    """Return the folder that an absolute path lies in, and an empty string for a relative path."""
    return (path[: len(path) - len(base_name(path)) - 1] or path) if is_absolute(path) else ""
