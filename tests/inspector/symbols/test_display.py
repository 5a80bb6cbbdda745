"""The names under which kernels are shown and selected."""

import pytest

from debugaudit.inspector.model.selection import matches_name
from debugaudit.inspector.symbols.display import display_name, distinct_names

REGION = "__omp_offloading_fe00_19804c__ZN4Grid5relaxEv_l3"


def test_an_openmp_kernel_is_shown_by_its_function_and_line():
    assert display_name(REGION) == "target region Grid::relax():3"


@pytest.mark.parametrize("glob", ["relax", "Grid::relax", "Grid::relax:3", "Grid::relax():3", "Grid::*", REGION])
def test_an_openmp_kernel_is_selected_by_them(glob):
    assert matches_name(REGION, (glob,))


def test_another_line_or_function_selects_nothing():
    assert not matches_name(REGION, ("relax:4", "Grid", "rela"))


def test_gccs_kernel_is_selected_by_its_function():
    assert matches_name("bump$_omp_fn$0", ("bump",))


def test_long_names_are_cut_where_they_do_not_differ():
    start = "void layer::launch<" + "layer::implementation::Range<" * 6
    names = distinct_names([f"{start}{functor}{'>' * 7}(int)" for functor in ("Advect", "AdvectFast", "Diffuse")], 80)
    assert [name.partition(">")[0] for name in names] == [
        f"layer::launch<...{functor}" for functor in ("Advect", "AdvectFast", "Diffuse")
    ]
    assert max(map(len, names)) <= 80


def test_regions_that_would_look_alike_keep_their_symbols():
    symbols = [REGION, REGION + "_1"]
    assert distinct_names(symbols, 80) == symbols
