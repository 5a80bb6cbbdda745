"""Matches paths and GPU targets against globs, as people type them."""

import fnmatch
import os
import posixpath
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

Globs = tuple[str, ...]

_ANCHORED = r"\.{0,2}/|[A-Za-z]:/|\.{1,2}$"
_NVIDIA_TARGET = r"^(?:(?:sm|compute)[_-]?(?=[\d*?\[])|(?=\d[\d.]+[af]?$))(?:(\d+)\.)?"
_MOST_DOUBLE_STARS = 4  # Each `**/` doubles the patterns that a glob expands to.


class FileNames(NamedTuple):
    """The names of one file that a `path` glob is matched against."""

    short: tuple[str, ...] = ()
    full: tuple[str, ...] = ()
    """The names that are tried only for a glob that starts at the root, at `.` or at `..`."""


@lru_cache(maxsize=256)
def names_of(path: str, members: tuple[str, ...], project: str, current: str) -> FileNames:
    """Return the spellings of a file or member.

    The folders above the configuration are no part of the project, so only a glob that starts there sees them.
    """
    full = [os.path.join(current, path)]
    with suppress(ValueError):  # On Windows, the file may be on another drive.
        full.append(os.path.relpath(path, project or current))
        if not full[-1].startswith(os.pardir + os.sep):
            path = full[-1]
            full.append(os.sep + path)  # A leading slash anchors a glob to the project, as in .gitignore.
    short = [path, *members, "!".join((path, *members))]
    return FileNames(tuple(dict.fromkeys(short)), (*full, *("!".join((name, *members)) for name in full if members)))


def matches_file(names: FileNames, globs: Globs) -> bool:
    """Return whether a glob matches one of a file's names.

    Unlike a recorded source, a file has a known place, so `./dist` does not mean `build/dist`.
    """
    ignores_case = os.name == "nt"
    for glob in globs:
        is_anchored = bool(re.match(_ANCHORED, _with_slashes(glob)))
        candidates = (*names.short, *names.full) if is_anchored else names.short
        if any(map(_path_matcher(glob, is_anchored, ignores_case), map(_plain, candidates))):
            return True
    return False


def matches_path(path: str, globs: Globs) -> bool:
    """Return whether a glob matches the whole path, its last components, or one of its folders. `*` matches `/` too."""
    return any(_path_matcher(glob, False, False)(_plain(path)) for glob in globs)


def matches_target(targets: Iterable[str], globs: Globs) -> bool:
    """Return whether a glob matches one of the targets, ignoring case."""
    return any(fnmatch.fnmatchcase(target.lower(), glob) for target in targets for glob in _target_globs(globs))


def single_targets(globs: Globs) -> Globs:
    """Split each text that lists several targets."""
    return tuple(word for glob in globs for word in re.findall(r"(?:\[.*?\]|[^,;\s])+", glob))


def names_one_file(glob: str) -> bool:
    """Return whether the glob is a plain file name or path, with an extension and no wildcard."""
    return not (_has_wildcard(glob) or _may_be_folder(glob))


def last_component(glob: str) -> str:
    """Return the part of the glob that a file's base name must match."""
    return "*" if _may_be_folder(glob) else posixpath.basename(_with_slashes(glob))


def _has_wildcard(glob: str) -> bool:
    return any(character in glob for character in "*?[")


def _may_be_folder(glob: str) -> bool:
    name = posixpath.basename(_with_slashes(glob))
    return not (_has_wildcard(name) or "." in name.strip("."))


def _with_slashes(text: str) -> str:
    return text.strip().replace("\\", "/")


def _plain(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


@lru_cache(maxsize=1024)
def _path_matcher(glob: str, is_anchored: bool, ignores_case: bool) -> Callable[[str], object]:
    glob = _plain(glob.strip())
    first, *rest = ("*" if glob == "." else glob).split("**/", _MOST_DOUBLE_STARS)
    spellings = [first]
    for part in rest:
        spellings = [start + folders + part for start in spellings for folders in ("", "*/")]
    spellings += [spelling.replace("[", "[[]") for spelling in spellings]  # Brackets may be a part of the name.
    starts = ("",) if is_anchored else ("", "*/")
    patterns = (start + spelling + end for start in starts for spelling in spellings for end in ("", "/*"))
    expression = "|".join(map(fnmatch.translate, dict.fromkeys(patterns)))
    return re.compile(expression, re.IGNORECASE if ignores_case else 0).match


@lru_cache(maxsize=1024)
def _target_globs(globs: Globs) -> list[str]:
    """Return one normalised glob for each target.

    `SM_80`, `sm80`, `compute_80`, `80` and `8.0` all mean sm_80, and one text may list several targets.
    """
    return [re.sub(_NVIDIA_TARGET, r"sm_\1", word.lower()) for word in single_targets(globs)]
