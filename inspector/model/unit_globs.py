"""Matches `unit` globs against recorded source names, which nvcc often records without their extension."""

import posixpath

from ...parsers.paths import C_FAMILY_ENDINGS, UNKNOWN_ENDING, has_suffix, lacks_ending
from .globs import Globs, last_component, matches_path, names_one_file


def means(source: str, globs: Globs, has_namesake: bool = False) -> bool:
    """Return whether a glob certainly selects the source.

    One without an ending is selected by a glob that any ending would match. It is also selected by its whole name
    with `.cu`, the only ending that nvcc takes for CUDA by itself, unless that could be the name of another unit.
    """
    if not lacks_ending(source):
        return _matches(source, globs)
    usual = source.removesuffix(UNKNOWN_ENDING) + ".cu"
    is_named = not has_namesake and _matches(usual, tuple(filter(names_one_file, globs)))
    return is_named or all(_matches(name, globs) for name in _spellings(source, ()))


def may_mean(source: str, globs: Globs) -> bool:
    """Return whether a glob selects the source under any ending that it may have."""
    return any(_matches(name, globs) for name in (source, *_spellings(source, globs)))


def _spellings(source: str, globs: Globs) -> list[str]:
    """Return the source with each usual ending and with those of the globs, if its own is not known."""
    if not lacks_ending(source):
        return []
    asked = (posixpath.splitext(last_component(glob))[1] for glob in globs)
    return [source.removesuffix(UNKNOWN_ENDING) + ending for ending in (*C_FAMILY_ENDINGS, *filter(None, asked))]


def _matches(source: str, globs: Globs) -> bool:
    """Return whether a glob matches the source. A source may be recorded as `a.cu` and asked for by its whole path."""
    return matches_path(source, globs) or any(names_one_file(glob) and has_suffix(glob, source) for glob in globs)
