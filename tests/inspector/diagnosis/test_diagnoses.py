"""One cause is one diagnosis, and its fix leads where the policy points."""

import re
import zipfile
from pathlib import Path

import pytest

from debugaudit.inspector import Severity, audit
from support.command import run, run_json
from support.samples import ANSWERS, SAMPLES, sample, write

POLICIES = [{}, {"require": "lines"}, {"require": "full"}, {"max": "lines"}, {"max": "none"}]


def fixes(*arguments):
    """Return the fix of the diagnosis that each rule belongs to."""
    return {rule: item["fix"] for item in run_json(*arguments).json["diagnoses"] for rule in item["rules"]}


def test_rules_that_see_one_cause_share_a_diagnosis():
    result = run_json(sample("both19-O2-g.o"), "--require", "full")
    first = result.json["diagnoses"][0]
    assert (first["severity"], first["rules"]) == (
        "error",
        ["below-required", "lowered-by-optimization", "mixed-images"],
    )
    assert "ptxas cannot debug optimised code" in first["cause"]
    assert {found["rule"] for found in result.findings if found["diagnosis"] == first["id"]} == set(first["rules"])
    assert run(sample("both19-O2-g.o"), "--require", "full").out.count("ptxas cannot debug") == 1


def test_the_error_gets_the_cause_that_the_warning_saw():
    result = run_json(sample("host_g.o"), "--require", "full")
    assert result.finding("below-required")["cause"] == result.finding("host-only-debug")["cause"]
    assert "host only" in result.finding("below-required")["cause"]


def test_an_option_of_two_words_is_one_item():
    assert (
        fixes(sample("split_single.o"))["split-dwarf-missing"]["compile"]["add"][0] == "-Xarch_device -gno-split-dwarf"
    )


def test_the_link_has_an_edit_of_its_own():
    fix = fixes(sample("nv19-lto-O2-g.o"), "--require", "full")["below-required"]
    assert (fix["compile"]["add"], fix["link"]["add"]) == (["-Xarch_device -O0"], ["-O0", "-g"])


def test_a_variable_is_data_too():
    fix = fixes(sample("triton.ptx"), "--max", "none")["above-maximum"]
    assert fix["environment"] == {"set": ["TRITON_DISABLE_LINE_INFO=1"], "unset": []}


@pytest.mark.parametrize("name", ANSWERS)
def test_no_report_repeats_a_fix_or_asks_for_nothing(name):
    for policy in POLICIES:
        report = audit(SAMPLES / name, **policy)
        texts = [item.fix.text for item in report.diagnoses if item.fix.text]
        assert len(texts) == len(set(texts))
        assert all(item.fix.text and item.cause for item in report.diagnoses if item.severity is not Severity.NOTE)
        severities = [item.severity for item in report.diagnoses]
        assert severities == sorted(severities, key=list(Severity).index)
        rules = {item.id: set(item.rules) for item in report.diagnoses}
        assert rules == {key: {found.rule for found in report.findings if found.diagnosis == key} for key in rules}


@pytest.mark.parametrize("name", [name for name in ANSWERS if name.startswith("nvidia/")])
def test_no_fix_leads_away_from_the_policy(name):
    for item in audit(SAMPLES / name, require="full").diagnoses:
        assert "-G" not in item.fix.compile.remove and "-lineinfo" not in item.fix.compile.add
    for item in audit(SAMPLES / name, max="none").diagnoses:
        assert not {"-G", "-lineinfo"} & set(item.fix.compile.add)


def test_a_symptom_that_the_policy_wants_is_a_note_without_a_fix():
    assert "-G" in fixes(sample("G.o"))["unoptimized-device-code"]["compile"]["remove"]
    assert fixes(sample("G.o"), "--require", "full")["unoptimized-device-code"]["text"] == ""
    both = run_json(sample("host_g.o"), sample("G.o"), "--max", "none")
    assert (both.finding("host-only-debug")["severity"], both.finding("host-only-debug")["fix"]) == ("note", "")


def test_a_rule_that_the_policy_both_wants_and_forbids_says_so():
    result = run_json(sample("G.o"), "--require", "full", "--fail-on", "unoptimized-device-code")
    assert result.status == 1 and "exempt the rule" in result.finding("unoptimized-device-code")["fix"]


@pytest.mark.parametrize(
    ("gate", "flag"),
    [("--require lines", "-lineinfo"), ("--require lines --max lines", "-lineinfo"), ("--require full", "-G")],
)
def test_a_fix_leads_as_far_as_the_policy_and_no_further(gate, flag):
    found = fixes(sample("host_g.o"), *gate.split())
    assert found["below-required"]["compile"]["add"] == found["host-only-debug"]["compile"]["add"] == [flag]


def test_one_fix_ends_every_error_of_a_link_with_mixed_levels():
    (first, *_) = run_json(sample("rdc_mixed_exe"), "--require", "lines").json["diagnoses"]
    assert set(first["rules"]) >= {"below-required", "mixed-kernels", "stale-debug-info"}
    assert first["fix"]["compile"]["add"] == ["-lineinfo"] and "-G" in first["fix"]["compile"]["remove"]


def test_notes_that_go_away_with_the_debug_info_join_the_error():
    (only,) = run_json(sample("G.o"), "--max", "none").json["diagnoses"]
    assert {"above-maximum", "unoptimized-device-code", "embedded-source", "absolute-paths"} <= set(only["rules"])


def test_naming_a_second_file_leaves_the_advice_for_the_first_alone():
    alone = {rule: fix for name in ("G.o", "host_g.o") for rule, fix in fixes(sample(name)).items()}
    assert fixes(sample("G.o"), sample("host_g.o")) == alone


def test_overrides_can_demand_both_directions(here):
    Path("debugaudit.toml").write_text('max = "none"\n[[override]]\npath = "plain.o"\nrequire = "full"\nmax = "full"\n')
    both = fixes(sample("G.o"), sample("plain.o"))
    assert "-G" in both["above-maximum"]["compile"]["remove"] and both["below-required"]["compile"]["add"] == ["-G"]


def test_equal_evidence_from_many_files_is_one_line(here):
    for number in range(9):
        write(here / f"b/k{number}.o", sample("plain.o"))
    (diagnosis,) = run_json("b", "--require", "lines").json["diagnoses"]
    (seen,) = diagnosis["seen"]
    assert re.search(r"k0\.o, .* and 6 more", seen)


def test_a_prebuilt_image_is_called_that():
    finding = run_json(sample("prebuilt.so"), "--max", "none").finding("above-maximum")
    assert "prebuilt" in finding["cause"] and finding["exemption"] and not finding["flags"]
    assert finding["fix"].startswith("where the image is generated") and "CUTE_DSL_LINEINFO" in finding["fix"]


def test_the_verdict_counts_what_the_findings_count(here):
    write(here / "b/k.o", sample("plain.o"))
    write(here / "b/f.ptx", '.version 8.0\n.target sm_80\n.file 1 "f.cu"\n.visible .func f()\n{\n.loc 1 1 1\nret;\n}\n')
    assert run("b", "--require", "lines").out.endswith("FAIL: 2 of 2 kernels are below line-directives\n")
    write(here / "b/k.o", sample("lineinfo.o"))
    assert run("b", "--require", "lines", "-q").out == "PASS: both kernels are at line-directives or above\n"


def test_a_wheels_table_names_the_library_of_an_object(here):
    with zipfile.ZipFile("inner.zip", "w") as inner, zipfile.ZipFile("p.whl", "w") as wheel:
        inner.write(sample("plain.o"), "k.o")
        inner.close()
        wheel.write("inner.zip")
        wheel.write(sample("G.o"), "g.o")
    assert "\ninner.zip!k.o " in run("p.whl").out


def test_gccs_images_lie_among_the_constants_and_are_its_own():
    findings = run_json(sample("gcc-omp-ptx-g"), "--max", "none").findings
    assert findings and not any("prebuilt image" in finding["cause"] for finding in findings)
