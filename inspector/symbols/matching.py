"""Finds the symbols that a function's name means, as a person types it or a tool prints it."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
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
        self._bare = text.strip().removesuffix(".kd")
        for ellipsis in _ELLIPSES:
            self._bare = self._bare.removeprefix(ellipsis).removesuffix(ellipsis).strip()
        self._is_marked_as_cut = text.strip().startswith(_ELLIPSES) or text.strip().endswith(_ELLIPSES)
        self._is_one_word = re.fullmatch(r"[\w$.]+", self._bare) is not None
        self._signature = None if self._is_marked_as_cut else parse(self._bare)
        self.needle = self._needle()

    def pick(self, symbols: Iterable[str]) -> list[str]:
        """Return the symbols that match best. A name without parameters or template arguments matches all its forms."""
        candidates = [symbol for symbol in symbols if self.needle in symbol]
        exact = [symbol for symbol in candidates if self._is_symbol(symbol)]
        if exact and self._bare.startswith(("_Z", "$")):
            return exact
        whole = [symbol for symbol in candidates if symbol in exact or self._fits(symbol)]
        return self._closest(whole) or [symbol for symbol in candidates if self._is_part_of(symbol)]

    def near(self, symbols: Collection[str], most: int = 3) -> list[str]:
        """Suggest names for a pattern that matches nothing: signatures with the same name, or else similar names."""
        import difflib

        signature = parse(readable(self._bare))
        name = signature.scopes[-1].name if signature else self._bare
        by_name: dict[str, list[str]] = {}
        for symbol in symbols:
            by_name.setdefault(_leading_name(symbol), []).append(symbol)
        if name in by_name:
            return list(dict.fromkeys(map(readable, by_name[name][: 4 * most])))[:most]
        # A short name counts only as a whole word, as `run` in OpenMP's `__omp_offloading_1_2_run_l7`.
        part = name.lower() if len(name) > 3 else f"_{name.lower()}_"
        longer = sorted((known for known in by_name if part in f"_{known.lower()}_"), key=len)
        return list(dict.fromkeys([*difflib.get_close_matches(name, by_name, most, cutoff=0.7), *longer]))[:most]

    def _needle(self) -> str:
        """Return text that every matching symbol contains, so that few symbols need to be demangled."""
        if self._is_one_word:
            return self._bare
        if self._signature:
            names = [scope.name.lstrip("~") for scope in reversed(self._signature.scopes)]
        else:
            names = sorted(self._sure_words.split(), key=len, reverse=True)
        return next((name for name in names if not re.fullmatch(_NOT_SPELLED_OUT, name)), "")

    def _is_symbol(self, symbol: str) -> bool:
        return self._bare in (symbol, callee_of(symbol), without_static_prefix(callee_of(symbol)))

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

    def _is_part_of(self, symbol: str) -> bool:
        """Return whether the pattern could be a truncated form of the symbol's name."""
        if self._is_one_word:
            is_at_an_end = symbol.startswith(self._bare) or symbol.endswith(self._bare)
            is_long = len(self._bare) >= _SHORTEST_CUT_SYMBOL and symbol.startswith("_Z")
            return self._is_marked_as_cut or (is_at_an_end and is_long)
        may_be_cut = self._signature is None or (len(self._bare) >= _SHORTEST_CUT_SIGNATURE and "<" in self._bare)
        if not self.needle or not may_be_cut:
            return False
        rest = _words(readable(symbol))
        *pieces, last = map(str.strip, re.split(rf"\b{_PLACEHOLDER}\b", self._sure_words))
        for piece in filter(None, pieces):
            _, found, rest = rest.partition(piece)
            if not found:
                return False
        return rest.endswith(last) if self._has_its_end else last in rest

    @cached_property
    def _sure_words(self) -> str:
        """The pattern's words, without what truncation has left of a cast, a lambda's number or the last word."""
        words = _words(re.sub(r"^[^(<,]*\)(?=-?\d|\])|\([^(),<]*$", "", self._bare))
        return words if self._has_its_end or words.count(" ") < 3 else words.rpartition(" ")[0]

    @property
    def _has_its_end(self) -> bool:
        return self._bare.removesuffix(" const").endswith(")") and self._bare.count("<") <= self._bare.count(">")

    def _closest(self, symbols: list[str]) -> list[str]:
        if len(symbols) < 2 or not self._has_its_end:
            return symbols
        distances = [self._distance(readable(symbol)) for symbol in symbols]
        least = min(distances)
        return [symbol for symbol, distance in zip(symbols, distances, strict=True) if distance == least]

    def _distance(self, text: str) -> tuple[bool, bool, int]:
        wanted, found = self._signature, parse(text)
        missing = (Counter(tokens_of(self._bare)) - Counter(tokens_of(text))).total()
        if wanted is None or found is None:
            return True, True, missing
        return len(wanted.scopes) != len(found.scopes), not _parameters_fit(wanted, found), missing


@lru_cache(maxsize=1 << 10)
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


@lru_cache(maxsize=1 << 12)
def _words(text: str) -> str:
    """Return the words that demanglers agree on, for a name that cannot be parsed.

    Casts and the numbers of lambdas are left out, since each demangler spells them differently.
    """
    tokens = tokens_of(re.sub(r"\([^()]*\)(?=-?\d)", "", text))
    return " ".join(token for token in tokens if is_word(token) and token[0] != "#")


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
