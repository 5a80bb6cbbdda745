"""A report tells each thing once, in few lines, and `--verbose` leaves nothing out."""

import re
import statistics

import pytest

from debugaudit.inspector import audit
from debugaudit.inspector.render import RenderOptions, render
from support.command import run
from support.containers import fatbin, fatbin_entry, ptx, zip_file
from support.samples import ANSWERS, SAMPLES, sample, write

FOR_PEOPLE = ["table", "markdown", "html"]
TARGETS = (50, 60, 70, 80, 90, 100, 120)


def library(sources, has_lines=lambda source, sm: True):
    def entry(source, sm):
        text = ptx(f"unit{source}", has_lines(source, sm), sm)
        return fatbin_entry(text, sm=sm, name=f"unit{source}.cu")

    return fatbin(*(entry(source, sm) for source in range(sources) for sm in TARGETS))


@pytest.mark.parametrize("name", ["nvidia/bin/lineinfo.o", "full_O0.o", "line_tables.o", "multi_lineinfo.fatbin"])
def test_a_correct_small_build_takes_ten_lines_at_most(name, monkeypatch):
    monkeypatch.chdir(sample(name).parent)
    assert len(run(sample(name).name).out.splitlines()) <= 10


@pytest.mark.parametrize("policy", [{}, {"require": "full"}, {"max": "none"}], ids=str)
def test_the_median_report_takes_fourteen_lines_at_most_and_repeats_no_fix(policy, monkeypatch):
    monkeypatch.chdir(SAMPLES)
    reports = [render(audit(name, **policy), "table", RenderOptions()) for name in ANSWERS]
    assert statistics.median(len(report.splitlines()) for report in reports) <= 14
    for report in reports:
        fixes = re.findall(r"(?m)^  (?:fix|or): +(?!as for)(.*(?:\n {8}.*)*)", report)
        assert len(fixes) == len(set(fixes))


def test_a_large_wheel_takes_twenty_lines_at_most(tmp_path):
    wheel = write(tmp_path / "p.whl", zip_file({"pkg/lib/libbig.so": library(54)}))
    out = run(wheel, "--max", "none").out
    assert len(out.splitlines()) <= 20 and "all 54 sources" in out
    assert all(f"sm_{sm}" in out for sm in TARGETS)
    assert len(run(wheel, "--max", "none", "--format", "markdown").out) <= 6000


def test_the_odd_source_and_target_are_named(tmp_path):
    out = run(write(tmp_path / "lib", library(54, lambda source, sm: (source, sm) != (31, 90)))).out
    assert re.search(r"(?m)^unit31\.cu +sm_90 \(ptx\) .*none", out) and "and 52 more" in out


@pytest.mark.parametrize("output_format", FOR_PEOPLE)
def test_verbose_shows_every_image_and_all_the_evidence(tmp_path, output_format):
    path = write(tmp_path / "lib", library(30))
    out = run(path, "--max", "none", "--verbose", "--format", output_format).out.replace("`", "")
    assert all(f"unit{source}.cu (sm_50 ptx, sm_60 ptx," in out for source in range(30))
    assert f"1.{30 * len(TARGETS)}" in out and not re.search(r"and \d+ more like|Left out", out)


@pytest.mark.parametrize("output_format", FOR_PEOPLE)
def test_the_routine_notes_share_a_line_unless_verbose(output_format):
    arguments = (sample("nvidia/bin/lineinfo.o"), "--format", output_format)
    assert "Also inside: PTX text, build paths and file times" in run(*arguments).out
    verbose = run(*arguments, "--verbose").out
    assert "Also inside" not in verbose and "embedded-timestamps" in verbose and "touch -d @0" in verbose


@pytest.mark.parametrize("output_format", FOR_PEOPLE)
@pytest.mark.parametrize(
    ("line", "folder"),
    [
        ("flang_none.o --max none", "/src/producers/work"),
        ("flang_none.o --max none --fail-on absolute-paths", "/src/producers/work"),
        ("nvidia/bin/lineinfo.o --max none --fail-on absolute-paths", "/src/nvidia/build"),
    ],
)
def test_a_build_path_that_fails_the_gate_is_named(line, folder, output_format):
    name, *policy = line.split()
    out = run(sample(name), *policy, "--format", output_format).out
    assert re.search(rf"such as .*{folder}", out) and not re.search("Also inside:.*build paths", out)
    assert folder not in run(sample(name), *policy, "--format", output_format, "--redact").out


def test_the_page_opens_with_the_diagnoses():
    page = run(sample("host_g.o"), "--require", "full", "--format", "html").out
    assert page.index("<h1") < page.index('id="findings"') < page.index("<table")


def test_a_single_kernel_is_named_in_the_headline_and_stays_private():
    arguments = (sample("nv22-O2-g.o"), "--require", "full")
    assert "] target region bump:9 is below full" in run(*arguments).out
    assert "bump" not in run(*arguments, "--redact-names").out
