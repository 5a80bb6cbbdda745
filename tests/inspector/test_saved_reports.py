"""A saved report as an input. Its verdict is that of the binaries, or undecided."""

import json
import os
from pathlib import Path

import pytest

from debugaudit.inspector import audit
from support.command import run, run_json, spawn
from support.containers import zip_file
from support.samples import SAMPLES, sample, write

RELEASED = sorted((Path(__file__).with_name("released")).glob("*/*.json"))
NAMES = ["G.o", "plain.o", "lineinfo.o", "host_only_g.o", "prebuilt.so", "glsl-g.spv", "multi_lineinfo.fatbin"]
LEVELS = [["--require", "lines"], ["--require", "full"], ["--max", "none"], ["--max", "lines"]]
UNDECIDED = 3


def saved(tmp_path, *arguments):
    return write(tmp_path / "r.json", run_json(*arguments).out.encode())


def configured(tmp_path, text):
    return "--config", write(tmp_path / "c.toml", text.encode())


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("policy", [[], *LEVELS, ["--fail-on", "host-only-debug,mixed-images,absolute-paths"]])
def test_a_full_report_gives_the_report_of_the_binary(tmp_path, name, policy):
    again = run_json(saved(tmp_path, sample(name), "--functions"), "--functions", *policy).json
    assert again.pop("saved_report")
    assert again == run_json(sample(name), "--functions", *policy).json


@pytest.mark.parametrize("flags", [[], ["--redact"], ["--redact-names", "--functions"]])
def test_levels_are_judged_without_names(tmp_path, flags):
    for name in NAMES:
        report = saved(tmp_path, sample(name), *flags)
        for policy in LEVELS:
            again, first = run_json(report, *policy), run_json(sample(name), *policy)
            assert (again.status, again.json["summary"]) == (first.status, first.json["summary"])


@pytest.mark.parametrize("output_format", ["table", "markdown", "html", "sarif", "json"])
def test_it_is_shown_again_under_its_own_policy(tmp_path, output_format):
    result = run(saved(tmp_path, sample("G.o"), "--max", "lines"), "--format", output_format)
    assert result.status == 1 and "above line-tables" in result.out


def test_a_filtered_report_can_fail_and_cannot_pass(tmp_path):
    report = saved(tmp_path, sample("lineinfo.o"), "--kernel", "saxpy", "--functions")
    result = run_json(report, "--require", "lines")
    assert result.status == UNDECIDED and "saved with filters" in result.json["summary"]
    assert run(report, "--require", "full").status == 1
    assert run(saved(tmp_path, report, "--functions"), "--require", "lines").status == UNDECIDED


@pytest.mark.parametrize(
    ("flags", "glob", "says"),
    [
        ([], 'kernel = "*"', "without --functions"),
        (["--functions", "--redact-names"], 'kernel = "saxpy"', "--redact-names"),
        (["--functions", "--redact"], 'path = "bin/*"', "--redact"),
    ],
)
def test_a_glob_needs_what_it_matches(tmp_path, flags, glob, says):
    config = configured(tmp_path, f'max = "none"\n[[exempt]]\n{glob}\nreason = "why"\n')
    result = run_json(saved(tmp_path, sample("G.o"), *flags), *config)
    assert result.status == UNDECIDED and says in result.json["summary"]


def test_a_report_with_exclusions_cannot_pass(tmp_path):
    wheel = write(tmp_path / "p.whl", zip_file({name: sample(name).read_bytes() for name in ("G.o", "plain.o")}))
    assert run(saved(tmp_path, wheel, "--exclude", "G.o"), "--max", "none").status == UNDECIDED
    assert run(saved(tmp_path, wheel), "--exclude", "G.o", "--max", "none").status == UNDECIDED


def test_vendored_code_stays_apart(tmp_path):
    (folder := tmp_path / "d" / "pkg.libs").mkdir(parents=True)
    write(folder / "libv-36e11081.so.1", sample("plain.o"))
    write(folder.with_name("own.o"), sample("plain.o"))
    first = run_json(folder.parent, "--require", "lines").json["diagnoses"]
    assert len(first) == 2
    assert run_json(saved(tmp_path, folder.parent, "--functions"), "--require", "lines").json["diagnoses"] == first


def test_an_exemption_for_one_name_does_not_cover_a_link(tmp_path):
    (folder := tmp_path / "d").mkdir()
    os.link(write(folder / "a.o", sample("G.o")), folder / "b.o")
    config = configured(tmp_path, 'max = "none"\n[[exempt]]\npath = "a.o"\nreason = "why"\n')
    assert run(folder, *config).status == 1
    assert run(saved(tmp_path, folder, "--functions"), *config).status == UNDECIDED


@pytest.mark.parametrize(("rule", "says"), [("source-missing", "source files"), ("coarse-lines", "--deep")])
def test_a_rule_needs_its_reading(tmp_path, rule, says):
    result = run_json(saved(tmp_path, sample("lineinfo.o"), "--functions"), "--fail-on", rule)
    assert result.status == UNDECIDED and says in result.json["summary"]


def test_damage_stays_damage(tmp_path):
    report = saved(tmp_path, write(tmp_path / "cut.o", sample("G.o").read_bytes()[:3000]), sample("plain.o"))
    assert run(report, "--max", "full").status == UNDECIDED


@pytest.mark.parametrize("report", RELEASED, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_report_of_an_earlier_release_opens_and_never_passes(report):
    first, again = json.loads(report.read_text()), run_json(report)
    assert [image["level"] for image in again.images] == [i["level"] for f in first["files"] for i in f["images"]]
    assert "as stored" not in run(report, "--format", "html").out
    assert run(report, "--max", "full").status == UNDECIDED
    has_debug_info = any(image["level"] not in ("none", "unknown") for image in again.images)
    assert run(report, "--max", "none").status == (1 if has_debug_info else UNDECIDED)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_it_opens_as_other_tools_save_it(tmp_path, encoding):
    text = json.dumps(run_json(sample("G.o")).json, indent=4, sort_keys=True).replace("\n", "\r\n")
    assert run(write(tmp_path / "r.txt", text.encode(encoding)), "--require", "full").status == 0


def test_it_is_read_from_a_pipe_and_through_the_api(tmp_path):
    report = saved(tmp_path, sample("lineinfo.o"))
    assert spawn("-", "--require", "full", input=report.read_bytes()).status == 1
    assert audit(report, require="lines").verdict == "pass"


def test_it_is_no_input_in_a_folder_or_a_package(tmp_path):
    report = saved(tmp_path, sample("G.o"))
    write(tmp_path / "p.whl", zip_file({"r.json": report.read_bytes(), "k.o": sample("plain.o").read_bytes()}))
    assert run(tmp_path, "--max", "none").status == run(tmp_path / "p.whl", "--max", "none").status == 0


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ('"schema": 1', '"schema": 2', "needs a newer debugaudit"),
        ('"files": [', '"files": [{"images": []}, ', "added or removed"),
        ('"level": "full"', '"level": "unknown"', "unknown level"),
        ('"size": ', '"size": -', "in 'size'"),
        ('"numbers":[[', '"numbers":[[0,999999999999],[', "more functions"),
        ('"name":"nvcc"', '"name":"os"', "compiler"),
        ('"summary"', "[" * 100_000, "is not a debugaudit report"),
    ],
    ids=lambda text: text[:20],
)
def test_a_malformed_report_is_refused(tmp_path, old, new, says):
    result = run(write(tmp_path / "r.json", run_json(sample("G.o")).out.replace(old, new).encode()))
    assert result.status == 2 and says in result.err


def test_other_uses_are_refused(tmp_path):
    report = saved(tmp_path, sample("G.o"))
    assert "other paths" in run(report, sample("G.o")).err
    assert "--follow-libs needs the binaries" in run(report, "--follow-libs").err
    assert "not the report of an audit" in run(saved(tmp_path, "compare", sample("G.o"), sample("plain.o"))).err


@pytest.mark.parametrize("output_format", ["table", "markdown", "html"])
def test_its_text_stays_text(tmp_path, output_format):
    text = run_json(sample("G.o"), "--max", "none").out
    for word in ("basic.cu", "sm_80", "ELF x86-64", "FAIL", "0.2.0"):
        text = text.replace(word, word + r"\u001b[2J<script>alert(1)</script>\ud800")
    out = run(write(tmp_path / "r.json", text.encode()), "--verbose", "--format", output_format).out
    assert "alert" in out and "\x1b" not in out
    assert output_format != "html" or "<script>alert" not in out


@pytest.mark.parametrize("output_format", ["table", "markdown", "html", "sarif", "json"])
def test_redaction_leaves_nothing_of_it(tmp_path, output_format):
    cut = sample("G.o").read_bytes()[:3000]
    members = {"secret dir/secret.o": sample("G.o").read_bytes(), "secret dir/secret cut.o": cut}
    report = saved(
        tmp_path, write(tmp_path / "secret.whl", zip_file(members)), "--functions", "--sources", "--max", "none"
    )
    result = run(report, "--redact-names", "--functions", "--verbose", "--format", output_format)
    for private in ("secret", "saxpy", "basic.", str(tmp_path), str(SAMPLES)):
        assert private not in result.out + result.err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("opening", ["```json\n", "```\r\n", "Here is the report:\n\n~~~\n"])
def test_a_report_in_a_code_fence_is_refused_with_the_cause(tmp_path, opening, encoding):
    path = write(tmp_path / "r.md", f"{opening}{run_json(sample('G.o')).out}```\n".encode(encoding))
    for result in (run(path, "--max", "none"), run("compare", path, sample("G.o"))):
        assert result.status == 2 and "Markdown code fence" in result.err


@pytest.mark.parametrize("output_format", ["table", "markdown", "html", "sarif", "json"])
@pytest.mark.parametrize(("name", "status"), [("G.o", UNDECIDED), ("twice.7z", UNDECIDED), ("plain.o", 0)])
def test_showing_it_again_does_not_clear_its_gate(tmp_path, output_format, name, status):
    config = configured(tmp_path, 'max = "none"\n[[exempt]]\npath = "lineinfo.o"\nreason = "why"\n')
    report = saved(tmp_path, sample(name), sample("lineinfo.o"), "--functions", *config)
    assert run(report, "--format", output_format).status == status
    assert run(saved(tmp_path, report)).status == status


def test_a_filter_does_not_clear_its_gate(tmp_path):
    assert run(saved(tmp_path, sample("G.o"), "--max", "none"), "--arch", "sm_80").status == UNDECIDED


def test_texts_of_several_lines_are_joined_in_the_notes(tmp_path):
    config = configured(tmp_path, 'require = "lines"\n[[exempt]]\npath = "x.o"\nreason = """one\ntwo"""\n')
    assert "one two" in run(sample("plain.o"), *config).out
    out = " ".join(run(saved(tmp_path, sample("plain.o"), *config)).out.split())
    assert "; or without editing" in out and "\\n" not in out
