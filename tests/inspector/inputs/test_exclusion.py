"""`--exclude` leaves files and members unread, counts them, and never turns nothing into a pass."""

import os
import tarfile
import zipfile
from pathlib import Path

import pytest

from debugaudit.inspector import audit
from support.command import run, run_json
from support.samples import sample, write


@pytest.fixture
def tree(here):
    write(here / "d/own.o", sample("plain.o"))
    write(here / "d/fixtures/g.o", sample("G.o"))
    (here / "d/fixtures/cut.o").write_bytes(Path(sample("G.o")).read_bytes()[:3000])
    return here / "d"


def packed(tree, name):
    if name.endswith(".whl"):
        with zipfile.ZipFile(name, "w") as wheel:
            for path in tree.rglob("*.*"):
                wheel.write(path, path.relative_to(tree))
    elif name.endswith(".tar"):
        with tarfile.open(name, "w") as archive:
            archive.add(tree, "d")
    return name


@pytest.mark.parametrize("name", ["d", "p.whl", "p.tar"])
@pytest.mark.parametrize("padding", [0, 3 << 20])
def test_excluded_files_are_counted_and_not_judged(tree, name, padding):
    (tree / "data.bin").write_bytes(bytes(padding))  # A large package is read in parts.
    assert run(packed(tree, name), "--max", "none").status == 1
    result = run_json(name, "--max", "none", "--exclude", "fixtures")
    assert result.status == 0 and result.json["skipped"]["excluded_files"] == 2
    assert "2 files excluded" in result.json["summary"]
    assert run(name, "--max", "none", "--exclude", "*.o", "--allow-empty").status == 3


def test_the_configuration_and_the_function_take_it_too(tree, monkeypatch):
    assert audit("d", max="none", exclude="fixtures").exit_status == 0
    Path("debugaudit.toml").write_text('max = "none"\nexclude = ["./d/fixtures/g.o"]')
    monkeypatch.chdir(tree)
    assert run(".").status == 3
    assert run(".", "--exclude", "./fixtures/cut.o").status == 0


def test_a_named_file_is_always_read(tree):
    packed(tree, "p.whl")
    assert run("d/fixtures/g.o", "--max", "none", "--exclude", "fixtures").status == 1
    assert run("p.whl", "--max", "none", "--exclude", "p.whl").status == 1


@pytest.mark.parametrize(("name", "status"), [("d", 1), ("p.tar", 3)])
def test_a_file_with_another_name_is_not_lost(tree, name, status):
    os.link(tree / "fixtures/g.o", tree / "shipped.o")
    assert run(packed(tree, name), "--max", "none", "--exclude", "fixtures").status == status


def test_damage_under_a_gate_shows_its_ways_out(tree):
    out = run("d", "--max", "full").out
    assert "--exclude" in out and 'rule = "damaged-input"' in out


def test_a_glob_that_matches_the_package_too_applies_to_its_members(tree):
    assert run(packed(tree, "fix.whl"), "--max", "none", "--exclude", "fix*").status == 0


@pytest.mark.parametrize("name", ["d", "p.whl"])
@pytest.mark.parametrize("gate", [(), ("--max", "none"), ("--require", "full")])
def test_a_glob_that_leaves_nothing_out_is_pointed_out(tree, name, gate):
    out = " ".join(run(packed(tree, name), *gate, "--exclude", "fixtures", "--exclude", "typo").out.split())
    assert "--exclude typo left nothing out" in out and "fixtures left nothing" not in out
