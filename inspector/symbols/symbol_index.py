"""Looks up many names among many symbols, without comparing each name with each symbol."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate

import stringzilla

from ...parsers.binary.cursor import bytes_of
from .matching import NamePattern, readable, words_of
from .signatures import NameScope, parse


class SubstringSearch:
    """A list of texts that is searched in one piece, which is much faster than searching each in turn."""

    def __init__(self, texts: Iterable[str]) -> None:
        encoded = list(map(bytes_of, texts))
        self._joined = b"".join(encoded)
        self._ends = list(accumulate(map(len, encoded)))

    def containing(self, part: str) -> Iterator[int]:
        """Yield the index of each text that contains `part`, in order."""
        needle, start = bytes_of(part), 0
        if not needle:
            yield from range(len(self._ends))
            return
        while (found := int(stringzilla.find(self._joined, needle, start))) >= 0:
            index = bisect_right(self._ends, found)
            start = self._ends[index]
            if found + len(needle) <= start:
                yield index


class SymbolIndex:
    """The symbols of an image or of a build, ready to be matched against any number of names."""

    def __init__(self, symbols: Iterable[str]) -> None:
        self._symbols = list(dict.fromkeys(symbols))
        self._search = SubstringSearch(self._symbols)
        self._by_needle: dict[str, list[str]] = {}
        self._by_needle_and_scope: dict[str, dict[NameScope, list[str]]] = {}
        self._words_by_needle: dict[str, SubstringSearch] = {}

    def containing(self, needle: str) -> list[str]:
        """Return the symbols that contain this text."""
        if needle in self._by_needle:
            return self._by_needle[needle]
        if symbols := [self._symbols[index] for index in self._search.containing(needle)]:
            self._by_needle[needle] = symbols
        return symbols

    def pick(self, wanted: NamePattern) -> list[str]:
        """Return the symbols that match best, as `NamePattern.pick` does."""
        candidates = self.containing(wanted.needle)
        if not candidates:
            return []
        whole = wanted.pick_whole(self._with_rarest_scope(wanted, candidates))
        return whole or wanted.pick_truncated(self._with_longest_word_run(wanted, candidates))

    def _with_longest_word_run(self, wanted: NamePattern, candidates: list[str]) -> list[str]:
        """Narrow down the functions of which the pattern may be a truncated signature."""
        if not wanted.may_be_cut_signature:
            return candidates
        if wanted.needle not in self._words_by_needle:
            self._words_by_needle[wanted.needle] = SubstringSearch(words_of(readable(name)) for name in candidates)
        found = self._words_by_needle[wanted.needle].containing(max(wanted.word_runs, key=len))
        return [candidates[index] for index in found]

    def _with_rarest_scope(self, wanted: NamePattern, candidates: list[str]) -> list[str]:
        """Narrow down the functions of one name, such as a template's instances, by their arguments or a namespace."""
        if len(wanted.scopes) < 2 and all(scope.arguments is None for scope in wanted.scopes):
            return candidates
        if wanted.needle not in self._by_needle_and_scope:
            self._by_needle_and_scope[wanted.needle] = _by_scope(candidates)
        by_scope = self._by_needle_and_scope[wanted.needle]
        return min((by_scope.get(scope, []) for scope in wanted.scopes), key=len)


def _by_scope(symbols: Iterable[str]) -> dict[NameScope, list[str]]:
    """List each symbol under every component of its name, both with and without the template arguments."""
    by_scope: dict[NameScope, list[str]] = {}
    for symbol in symbols:
        signature = parse(readable(symbol))
        scopes = signature.scopes if signature else ()
        for scope in {*scopes, *(NameScope(scope.name) for scope in scopes)}:
            by_scope.setdefault(scope, []).append(symbol)
    return by_scope
