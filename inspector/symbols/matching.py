"""Finds the symbols that a function's name means, as a person types it or a tool prints it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

from .names import demangled, without_static_prefix
from .signatures import NameScope, Signature, is_word, parse, tokens_of

_ELLIPSES = ("...", "\N{HORIZONTAL ELLIPSIS}")
# A shorter text is never treated as truncated, or `add(int)` would match the end of `vector_add(int)`.
_SHORTEST_CUT_SIGNATURE, _SHORTEST_CUT_SYMBOL = 80, 16
_PLACEHOLDER = r"T\d+"  # NVIDIA's tools leave a template's parameters unfilled.
# A mangled name abbreviates these words.
_NOT_SPELLED_OUT = (
    r"operator.*|lambda.*|T?\d+|#\d+|void|bool|char|short|int|long|float|double|(?:un)?signed|__int128|_Float16"
    r"|std|allocator|(?:basic_)?(?:string|i?o?stream)|char_traits|decltype|nullptr(?:_t)?|w?char\d*_t"
)


def callee_of(symbol: str) -> str:
    """Return the function in a `$kernel$function` symbol, and any other symbol unchanged.

    ptxas gives such a name to a function that it placed inside a kernel's section.
    """
    return (symbol.startswith("$") and symbol[1:].partition("$")[2]) or symbol


def readable(symbol: str) -> str:
    """Return the demangled name of the function that a symbol stands for."""
    return demangled(callee_of(symbol))


class NamePattern:
    """A function's name, which may be mangled, demangled or truncated, to be matched against symbols.

    With `in_full`, a signature must name all its namespaces, as a tool's does. A person may leave some out.
    """

    def __init__(self, text: str, in_full: bool = False) -> None:
        self.text = text
        self._in_full = in_full
        self.bare = text.strip().removesuffix(".kd")
        for ellipsis in _ELLIPSES:
            self.bare = self.bare.removeprefix(ellipsis).removesuffix(ellipsis).strip()
        self._is_marked_as_cut = text.strip().startswith(_ELLIPSES) or text.strip().endswith(_ELLIPSES)
        self._is_one_word = re.fullmatch(r"[\w$.]+", self.bare) is not None
        self._signature = None if self._is_marked_as_cut else parse(self.bare)
        self.scopes = self._signature.scopes if self._signature else ()
        self.needle = self._needle()

    def pick(self, symbols: Iterable[str]) -> list[str]:
        """Return the symbols that match best. A name without parameters or template arguments matches all its forms."""
        candidates = [symbol for symbol in symbols if self.needle in symbol]
        return self.pick_whole(candidates) or self.pick_truncated(candidates)

    def pick_whole(self, candidates: Sequence[str]) -> list[str]:
        """Return the best matches for the pattern as a whole name. All candidates must contain the needle."""
        exact = [symbol for symbol in candidates if self._is_symbol(symbol)]
        if exact and self.bare.startswith(("_Z", "$")):
            return exact
        return self._closest([symbol for symbol in candidates if symbol in exact or self._fits(symbol)])

    def pick_truncated(self, candidates: Sequence[str]) -> list[str]:
        """Return the symbols of whose names the pattern could be a truncated form. All must contain the needle."""
        if self._is_one_word:
            return list(candidates if self._is_marked_as_cut else filter(self._is_an_end_of, candidates))
        return list(filter(self._is_part_of, candidates)) if self.may_be_cut_signature else []

    @property
    def may_be_cut_signature(self) -> bool:
        """Whether the pattern may be a truncated signature, which matches by its `word_runs`."""
        is_long_template = len(self.bare) >= _SHORTEST_CUT_SIGNATURE and "<" in self.bare
        return not self._is_one_word and bool(self.needle) and (self._signature is None or is_long_template)

    def _needle(self) -> str:
        """Return text that every matching symbol contains, so that few symbols need to be demangled."""
        if self._is_one_word:
            return self.bare
        if self._signature:
            names = [scope.name.lstrip("~") for scope in reversed(self._signature.scopes)]
        else:
            names = sorted(self._sure_words.split(), key=len, reverse=True)
        return next((name for name in names if not re.fullmatch(_NOT_SPELLED_OUT, name)), "")

    def _is_symbol(self, symbol: str) -> bool:
        return self.bare in (symbol, callee_of(symbol), without_static_prefix(callee_of(symbol)))

    def _fits(self, symbol: str) -> bool:
        wanted, found = self._signature, parse(readable(symbol))
        if wanted is None or found is None or not _scopes_fit(wanted.scopes, found.scopes):
            return False
        if wanted.parameters is None:
            return True
        if self._in_full and len(wanted.scopes) != len(found.scopes):
            return False
        # Demanglers disagree on the parameters of a template, so there they only choose among overloads.
        is_template = any(scope.arguments is not None for scope in wanted.scopes)
        return is_template or found.parameters is None or _parameters_fit(wanted, found)

    def _is_an_end_of(self, symbol: str) -> bool:
        is_long = len(self.bare) >= _SHORTEST_CUT_SYMBOL and symbol.startswith("_Z")
        return is_long and (symbol.startswith(self.bare) or symbol.endswith(self.bare))

    def _is_part_of(self, symbol: str) -> bool:
        """Return whether the pattern's words occur in the symbol's demangled name, in their order."""
        rest = words_of(readable(symbol))
        *pieces, last = self.word_runs
        for piece in filter(None, pieces):
            _, found, rest = rest.partition(piece)
            if not found:
                return False
        return rest.endswith(last) if self._has_its_end else last in rest

    @cached_property
    def word_runs(self) -> list[str]:
        """The runs of the pattern's words between its placeholders."""
        return [piece.strip() for piece in re.split(rf"\b{_PLACEHOLDER}\b", self._sure_words)]

    @cached_property
    def _sure_words(self) -> str:
        """The pattern's words, without what truncation has left of a cast, a lambda's number or the last word."""
        words = words_of(re.sub(r"^[^(<,]*\)(?=-?\d|\])|\([^(),<]*$", "", self.bare))
        return words if self._has_its_end or words.count(" ") < 3 else words.rpartition(" ")[0]

    @cached_property
    def _has_its_end(self) -> bool:
        return self.bare.removesuffix(" const").endswith(")") and self.bare.count("<") <= self.bare.count(">")

    def _closest(self, symbols: list[str]) -> list[str]:
        if len(symbols) < 2 or not self._has_its_end:
            return symbols
        distances = [self._distance(readable(symbol)) for symbol in symbols]
        least = min(distances)
        return [symbol for symbol, distance in zip(symbols, distances, strict=True) if distance == least]

    def _distance(self, text: str) -> tuple[bool, bool, int]:
        wanted, found = self._signature, parse(text)
        missing = (Counter(tokens_of(self.bare)) - Counter(tokens_of(text))).total()
        if wanted is None or found is None:
            return True, True, missing
        return len(wanted.scopes) != len(found.scopes), not _parameters_fit(wanted, found), missing


@lru_cache(maxsize=1 << 14)
def name_pattern(text: str, in_full: bool = False) -> NamePattern:
    """Return a cached `NamePattern`. A log repeats a few names, and each is looked up in every image."""
    return NamePattern(text, in_full)


def _scopes_fit(wanted: tuple[NameScope, ...], found: tuple[NameScope, ...]) -> bool:
    """Return whether the scopes match. Any namespace may be left out, as in `cub::DeviceScanKernel`."""

    def fits(one: NameScope, other: NameScope) -> bool:
        return one.name == other.name and one.arguments in (None, other.arguments)

    outer = iter(found[:-1])
    return fits(wanted[-1], found[-1]) and all(any(fits(scope, other) for other in outer) for scope in wanted[:-1])


def _parameters_fit(wanted: Signature, found: Signature) -> bool:
    mine, theirs = wanted.parameters or (), found.parameters or ()
    if mine and mine[-1].endswith("..."):  # A parameter pack matches any number of parameters.
        mine, theirs = mine[:-1], theirs[: len(mine) - 1]
    return len(mine) == len(theirs) and all(
        one == other or re.search(rf"\b{_PLACEHOLDER}\b", one) for one, other in zip(mine, theirs, strict=True)
    )


@lru_cache(maxsize=1 << 14)
def words_of(text: str) -> str:
    """Return the words that demanglers agree on, for a name that cannot be parsed.

    Casts and the numbers of lambdas are left out, since each demangler spells them differently.
    """
    tokens = tokens_of(re.sub(r"\([^()]*\)(?=-?\d)", "", text))
    return " ".join(token for token in tokens if is_word(token) and token[0] != "#")
