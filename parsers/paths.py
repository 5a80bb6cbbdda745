"""Paths as binaries record them, which may be those of another operating system."""

import posixpath
from collections.abc import Iterable

_UNIT_ENDINGS = (".cu", ".hip", ".c", ".cc", ".cpp", ".cxx", ".cl", ".f", ".f90", ".cuf", ".py", ".rs", ".jl")
C_FAMILY_ENDINGS = (".cu", ".hip", ".c", ".cc", ".cpp", ".cxx", ".c++", ".C")
UNKNOWN_ENDING = ".*"  # stands after a source's name where the bytes give no ending
_HEADER_ENDINGS = (".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl", ".inc", ".ipp", ".tcc", ".tpp")


def is_absolute(path: str) -> bool:
    return path.startswith(("/", "\\\\")) or (path[:1].isalpha() and path[1:3] in (":\\", ":/"))


def base_name(path: str) -> str:
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2]


def stem_of(path: str) -> str:
    return posixpath.splitext(base_name(path))[0]


def lacks_ending(source: str) -> bool:
    return source.endswith(UNKNOWN_ENDING)


def joined(folder: str, path: str) -> str:
    """A relative folder comes from a prefix map, and the path then has it already or is meant from anywhere."""
    return posixpath.join(folder, path) if is_absolute(folder) and not is_absolute(path) else path


def normalized(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


def has_suffix(path: str, suffix: str) -> bool:
    """Whole components only: `a.cu` matches `src/a.cu`, and not `data.cu`."""
    path, suffix = normalized(path), normalized(suffix)
    return path == suffix or path.endswith("/" + suffix)


def may_be_same_file(one: str, other: str) -> bool:
    """One tool records a path as it was typed, and another in full."""
    one, other = ("/".join(part for part in components(path) if part != "..") for path in (one, other))
    return has_suffix(one, other) or has_suffix(other, one)


def components(path: str) -> list[str]:
    return [part for part in normalized(path).split("/") if part]


def shortest_unique_names(paths: Iterable[str]) -> dict[str, str]:
    """Leads from each path to its base name, with as many folders as it takes to tell it from the other files."""
    namesakes: dict[str, list[str]] = {}
    for path in dict.fromkeys(paths):
        namesakes.setdefault(base_name(path), []).append(path)
    short = {}
    for name, alike in namesakes.items():
        parts = {path: tuple(part for part in components(path) if part != "..") for path in alike}
        # For each ending, the folders that come before it in some path.
        before: dict[tuple[str, ...], set[str]] = {}
        for whole in parts.values():
            for start in range(1, len(whole)):
                before.setdefault(whole[start:], set()).add(whole[start - 1])
        for path, whole in parts.items():
            forks = [start for start in range(1, len(whole)) if len(before[whole[start:]]) > 1]
            short[path] = "/".join(whole[forks[0] - 1 :]) if forks else name
    return short


def is_header(path: str) -> bool:
    has_no_ending = "." not in base_name(path)
    return path.lower().endswith(_HEADER_ENDINGS) or (has_no_ending and "include" in components(path))


def main_source(paths: Iterable[str]) -> str | None:
    """A name for a unit that records only a list of files, headers among them. It is shown, and decides no level."""
    named = [path for path in paths if path and not path.startswith("<") and not is_header(path)]
    return next((path for path in named if path.lower().endswith(_UNIT_ENDINGS)), named[0] if named else None)


def absolute_folders(paths: Iterable[str], folders: Iterable[str] = ()) -> tuple[str, ...]:
    found = [*folders, *(path[: len(path) - len(base_name(path)) - 1] or path for path in paths if is_absolute(path))]
    return tuple(dict.fromkeys(filter(is_absolute, found)))
