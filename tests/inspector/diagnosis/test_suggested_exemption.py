"""Where an exemption is the way out, the one that a report prints works."""

import re
import zipfile
from pathlib import Path

import pytest

from support.command import run, run_json
from support.samples import sample, write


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
