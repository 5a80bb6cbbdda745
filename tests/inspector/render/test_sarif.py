"""tests/toolchains validates the same output against the official schema."""

from support.command import run
from support.samples import sample, write


def sarif(*arguments):
    (only_run,) = run(*arguments, "--format", "sarif").json["runs"]
    return only_run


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


def test_an_exemption_is_a_suppression(here):
    write(here / "debugaudit.toml", '[[exempt]]\nrule = "host-only-debug"\nreason = "on purpose"')
    assert sarif(sample("host_g.o"))["results"][0]["suppressions"] == [
        {"kind": "external", "justification": "on purpose"}
    ]
