"""A member of an archive is judged under each name that a link gives it, as a file in a folder is."""

import io
import stat
import tarfile
import zipfile

import pytest

from debugaudit.inspector.scan import member_links
from support.command import run, run_json
from support.containers import offload_binary, ptx, tar, zip_file
from support.packages import cpio
from support.samples import write

LINES = ptx(lines=True)
CLEAN = {"dist/clean.ptx": ptx()}


def symbolic(target):
    return {"type": tarfile.SYMTYPE, "linkname": target}


def zip_with_link():
    file, link = io.BytesIO(zip_file({"build/k.ptx": LINES, **CLEAN})), zipfile.ZipInfo("dist/k.ptx")
    link.external_attr = stat.S_IFLNK << 16
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr(link, "../build/k.ptx")
    return file.getvalue()


def tar_with(links):
    return tar({"./build/k.ptx": LINES, **CLEAN, **links})


ARCHIVES = {
    "tar, hard": tar_with({"dist/k.ptx": {"type": tarfile.LNKTYPE, "linkname": "./build/k.ptx"}}),
    "tar, symbolic": tar_with({"dist/k.ptx": symbolic("../build/k.ptx")}),
    "tar, absolute": tar_with({"dist/k.ptx": symbolic("/build/k.ptx")}),
    "tar, a chain": tar_with({"dist/k.ptx": symbolic("../other"), "other": symbolic("build/k.ptx")}),
    "tar, a folder": tar_with({"dist": symbolic("build")}),
    "tar in a zip": zip_file({"a.tar": tar_with({"dist": symbolic("build")})}),
    "zip": zip_with_link(),
    "cpio, symbolic": cpio(
        {"build/k.ptx": LINES, "dist/k.ptx": b"../build/k.ptx", **CLEAN}, modes={"dist/k.ptx": stat.S_IFLNK}
    ),
    "cpio, hard": cpio({"dist/k.ptx": b"", "build/k.ptx": LINES, **CLEAN}, inodes={"dist/k.ptx": 7, "build/k.ptx": 7}),
}


@pytest.fixture
def strict_dist(here):
    write(here / "debugaudit.toml", 'max = "full"\n[[override]]\npath = "dist/*"\nmax = "none"\n')


@pytest.mark.parametrize("data", ARCHIVES.values(), ids=ARCHIVES)
def test_a_link_brings_a_member_under_another_policy(here, strict_dist, data):
    result = run(write(here / "archive", data))
    assert result.status == 1 and "dist/k.ptx" in result.out


@pytest.mark.parametrize("data", ARCHIVES.values(), ids=ARCHIVES)
def test_names_that_are_judged_alike_count_once(here, data):
    assert len(run_json(write(here / "archive", data), "--max", "full").images) == 2


@pytest.mark.parametrize("target", ["..", "/", ".", "missing", "loop", "../../../outside"])
def test_a_link_to_an_ancestor_or_to_nothing_is_not_followed(here, strict_dist, target):
    assert run(write(here / "archive", tar_with({"dist/loop": symbolic(target)}))).status == 0


def test_a_link_inside_a_device_container_names_nothing(here, strict_dist):
    assert run(write(here / "archive", offload_binary(ARCHIVES["tar, symbolic"]))).status == 0


def test_too_many_names_are_undecided(here, monkeypatch):
    monkeypatch.setattr(member_links, "MOST_NAMES", 50)
    write(here / "debugaudit.toml", 'max = "none"\n[[exempt]]\npath = "vendor/*"\nreason = "theirs"\n')
    links = {f"{a}/to{b}": symbolic(f"../{b}") for a in range(12) for b in range(12)}
    result = run(write(here / "archive", tar({"0/k.ptx": ptx(), **links})))
    assert result.status == 3 and "its links give more than" in result.out
