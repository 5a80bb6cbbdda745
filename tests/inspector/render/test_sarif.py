"""tests/toolchains validates the same output against the official schema."""

import json

from debugaudit.inspector import audit
from debugaudit.inspector.render import render
from debugaudit.inspector.render.text import RenderOptions
from support.command import run
from support.containers import fatbin, fatbin_entry, ptx
from support.samples import sample, write


def sarif(*arguments):
    (only_run,) = run(*arguments, "--format", "sarif").json["runs"]
    return only_run


def fingerprints(log):
    return [result["partialFingerprints"]["primaryLocationLineHash"] for result in log["results"]]


def notices(log):
    return [notice["message"]["text"] for notice in log["invocations"][0]["toolExecutionNotifications"]]


def test_results_point_at_rules_files_and_kernels(here):
    write(here / "my build/a.out", sample("rdc_mixed_exe"))
    log = sarif("my build/a.out", "--require", "lines")
    first = log["results"][0]
    assert (first["ruleId"], first["level"]) == ("below-required", "error")
    assert "tally(int*)" in first["message"]["text"] and "Fix: " in first["message"]["text"]
    assert first["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "my%20build/a.out"
    rules = log["tool"]["driver"]["rules"]
    assert all(rules[result["ruleIndex"]]["id"] == result["ruleId"] for result in log["results"])


def test_an_undecided_run_is_not_a_clean_one():
    log = sarif(sample("no_device_code.o"), "--require", "lines")
    (invocation,) = log["invocations"]
    assert (log["results"], invocation["executionSuccessful"]) == ([], False)
    assert "nothing to judge" in invocation["toolExecutionNotifications"][0]["message"]["text"]


def test_what_github_requires_is_there():
    log = sarif(sample("G.o"), "--max", "none")
    for rule in log["tool"]["driver"]["rules"]:
        assert 0 < len(rule["shortDescription"]["text"]) < len(rule["fullDescription"]["text"]) <= 1024
        assert rule["help"]["text"]
    for result in log["results"]:
        region = result["locations"][0]["physicalLocation"]["region"]
        assert region.keys() == {"startLine", "startColumn", "endLine", "endColumn"}
    assert len(set(fingerprints(log))) == len(log["results"]) > 1


def test_an_exempt_finding_opens_no_alert_and_stays_on_record(here):
    assert [result["ruleId"] for result in sarif(sample("host_g.o"))["results"]] == ["host-only-debug"]
    write(here / "debugaudit.toml", '[[exempt]]\nrule = "host-only-debug"\nreason = "on purpose"')
    log = sarif(sample("host_g.o"))
    assert log["results"] == []
    assert any("host-only-debug" in notice and "on purpose" in notice for notice in notices(log))


def test_a_fingerprint_outlives_new_words_and_one_more_kernel(here):
    write(here / "k.fatbin", fatbin(fatbin_entry(ptx("one"))))
    before = fingerprints(sarif("k.fatbin", "--require", "lines"))
    write(here / "k.fatbin", fatbin(fatbin_entry(ptx("other")), fatbin_entry(ptx("one"))))
    assert fingerprints(sarif("k.fatbin", "--require", "lines")) == before

    report = audit("k.fatbin", require="lines")
    (file,) = report.files
    reworded = tuple(finding._replace(message="a", seen=("b",), cause="c", fix="d") for finding in file.findings)
    text = render(report._replace(files=(file._replace(findings=reworded),)), "sarif", RenderOptions())
    assert fingerprints(json.loads(text)["runs"][0]) == before


def test_thirty_thousand_findings_are_cut_to_what_github_shows_with_the_errors_first():
    report = audit(sample("G.o"), max="none")
    (file,) = report.files
    files = tuple(file._replace(path=f"{number}.o") for number in range(30_000 // len(file.findings)))
    text = render(
        report._replace(files=(*files, *audit(sample("plain.o"), require="lines").files)), "sarif", RenderOptions()
    )
    (log,) = json.loads(text)["runs"]
    assert len(log["results"]) == 5000 and len(text) < 10_000_000
    assert {result["ruleId"] for result in log["results"]} == {"above-maximum", "below-required"}
    assert any(notice.startswith("Left out: 25,001 results") for notice in notices(log))
