import hashlib

import pytest

from support.command import run
from support.containers import fatbin, fatbin_entry, ptx
from support.samples import SAMPLES, sample, write


def test_it_has_what_a_maintainer_needs_in_order():
    path = sample("nv22-recorded.o")
    out = run(path, "--format", "markdown", "--require", "full").out
    parts = ["**FAIL", "| Source", "lowered-by-optimization", "Debian clang version 22.1.8", "-grecord-command-line"]
    parts += ["source file with lines", hashlib.sha256(path.read_bytes()).hexdigest(), "debugaudit 0."]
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
