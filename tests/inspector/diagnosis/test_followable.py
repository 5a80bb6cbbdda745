"""A report pushes one way, and where an exemption is the way out, the one that it prints works."""

import re
import zipfile
from pathlib import Path

import pytest

from debugaudit.inspector import audit
from support.command import run, run_json
from support.samples import ANSWERS, SAMPLES, sample, write

UP = ("compile with -G", "add -G", "compile with -lineinfo")


def fixes(*arguments):
    return {finding["rule"]: finding["fix"] for finding in run_json(*arguments).findings}


def test_a_floor_silences_the_way_down():
    assert "replace -G" in fixes(sample("G.o"))["unoptimized-device-code"]
    assert fixes(sample("G.o"), "--require", "full")["unoptimized-device-code"].startswith("leave it")


def test_a_ceiling_silences_the_way_up():
    assert "add -G" in fixes(sample("host_g.o"))["host-only-debug"]
    assert fixes(sample("host_g.o"), "--max", "none")["host-only-debug"].startswith("leave it")


def test_advice_leads_as_far_as_the_policy_and_no_further():
    between = fixes(sample("host_g.o"), "--require", "lines", "--max", "lines")
    assert between["below-required"] == between["host-only-debug"] == "compile with -lineinfo"
    assert fixes(sample("G.o"), "--max", "none")["unoptimized-device-code"].startswith("remove -G")
    assert "-G" in fixes(sample("xptxas_lineinfo.cubin"), "--require", "full")["below-required"]


def test_code_that_breaks_a_bound_gets_one_fix():
    for floor, fix in (("lines", "compile with -lineinfo"), ("full", "compile with -G")):
        found = fixes(sample("host_g.o"), "--require", floor)
        assert found["below-required"] == found["host-only-debug"] == fix
    found = fixes(sample("rdc_mixed_exe"), "--require", "lines")
    assert found["below-required"] == found["mixed-kernels"] == "compile with -lineinfo"
    found = fixes(sample("rdc_mixed_exe"), "--require", "lines", "--fail-on", "mixed-kernels")
    assert found["mixed-kernels"].endswith("compile with -G")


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


def test_without_a_policy_the_first_finding_leads_in_every_file():
    both = fixes(sample("G.o"), sample("host_g.o"))
    assert "add -G" in both["host-only-debug"]
    assert both["unoptimized-device-code"].startswith("leave it")


def test_overrides_can_demand_both_directions(here):
    Path("debugaudit.toml").write_text('max = "none"\n[[override]]\npath = "plain.o"\nrequire = "full"\nmax = "full"\n')
    both = fixes(sample("G.o"), sample("plain.o"))
    assert both["above-maximum"].startswith("remove -G") and both["below-required"] == "compile with -G"


@pytest.mark.parametrize("name", [name for name in ANSWERS if name.startswith("nvidia/")])
def test_no_report_of_a_sample_pushes_both_ways(name):
    for policy, wrong in (
        ({"require": "full"}, ("replace -G", "remove -G", "remove -lineinfo")),
        ({"max": "none"}, UP),
    ):
        assert not [f.fix for f in audit([SAMPLES / name], **policy).findings if any(w in f.fix for w in wrong)]


def test_a_prebuilt_image_is_called_that():
    finding = run_json(sample("prebuilt.so"), "--max", "none").finding("above-maximum")
    assert "prebuilt" in finding["cause"]
    assert finding["fix"].startswith("regenerate or exempt it") and "CUTE_DSL_LINEINFO" in finding["fix"]
    assert not finding["flags"]


def test_gccs_images_lie_among_the_constants_and_are_its_own():
    findings = run_json(sample("gcc-omp-ptx-g"), "--max", "none").findings
    assert findings and not any("prebuilt image" in finding["cause"] for finding in findings)


def pasted(table):
    """The exemptions of a report, as they would be copied from the terminal."""
    return "\n".join(re.findall(r"(?ms)^ +\[\[exempt\]\]$.*?^ +reason = [^\n]+", table))


@pytest.mark.parametrize(
    ("name", "gate"),
    [
        ("prebuilt.so", "--max none"),
        ("prebuilt.so", "--require full --fail-on absolute-paths"),
        ("arrays.so", "--require full"),
        ("tile_none.fatbin", "--max none"),
        ("tile_G.fatbin", "--require full"),
        ("cute_lineinfo.cubin", "--require full"),
        ("glslc_g.spv", "--require full"),
        ("gcc-omp-ptx-g", "--require full"),
        ("twice.7z", "--max none"),
    ],
)
@pytest.mark.parametrize("in_a_wheel", [False, True])
def test_the_printed_exemption_passes_the_gate(here, name, gate, in_a_wheel):
    target = odd_name = 'lib[1] "é"' + Path(name).suffix
    write(here / odd_name, sample(name))
    if in_a_wheel:
        with zipfile.ZipFile(target := "p-1.0.whl", "w") as wheel:
            wheel.write(odd_name, f"pkg/{odd_name}")
    before = run(target, *gate.split())
    assert before.status in (1, 3)
    Path("debugaudit.toml").write_text(pasted(before.out), encoding="utf-8")
    assert run(target, *gate.split()).status == 0
    assert run(write(here / "other", sample(name)), *gate.split()).status == before.status


def test_a_prebuilt_images_exemption_leaves_the_hosts_own_code_judged(here):
    exemption = run_json(write(here / "lib.so", sample("prebuilt.so")), "--max", "none").findings[0]["exemption"]
    Path("debugaudit.toml").write_text(exemption)
    assert run(write(here / "lib.so", sample("lineinfo.o")), "--max", "none").status == 1


@pytest.mark.parametrize("output_format", ["table", "json", "markdown", "html", "sarif"])
def test_an_exemption_is_offered_only_where_the_gate_is_blocked(output_format):
    assert ".rodata+*" in run(sample("prebuilt.so"), "--max", "none", "--format", output_format).out
    assert ".rodata+*" not in run(sample("prebuilt.so"), "--max", "lines", "--format", output_format).out


def test_an_exemption_is_redacted_like_the_rest():
    out = run(sample("cute_lineinfo.cubin"), "--require", "full", "--redact-names").out
    assert "[[exempt]]" in out and "cute_lineinfo" not in out and "kernel_cutlass" not in out
