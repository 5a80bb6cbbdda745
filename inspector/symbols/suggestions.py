"""Suggests what may have been meant by a name that no function has."""

import difflib
import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property

from .matching import NamePattern, callee_of, readable
from .names import without_static_prefix
from .signatures import parse
from .symbol_index import SubstringSearch

_MOST_SUGGESTIONS = 3
# Comparing a name with every known one is slow, and a log of another build can have thousands of unknown names. Those
# after the first few are compared only with the known names that start or end most like them.
_MOST_FULL_SEARCHES, _NEIGHBOURS_PER_SIDE = 10, 10


class NameSuggestions:
    """The symbols of a build, by the names under which people know them."""

    def __init__(self, symbols: Iterable[str]) -> None:
        self._symbols_by_name: dict[str, list[str]] = {}
        for symbol in sorted(set(symbols)):
            self._symbols_by_name.setdefault(_leading_name(symbol), []).append(symbol)
        self._similar: dict[str, list[str]] = {}

    def near(self, wanted: NamePattern) -> list[str]:
        """Return the signatures that have the same name, or else similar names."""
        signature = parse(readable(wanted.bare))
        name = signature.scopes[-1].name if signature else wanted.bare
        if namesakes := self._symbols_by_name.get(name):
            return list(dict.fromkeys(map(readable, namesakes[: 4 * _MOST_SUGGESTIONS])))[:_MOST_SUGGESTIONS]
        if name not in self._similar:
            known = self._symbols_by_name if len(self._similar) < _MOST_FULL_SEARCHES else self._neighbours(name)
            close = difflib.get_close_matches(name, known, _MOST_SUGGESTIONS, cutoff=0.7)
            self._similar[name] = list(dict.fromkeys([*close, *self._containing(name)]))[:_MOST_SUGGESTIONS]
        return self._similar[name]

    def _containing(self, name: str) -> list[str]:
        """Return the known names that contain this one, the shortest first."""
        # A short name counts only as a whole word, as `run` in OpenMP's `__omp_offloading_1_2_run_l7`.
        part = name.lower() if len(name) > 3 else f"_{name.lower()}_"
        return [self._by_length[index] for index in self._search.containing(part)]

    def _neighbours(self, name: str) -> set[str]:
        same_end = (reversed_name[::-1] for reversed_name in _around(name[::-1], self._reversed_in_order))
        return {*_around(name, self._in_order), *same_end}

    @cached_property
    def _by_length(self) -> list[str]:
        return sorted(self._symbols_by_name, key=len)

    @cached_property
    def _search(self) -> SubstringSearch:
        return SubstringSearch(f"_{name.lower()}_" for name in self._by_length)

    @cached_property
    def _in_order(self) -> list[str]:
        return sorted(self._symbols_by_name)

    @cached_property
    def _reversed_in_order(self) -> list[str]:
        return sorted(name[::-1] for name in self._symbols_by_name)


def _around(name: str, in_order: list[str]) -> list[str]:
    """Return the names of a sorted list that would stand next to this one."""
    position = bisect_left(in_order, name)
    return in_order[max(0, position - _NEIGHBOURS_PER_SIDE) : position + _NEIGHBOURS_PER_SIDE]


def _leading_name(symbol: str) -> str:
    """Return the last identifier before any template argument.

    It is read from the mangled symbol, because a library has too many symbols to demangle them all.
    """
    name = symbol = without_static_prefix(callee_of(symbol))
    start = re.match(r"_Z(?:L|(N)K?(?:St)?)?", symbol)
    position = start.end() if start else len(symbol)
    while length := re.match(r"L?(\d{1,4})", symbol[position : position + 5]):
        position += length.end() + int(length[1])
        name = symbol[position - int(length[1]) : position]
        if not (start and start[1]):
            break
    return name
