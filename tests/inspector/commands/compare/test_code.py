"""`compare --code` on the samples. The toolchain tests check its figures against the vendors' tools."""

import pytest

from debugaudit.inspector import compare_code
from support.command import run, run_json
from support.samples import sample, write

PLAIN, LINES, DEBUG = sample("plain.o"), sample("lineinfo.o"), sample("G.o")


@pytest.mark.parametrize(("old", "new"), [("plain.o", "lineinfo.o"), ("none.o", "host_only_g.o")])
def test_lines_leave_the_code_alone(old, new):
    result = compare_code(sample(old), sample(new))
    assert (result.exit_status, result.different, result.uncompared) == (0, [], []) and result.same >= 2


def test_device_debug_changes_it():
    result = run_json("compare", PLAIN, DEBUG, "--code")
    assert result.status == 1
    assert {change["name"] for change in result.json["different"]} == {"_Z5saxpyifPfS_", "_Z4fillIiEvPT_S0_"}
    assert all("-G" in change["cause"] for change in result.json["different"])


@pytest.mark.parametrize("output", ["table", "markdown"])
def test_every_format_has_both_figures(output):
    (change,) = compare_code(PLAIN, DEBUG, kernel="saxpy").different
    out = run("compare", PLAIN, DEBUG, "--code", "--format", output).out
    assert f"{change.old.resources.registers} -> {change.new.resources.registers}" in out
    assert f"{change.old.size:,} -> {change.new.size:,}" in out and "saxpy(int, float, float*, float*)" in out


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("ptx_only.o", "ptx_only.o", "only ptx"),
        ("plain.o", "ptx_only.o", "only the old build"),
        ("twice.ltoir", "twice.ltoir", "cannot be read"),
        ("zebin-g.bin", "zebin-g.bin", "not compared"),
        ("chain_sm80.cubin", "chain_sm100.cubin", "only the new build"),
        ("no_device_code.o", "no_device_code.o", "No machine code"),
    ],
)
def test_what_cannot_be_compared_never_passes(old, new, why):
    result = run_json("compare", sample(old), sample(new), "--code")
    assert result.status == 3 and why in result.out


@pytest.mark.parametrize("extra", ["chain_sm80.cubin", "ptx_only.o", "twice.ltoir", "zebin-g.bin"])
def test_equal_code_beside_it_does_not_pass_either(tmp_path, extra):
    write(tmp_path / "new/k.o", LINES)
    write(tmp_path / "new/extra", sample(extra))
    result = compare_code(PLAIN, tmp_path / "new")
    assert (result.exit_status, result.same, result.different) == (3, 2, [])


def test_damage_never_passes(tmp_path):
    write(tmp_path / "k.o", LINES)
    write(tmp_path / "cut.cubin", sample("chain_sm80.cubin").read_bytes()[:900])
    result = compare_code(PLAIN, tmp_path)
    assert (result.exit_status, result.same) == (3, 2) and result.troubles


def test_copies_are_compared_member_by_member(tmp_path):
    for build, sources in (("old", (PLAIN, DEBUG)), ("new", (DEBUG, PLAIN))):
        write(tmp_path / build / "a.o", sources[0])
        write(tmp_path / build / "b.o", sources[1])
    changes = compare_code(tmp_path / "old", tmp_path / "new", kernel="saxpy").different
    assert sorted(change.member for change in changes) == ["a.o", "b.o"]


def test_a_changed_copy_is_not_hidden_by_an_equal_one(tmp_path):
    write(tmp_path / "a.o", PLAIN)
    write(tmp_path / "b.o", DEBUG)
    assert compare_code(PLAIN, tmp_path).exit_status == compare_code(tmp_path, PLAIN).exit_status == 1


def test_redaction(tmp_path):
    write(tmp_path / "vault/recipe.o", DEBUG)
    out = run_json("compare", PLAIN, tmp_path / "vault", "--code", "--redact-names").out
    assert not any(secret in out for secret in ("vault", "recipe", "saxpy", "blend"))


def test_bad_usage(tmp_path):
    run(PLAIN, "--functions", "--format", "json", "-o", tmp_path / "saved.json")
    assert "holds no machine code" in run("compare", tmp_path / "saved.json", LINES, "--code").err
    for more in ([DEBUG], ["--stages"], ["--fail-on", "rose"]):
        assert run("compare", PLAIN, LINES, *more, "--code").status == 2


def test_a_row_with_equal_figures_is_explained(tmp_path):
    old, nop = sample("chain_sm80.cubin"), bytes.fromhex("1879000000000000 0000000000c00f00")
    new = write(tmp_path / "new.cubin", old.read_bytes().replace(nop, nop[:-3] + b"\xc2\x0f\0"))
    assert "same size but other instructions" in run("compare", old, new, "--code").out
    assert "same size" not in run("compare", PLAIN, DEBUG, "--code").out
