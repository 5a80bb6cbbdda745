"""nvcc leaves only the stem of a source in an object without debug info."""

import tarfile

import pytest

from debugaudit.parsers.host.nvcc_names import source_for
from support.command import run, run_json
from support.samples import sample

PLAIN = sample("nvidia/bin/plain.o")


def test_no_ending_is_made_up():
    images = run_json(PLAIN).images
    assert {source for image in images for source in image["sources"]} == {"basic.*"}
    assert "basic.cu" not in run(PLAIN, "--require", "lines").out


@pytest.mark.parametrize(
    ("stem", "symbols", "source"),
    [
        ("my-solver", ["__fatbinwrap_34c9caa5_13_my_solver_cpp_b7f0eefb"], "my-solver.cpp"),
        ("my", ["__fatbinwrap_34c9caa5_13_my_solver_cpp_b7f0eefb"], "my.*"),
        ("a", ["_34c9caa5_4_a_cu_b7f0eefb", "_34c9caa5_5_a_cpp_b7f0eefb"], "a.*"),
        ("x_0", [], ""),
    ],
)
def test_a_module_id_gives_the_ending(stem, symbols, source):
    assert source_for(stem, symbols) == source


@pytest.mark.parametrize(
    ("glob", "status"),
    [("basic.cu", 1), ("src/basic.cu", 1), ("*.cpp", 1), ("*.cu", 1), ("b*.cxx", 1), ("basic.cuda", 1), ("m*.cu", 0)],
)
def test_a_filter_selects_what_it_may_mean(glob, status):
    assert run(PLAIN, "--require", "lines", "--allow-empty", "--unit", glob).status == status


def test_a_selected_unit_leaves_no_doubt():
    assert run(PLAIN, "--max", "none", "--fail-on", "mixed-kernels", "--unit", "*.cu").status == 0


def exempting(here, glob):
    (here / "debugaudit.toml").write_text(f'require = "lines"\n[[exempt]]\nunit = "{glob}"\nreason = "It is old."\n')


@pytest.mark.parametrize(
    ("glob", "status"), [("basic.cu", 0), ("basic.*", 0), ("ba*", 0), ("*.cu", 1), ("*.cpp", 1), ("basic.cpp", 1)]
)
def test_an_exemption_covers_only_what_it_means(here, glob, status):
    exempting(here, glob)
    assert run(PLAIN).status == status


def test_a_name_does_not_exempt_two_units_with_one_stem(here):
    with tarfile.open(here / "both.tar", "w") as archive:
        for name in ("cu.o", "cpp.o"):
            archive.add(PLAIN, name)
    exempting(here, "basic.cu")
    assert run("both.tar").status == 1


def test_an_override_that_may_apply_leaves_the_gate_undecided(here):
    (here / "debugaudit.toml").write_text('max = "full"\n[[override]]\nunit = "*.cpp"\nrequire = "lines"\n')
    assert run(PLAIN).status == 3
