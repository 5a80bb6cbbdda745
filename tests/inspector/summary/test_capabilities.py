"""The closing sentences claim only what was checked, and say what to do next."""

import pytest

from debugaudit.inspector.scan import default_checks
from support.command import run, run_json
from support.samples import sample


def summary(arguments):
    name, *flags = arguments.split()
    return run_json(sample(name), *flags).json["summary"]


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ("exe_G", "You can profile by line, set breakpoints and read variables."),
        ("lineinfo.o", "You can profile by line and set breakpoints. For variables, "),
        ("plain.o", "For source lines, add -lineinfo. For variables, add -G."),
        ("none.o", "For source lines, add -Xarch_device -gline-tables-only"),
        ("toy_none.hsaco", "run again with --require lines or --require full"),
        ("full_O2.o", "Do not expect to read variables: see variables-optimized-out."),
        ("x86-22-O2-g", "% of the variables"),
        ("line_directives.o", "Do not expect to profile by line or set breakpoints: see lines-unreachable."),
        ("libthin.a", "In only some of the copies, you can profile by line"),
        ("rdc_mixed_exe", "In 1 of 3 kernels, you can"),
        ("rdc_mixed_exe", "To debug the host too, add -g."),
        ("cl-ocl100.spv", "If later steps keep the debug info, you can"),
        ("zebin-g.bin", "ZET_ENABLE_PROGRAM_DEBUGGING=1"),
    ],
)
def test_it_says_what_can_be_done_and_what_comes_next(arguments, says):
    assert says in summary(arguments)


@pytest.mark.parametrize("name", ["full_O2.o", "split_missing.o", "G_dopt.o"])
def test_variables_that_may_be_gone_are_not_promised(name):
    assert not any("can " in part and "read variables" in part for part in summary(name).split(". "))


def test_variables_that_were_not_counted_are_not_promised(monkeypatch):
    monkeypatch.setattr(default_checks, "MOST_BYTES_PER_FILE", 0)
    assert "read variables" not in summary("exe_G") and "add --deep" in summary("exe_G")
    assert "read variables" in summary("exe_G --deep")
    assert run(sample("full_O2.o"), "--fail-on", "variables-optimized-out").status == 1


def test_the_bound_of_a_run_is_spent_in_the_order_of_the_inputs(monkeypatch):
    monkeypatch.setattr(default_checks, "MOST_BYTES_PER_RUN", 3000)
    files = run_json(sample("bare.hsaco"), sample("chain_O2.hsaco")).json["files"]
    fired = [any(finding["rule"] == "variables-optimized-out" for finding in file["findings"]) for file in files]
    assert fired == [True, False]


def test_a_stripped_host_is_pointed_out_once_with_or_without_a_policy():
    for flags in ((), ("--require", "lines")):
        assert " ".join(run(sample("both19-O2-g-stripped"), *flags).out.split()).count("no debugging symbols") == 1


def test_a_gate_that_is_met_is_not_told_of_higher_levels():
    assert "For variables" not in run(sample("lineinfo.o"), "--require", "lines").out


@pytest.mark.parametrize(
    ("flag", "offer"), [("--arch", "sm_80."), ("--kernel", "fill or saxpy."), ("--unit", "basic.cu.")]
)
@pytest.mark.parametrize("gate", [(), ("--require", "lines")])
def test_a_filter_that_selects_nothing_lists_what_is_there(flag, offer, gate):
    assert f"{flag} can select {offer}" in " ".join(run(sample("lineinfo.o"), flag, "sm_1", *gate).out.split())


def test_what_a_filter_could_select_is_redacted():
    assert "saxpy" not in run(sample("lineinfo.o"), "--kernel", "other", "--redact-names").out
