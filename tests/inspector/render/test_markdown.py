import hashlib
import re

import pytest

from support.command import run
from support.containers import fatbin, fatbin_entry, ptx, zip_file
from support.samples import SAMPLES, sample, write


def test_it_has_what_a_maintainer_needs_in_order():
    path = sample("nv22-recorded.o")
    out = run(path, "--format", "markdown", "--require", "full").out
    parts = ["**FAIL", "lowered-by-optimization", "| Source", "Debian clang version 22.1.8", "-grecord-command-line"]
    parts += ["source file in the line info", hashlib.sha256(path.read_bytes()).hexdigest(), "debugaudit 0."]
    places = [out.index(part) for part in parts]
    assert places == sorted(places) and places[0] == 0
    assert out.count("<details>") == out.count("</details>") > 0


@pytest.mark.parametrize("files", [1, 4, 60])
def test_it_stays_under_githubs_limit_and_says_what_it_left_out(tmp_path, files):
    def entry(number):
        name = f"k{number}_" + "x" * 3000
        return fatbin_entry(ptx(name, number % 3 > 0, 50 + number % 70), options=f"-g -D{'`é' * 900}{number}")

    for file in range(files):
        write(tmp_path / f"{'`' * 200}{file}", fatbin(*(entry(file * 1000 + n) for n in range(600 // files))))
    out = run(tmp_path, "--format", "markdown", "--functions", "--require", "full").out
    assert len(out) < 65_536 and "Left out" in out and out.endswith("</sub>\n")


def test_all_the_samples_fit_too():
    assert len(run(SAMPLES, "--format", "markdown", "--functions", "--require", "full").out) < 65_536


def commands(path):
    return [line for line in run(path, "--format", "markdown").out.splitlines() if line.startswith("- For ")]


def test_each_recorded_command_is_tied_to_its_source():
    *compiles, link = commands(sample("rdc_mixed_exe"))
    assert {line.split("`")[1] for line in compiles} == {"caller.cu", "callee.cu"}
    assert {line.split("`")[1] for line in compiles if re.search(r"[` ]-g\b", line)} == {"caller.cu"}
    assert link.startswith("- For the image linked from `callee.cu` and `caller.cu`: nvlink")


def test_a_command_of_an_image_without_a_source_is_tied_to_its_member(tmp_path):
    members = {f"pkg/{flag}.fatbin": fatbin(fatbin_entry(ptx("k"), options=f"-{flag}")) for flag in ("O1", "O2")}
    first, second = commands(write(tmp_path / "p.whl", zip_file(members)))
    assert first.startswith("- For `O1.fatbin`: ptxas `-O1`") and second.startswith("- For `O2.fatbin`: ptxas `-O2`")
