import os

import pytest

from support.command import run, run_json
from support.samples import sample, write


def gate(here, text, name, *flags):
    write(here / "debugaudit.toml", text)
    return run_json(sample(name), *flags)


def test_the_nearest_file_is_used_and_named(here, monkeypatch):
    write(here / "pyproject.toml", '[tool.debugaudit]\nrequire = "full"\n')
    write(here / "sub/pyproject.toml", '[project]\nname = "uses-debugaudit"\n')
    write(here / "sub/deep/pyproject.toml", "not = valid = toml")
    monkeypatch.chdir(here / "sub/deep")
    result = run(sample("plain.o"))
    assert result.status == 1 and f"Configuration: {os.path.normpath('../../pyproject.toml')}" in result.out
    assert run(sample("plain.o"), "--no-config").status == 0
    write(here / "debugaudit.toml", 'max = "none"')
    assert run(sample("plain.o")).status == 0
    assert run(sample("plain.o"), "--config", here / "pyproject.toml").status == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_bom_crlf_and_capitals_are_accepted(here, encoding):
    result = gate(here, 'require = "Lines"\r\nmax = "LINE-TABLES"\r\n'.encode(encoding), "lineinfo.o")
    assert (result.status, result.json["policy"]["require"]) == (0, "line-directives")


def test_flags_win_over_the_file_and_its_overrides(here):
    text = 'require = "full"\nfail-on = ["embedded-source"]\n[[override]]\narch = "sm_*"\nrequire = "full"\n'
    assert gate(here, text, "lineinfo.o").loud_rules == {"below-required", "embedded-source"}
    assert gate(here, text, "lineinfo.o", "--require", "lines", "--fail-on", "mixed-images").status == 0


@pytest.mark.parametrize(
    ("name", "selector", "status"),
    [
        ("both19-O2-g.o", 'arch = "sm_*"', 0),
        ("both19-O2-g.o", 'arch = "gfx*"', 1),
        ("both19-O2-g.o", 'format = ["ptx", "cubin"]', 0),
        ("both19-O2-g.o", 'format = "cubin"\narch = "sm_90"', 1),
        ("both19-O2-g.o", 'path = "llvm-offload/bin/*"', 0),
        ("both19-O2-g.o", 'path = "amd/*"', 1),
        ("rdc_mixed_exe", 'kernel = ["tally", "negate"]', 0),
        ("rdc_mixed_exe", 'kernel = "step"', 1),
        ("rdc_mixed_exe", 'unit = "callee.cu"', 0),
        ("rdc_mixed_exe", 'unit = "caller.cu"', 1),
        ("amd/bin/libmixed.a", 'unit = "a.hip"', 0),
    ],
)
@pytest.mark.parametrize("entry", ['[[override]]\nrequire = "none"', '[[exempt]]\nreason = "known"'])
def test_overrides_and_exemptions_select_alike(here, name, selector, status, entry):
    assert gate(here, f'require = "full"\n{entry}\n{selector}\n', name).status == status


def test_the_last_override_that_matches_wins(here):
    overrides = ['[[override]]\narch = "sm_80"\nrequire = "full"\n', '[[override]]\narch = "sm_*"\nrequire = "lines"\n']
    assert gate(here, "".join(overrides), "lineinfo.o").status == 0
    assert gate(here, "".join(reversed(overrides)), "lineinfo.o").status == 1


def test_an_override_sets_a_rules_severity(here):
    assert gate(here, '[[override]]\nrule = "absolute-paths"\nseverity = "error"', "lineinfo.o").status == 1
    assert not gate(here, '[[override]]\nrule = "host-only-debug"\nseverity = "note"', "host_g.o").loud_rules


def test_a_path_glob_does_not_match_the_folders_above_the_project(tmp_path, monkeypatch):
    project = tmp_path / "third_party/project"
    write(project / "debugaudit.toml", 'max = "none"\n[[exempt]]\npath = "third_party/*"\nreason = "not ours"')
    monkeypatch.chdir(project)
    assert run(write(project / "build/G.o", sample("G.o"))).status == 1
    assert run(write(project / "build/third_party/G.o", sample("G.o"))).status == 0


def test_an_exemption_stays_visible_and_covers_only_its_kernels(here):
    text = 'require = "lines"\n[[exempt]]\nkernel = "fill"\nrule = "below-required"\nreason = "generated code"\n'
    result = gate(here, text + '[[exempt]]\narch = "gfx*"\nreason = "old"\n', "plain.o")
    assert result.status == 1
    found = [(finding["kernels"], finding["exempt"]) for finding in result.findings]
    assert found == [(["_Z5saxpyifPfS_"], None), (["_Z4fillIiEvPT_S0_"], "generated code")]
    for output_format in ("table", "markdown", "html", "sarif"):
        out = run(sample("plain.o"), "--format", output_format).out
        assert "generated code" in out and "Unused exemption for arch" in out


def test_what_cannot_be_seen_passes_only_by_exemption(here):
    blanket = 'require = "lines"\n[[exempt]]\npath = "*"\nreason = "r"\n'
    assert gate(here, blanket, "lto_only_uncompressed.o").status == 0
    cut = write(here / "cut.o", sample("G.o").read_bytes()[:3000])
    assert run(cut).status == 3
    write(here / "debugaudit.toml", blanket + 'rule = "damaged-input"')
    assert run(cut).status == 0


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ('requre = "full"', "unknown key 'requre'; did you mean 'require'?"),
        ('fail_on = ["mixed-images"]', "did you mean 'fail-on'?"),
        ('require = "ful"', "unknown level 'ful'; did you mean 'full'?"),
        ('require = "unknown"', "unknown level"),
        ('fail-on = ["mixed-kernel"]', "did you mean 'mixed-kernels'?"),
        ("require = 3", "'require' must be a level in quotes"),
        ('allow-empty = "yes"', "true or false"),
        ('require = "full"\nmax = "none"', "no build can pass"),
        ('[[exempt]]\narch = "sm_80"', "[[exempt]] number 1: needs a 'reason'"),
        ('[[exempt]]\narch = "sm_80"\nreason = " "', "needs a 'reason'"),
        ('[[exempt]]\nreason = "r"', "would exempt everything"),
        ('[[exempt]]\nkernel = []\narch = "sm_80"\nreason = "r"', "'kernel' is empty"),
        ('[[exempt]]\nformat = "cubn"\nreason = "r"', "did you mean 'cubin'?"),
        ('[exempt]\nreason = "r"', "[[exempt]]"),
        ('[[override]]\narch = "sm_80"', "changes nothing"),
        ('[[override]]\nrule = "below-required"\nseverity = "note"', "use [[exempt]]"),
        ('max = "none"\n[tool.debugaudit]\nrequire = "none"', "stands outside"),
        ("require = ", "is not valid TOML"),
        (b'require = "\xe9"', "is not UTF-8"),
    ],
)
def test_a_mistake_is_bad_usage_in_one_line(here, text, says):
    result = gate(here, text, "G.o")
    assert (result.status, result.out) == (2, "")
    assert result.err.startswith("debugaudit: debugaudit.toml: ") and says in result.err
    assert result.err.count("\n") == 1


def test_a_named_configuration_must_exist_and_hold_a_policy(here):
    assert run(sample("G.o"), "--config", "absent.toml").status == 2
    assert "no [tool.debugaudit]" in run(sample("G.o"), "--config", write(here / "pyproject.toml", "")).err


@pytest.mark.parametrize(("name", "selector"), [("plain.o", 'kernel = "typo"'), ("app_no_sections", 'unit = "a.hip"')])
def test_an_override_that_judges_nothing_does_not_pass(here, name, selector):
    assert gate(here, f'[[override]]\nrequire = "full"\n{selector}', name).status == 3


def test_an_override_by_unit_leaves_unnamed_code_undecided(here):
    text = 'require = "none"\n[[override]]\nunit = "a.hip"\nrequire = "full"'
    assert [gate(here, text, name).status for name in ("app_mixed", "app_no_sections")] == [1, 3]


@pytest.mark.parametrize("text", ["", "# max = 'none'", "allow-empty = true", "[[exempt]]\npath = 'a'\nreason = 'r'"])
def test_a_named_configuration_without_a_policy_is_pointed_out(here, text):
    write(here / "policy.toml", text)
    result = run(sample("G.o"), "--config", "policy.toml")
    assert "policy.toml sets no policy" in result.err and "policy.toml, which sets no policy" in result.out
    result = run_json(sample("G.o"), "--config", "policy.toml", "--max", "full")
    assert (result.err, result.json["policy"]["config_is_idle"]) == ("", not text or text.startswith("#"))


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"[{name}]\nmax = 'none'"
            for name in (
                *("tool.debug-audit", "tool.debug_audit", "tool.DebugAudit", "tool.debugaudt", "tool.dbeugaudit"),
                *("tool.debug.audit", "tool.debugauditor", "tools.debugaudit", "Tool.debugaudit", "debugaudit"),
                *('"tool.debugaudit"', "tool_debugaudit", "tool.poetry.debugaudit", "[tool.debugaudit]"),
            )
        ),
        "[tool]\ndebug-audit = {maximum = 'none'}",
        "[project]\nname = 'p'\ntool.debugaudit.max = 'none'",
        "[tool.debugaudit]\nmax = 'full'\n[[tool.debug-audit.override]]\nmax = 'none'",
        "[tool.debugaudit]\nmax = 'full'\n[[override]]\nmax = 'none'",
        "[tool.debugaudit]\nmax = 'full'\n[[tool.override]]\nmax = 'none'",
        "[tool.debug-audit\nmax = 'none'",
        "[tool.debugadit]\nmax = none",
        "[tool.debugaudit]\nmax = 'none'".encode("utf-16-le"),
        "[tool.debugaudit]\nmax = 'none'".encode("utf-32"),
        "# caf\xe9\n[tool.debugaudit]\nmax = 'none'".encode("latin-1"),
    ],
)
def test_a_near_miss_in_pyproject_is_bad_usage(here, text):
    write(here / "pyproject.toml", text)
    result = run(sample("G.o"))
    assert result.status == 2 and result.err.startswith("debugaudit: pyproject.toml: ")


def test_a_pyproject_in_utf16_is_obeyed(here):
    write(here / "pyproject.toml", "[tool.debugaudit]\nmax = 'none'".encode("utf-16"))
    assert run(sample("G.o")).status == 1


@pytest.mark.parametrize(
    "text",
    [
        "[tool.pip-audit]\nrequire = 'x'\n[tool.debugpy]\nmax = 1\n[tool.abi3audit]\n[tool.auditwheel]\n[tool.debug]",
        "[tool.poetry.dependencies]\ndebugaudit = {version = '*', extras = ['llvm']}",
        "[tool.uv.sources.debugaudit]\npath = '../debugaudit'\n[project.scripts]\ndebug-audit = 'a:b'",
        "[tool.tox.env.debugaudit]\ncommands = []",
        "[tool.scikit-build\ncmake.build-type = 'Debug'",
    ],
)
def test_other_tools_tables_are_left_alone(here, text):
    write(here / "pyproject.toml", text)
    assert run(sample("G.o")).status == 0


@pytest.mark.skipif(os.name == "nt", reason="makes a symbolic link")
def test_a_configuration_that_is_a_broken_link_is_not_passed_over(here):
    (here / "debugaudit.toml").symlink_to("shared/policy.toml")
    assert run(sample("G.o")).status == 2
