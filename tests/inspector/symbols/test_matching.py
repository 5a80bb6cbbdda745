"""The spellings are those of cu++filt 13 and GNU c++filt for these symbols, which are in samples/frames."""

import pytest

from debugaudit.inspector.symbols.matching import NamePattern
from debugaudit.inspector.symbols.signatures import abridged, without_parameters

SYMBOLS = [
    "_ZN5tiles2v25scaleILi256ELb1EL4Mode1EfEEvPKT2_PS3_",
    "_ZN5tiles2v25scaleILi128ELb0EL4Mode0EiEEvPKT2_PS3_",
    "_Z4eachIZ6launchPfPiEUliE_EvT_",
    "_Z4eachIZ6launchPfPiEUliE0_EvT_",
    "_Z5storePi",
    "_Z5storePfPKf",
]
WIDE, PLAIN, FIRST_LAMBDA, SECOND_LAMBDA, STORE_INT, STORE_FLOAT = SYMBOLS


@pytest.mark.parametrize(
    ("text", "symbol"),
    [
        ("void tiles::v2::scale<(int)256, (bool)1, (Mode)1, float>(const T4 *, T4 *)", WIDE),
        ("void each<launch(float *, int *)::[lambda(int) (instance 1)]>(T1)", FIRST_LAMBDA),
        ("void each<launch(float *, int *)::[lambda(int) (instance 2)]>(T1)", SECOND_LAMBDA),
        ("store(float *, const float *)", STORE_FLOAT),
        ("void tiles::v2::scale<256, true, (Mode)1, float>(float const*, float*)", WIDE),
        ("void each<launch(float*, int*)::{lambda(int)#1}>(launch(float*, int*)::{lambda(int)#1})", FIRST_LAMBDA),
        ("void each<launch(float*, int*)::{lambda(int)#2}>(launch(float*, int*)::{lambda(int)#2})", SECOND_LAMBDA),
        ("store(float*, float const*)", STORE_FLOAT),
        ("void tiles::v2::scale<int=256, bool=1, Mode=1, float>(float const *, float*)", WIDE),  # cuda-memcheck
        ("...ale<(int)128, (bool)0, (Mode)0, int>(const T4 *, T4 *)", PLAIN),
        ("void tiles::v2::scale<(int)256, (bool)1, (Mo", WIDE),
        (WIDE[:30], WIDE),
    ],
)
def test_a_tools_spelling_means_one_symbol(text, symbol):
    assert NamePattern(text, in_full=True).pick(SYMBOLS) == [symbol]


@pytest.mark.parametrize(
    ("text", "symbols"),
    [
        ("scale", [WIDE, PLAIN]),
        ("tiles::scale", [WIDE, PLAIN]),
        ("store", [STORE_INT, STORE_FLOAT]),
        ("other::scale", []),
        ("tiles", []),
        ("tore", []),
        ("store(long*)", []),
        ("scale<64, true, (Mode)1, float>", []),
    ],
)
def test_what_a_person_types(text, symbols):
    assert NamePattern(text).pick(SYMBOLS) == symbols


def test_a_name_cut_at_the_front_means_all_that_end_so():
    text = "unch(float *, int *)::[lambda(int) (instance 2)]>(T1)"
    assert NamePattern(text, in_full=True).pick(SYMBOLS) == [FIRST_LAMBDA, SECOND_LAMBDA]


def test_a_tool_leaves_no_namespace_out():
    assert NamePattern("void scale<256, true, (Mode)1, float>(float const*, float*)", in_full=True).pick(SYMBOLS) == []


@pytest.mark.parametrize(
    ("text", "short"),
    [
        ("void cub::CUB_1::detail::Agent<int, a::B<3>>::load<true>(int*) const", "cub::Agent<...>::load<...>"),
        ("ns::plain(int, float)", "ns::plain"),
        ("cut>(int)", "cut>(int)"),
    ],
)
def test_abridged(text, short):
    assert abridged(text) == short


@pytest.mark.parametrize(
    ("text", "short"),
    [
        ("unsigned long const* geo::norm<double, 3>(double*, void (*)(int))", "geo::norm<double, 3>"),
        ("Vec<unsigned int, 2>::operator()(float const*) const", "Vec<unsigned int, 2>::operator()"),
        ("void (anonymous namespace)::k<true>(int)", "(anonymous namespace)::k<true>"),
        ("Half::operator unsigned long() const", "Half::operator unsigned long"),
        ("plain", "plain"),
    ],
)
def test_without_parameters(text, short):
    assert without_parameters(text) == short
