"""`--also` and `--quiet`."""

import json

import pytest

from support.command import run
from support.samples import sample, write

FORMATS = ["table", "json", "markdown", "html", "sarif"]


def test_each_further_report_is_what_its_own_run_gives(here):
    arguments = [sample("G.o"), "--max", "lines"]
    result = run(*arguments, *(f"--also={name}=report.{name}" for name in FORMATS))
    assert result == run(*arguments) and result.status == 1
    for name in FORMATS:
        assert (here / f"report.{name}").read_text(encoding="utf-8") == run(*arguments, "--format", name).out


def test_redaction_covers_the_further_reports(here):
    run(write(here / "vault/k.o", sample("G.o")), "--redact", "--also", "json=r.json")
    assert json.loads((here / "r.json").read_text())["files"][0]["path"] == "k.o"


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ("--also sarif", "FORMAT=FILE"),
        ("--also sarf=r", "sarif"),
        ("--also json=", "no name given"),
        ("--also json=absent/r", "its folder does not exist"),
        ("--also json=k.o", "would overwrite an input"),
        ("--also json=-", "two reports would go to standard output"),
        ("--also json=r --also html=./r", "two reports would go to ./r"),
        ("-o r --also html=r", "two reports would go to r"),
    ],
)
def test_a_bad_destination_is_refused_before_anything_is_written(here, arguments, says):
    write(here / "k.o", sample("G.o"))
    result = run("k.o", *arguments.split())
    assert (result.status, result.out) == (2, "") and says in result.err
    assert [path.name for path in here.iterdir()] == ["k.o"]


def test_quiet_prints_one_line_on_a_pass():
    passed = (0, "PASS: both kernels are at full\n", "")
    assert run(sample("G.o"), "--require", "full", "--quiet") == passed


@pytest.mark.parametrize(
    "arguments", ["G.o --max none", "no_device_code.o --max none", "host_g.o", "G.o --require full --format json"]
)
def test_quiet_hides_no_failure_no_doubt_no_warning_and_no_document(arguments):
    name, *flags = arguments.split()
    assert run(sample(name), *flags, "--quiet") == run(sample(name), *flags)
