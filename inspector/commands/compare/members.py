"""Pairs the files and archive members of two builds, whose folders and version numbers may differ."""

import re
from collections.abc import Callable, Collection

# This matches versions such as 1.2.0 and cpython-311, and the hash that auditwheel puts in a library's name.
_VERSION = r"[-.][0-9a-f]{8}(?=\.)|(?<=[-._])v?\d+(?:\.\d+)*(?![a-z\d])"


def pair(old: Collection[str], new: Collection[str]) -> dict[str, str]:
    """Return a map from each new member to its old counterpart, where it has one.

    Two members are paired by the longest ending of their paths that exactly one member on each side has.
    """
    pairs = {member: member for member in new if member and member in old}
    depth = max((len(_components(member)) for member in (*old, *new)), default=0)
    for length in range(depth, 0, -1):
        for spell in (str, _without_versions):
            taken = set(pairs.values())
            before = _by_ending([member for member in old if member not in taken], length, spell)
            after = _by_ending([member for member in new if member not in pairs], length, spell)
            for ending in before.keys() & after.keys():
                if len(before[ending]) == len(after[ending]) == 1:
                    pairs[after[ending][0]] = before[ending][0]
    return pairs


def _by_ending(members: list[str], length: int, spell: Callable[[str], str]) -> dict[str, list[str]]:
    endings: dict[str, list[str]] = {}
    for member in filter(None, members):
        endings.setdefault(spell("/".join(_components(member)[-length:])), []).append(member)
    return endings


def _components(member: str) -> list[str]:
    return re.split(r"[/\\!]", member)


def _without_versions(name: str) -> str:
    return re.sub(_VERSION, "", name)
