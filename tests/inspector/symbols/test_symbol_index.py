"""The index and the suggestions, on more names than any sample has."""

import pytest

from debugaudit.inspector.symbols.matching import NamePattern
from debugaudit.inspector.symbols.suggestions import NameSuggestions
from debugaudit.inspector.symbols.symbol_index import SubstringSearch, SymbolIndex

SYMBOLS = ["_Z4scanILi1EEvPi", "_Z4scanILi2EEvPi", "_ZN3geo4scanILi2EEEvPi", "_Z6rescanPi", "scan_all", "$k$_Z4leafi"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("scan", SYMBOLS[:3]),
        ("scan<2>", SYMBOLS[1:3]),
        ("geo::scan", [SYMBOLS[2]]),
        ("void scan<(int)1>(int *)", [SYMBOLS[0]]),
        ("scan<3>", []),
        ("_Z4leafi", [SYMBOLS[5]]),
        ("scan_a...", ["scan_all"]),
        ("Piscan", []),
    ],
)
def test_the_index_picks_the_symbols_that_a_name_means(name, expected):
    assert SymbolIndex(SYMBOLS).pick(NamePattern(name)) == expected


def test_a_match_never_runs_from_one_text_into_the_next():
    search = SubstringSearch(["xa", "ab", "", "é\udcffaa", "aaa"])
    assert [list(search.containing(part)) for part in ("aa", "\udcff", "xaa", "")] == [[3, 4], [3], [], [0, 1, 2, 3, 4]]


def test_every_one_of_many_misspelt_names_gets_the_right_suggestion():
    stems = [first + second + third for first in "bcdfg" for second in "aeiou" for third in "klmnp"]
    suggestions = NameSuggestions(f"{stem}_kernel_{stem}" for stem in stems)
    for stem in stems:
        for misspelt in (f"{stem}_kernl_{stem}", f"x{stem}_kernel_{stem}"):
            assert suggestions.near(NamePattern(misspelt))[0] == f"{stem}_kernel_{stem}"
