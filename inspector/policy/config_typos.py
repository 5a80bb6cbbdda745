"""Finds a policy in a TOML file whose table name is almost right, and which would therefore be ignored."""

import re
from collections.abc import Collection, Iterator, Mapping
from difflib import SequenceMatcher
from typing import Any

_OURS = ("tool", "debugaudit")
# This similarity allows one or two typos. The names pip-audit and debugpy score 0.6.
_ALIKE = 0.8


def may_hold_policy(text: str) -> bool:
    """Return whether a file that does not parse mentions our name, or one like it."""
    return _OURS[1] in _letters(text) or any(map(_is_like_ours, set(re.findall(r"[\w-]+", text.replace("\0", "")))))


def misnamed_table(document: Mapping[str, Any], keys: Collection[str]) -> str | None:
    """Return the name of a table that was probably meant to be ours, or None.

    In a deeply nested table our name is usually that of a dependency, so it counts only if it has one of our `keys`.
    """
    our_keys = set(map(_letters, keys))
    for path, table in _tables(document):
        name = ".".join(path)
        endings = (ending.rpartition("tool.")[2] for ending in (path[-1], ".".join(path[-2:])))
        is_shallow = len(path) == 1 or (len(path) == 2 and path[0] == _OURS[0])
        if any(map(_is_like_ours, endings)) and (is_shallow or our_keys.intersection(map(_letters, table))):
            return name if len(path) > 1 or "." not in name else f'"{name}"'
    return None


def _tables(document: Mapping[str, Any]) -> Iterator[tuple[tuple[str, ...], Mapping[str, Any]]]:
    """Yield every table but ours, each with the keys that lead to it."""
    pending: list[tuple[tuple[str, ...], Mapping[str, Any]]] = [((), document)]
    for parent, outer in pending:
        for key, value in outer.items():
            for table in value if isinstance(value, list) else [value]:
                if isinstance(table, dict) and (path := (*parent, key)) != _OURS:
                    yield path, table
                    pending.append((path, table))


def _is_like_ours(name: str) -> bool:
    return SequenceMatcher(None, _letters(name), _OURS[1]).ratio() >= _ALIKE


def _letters(text: str) -> str:
    return re.sub(r"[^a-z]", "", text.lower())
