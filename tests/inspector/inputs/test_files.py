"""Folders, links, pipes and names."""

import errno
import gzip
import os
import subprocess

import pytest

from debugaudit.inspector.scan import scheduler
from support.command import SCRIPT, run, run_json, spawn
from support.containers import ptx, tar, zip_file
from support.samples import SAMPLES, sample, write


def test_a_folder_is_read_in_a_stable_order_and_each_file_once(here):
    for name in ("t/b/z", "t/a.txt", "t/B/y", "t/libk.so.1.2"):
        write(here / name, ptx())
    write(here / "t/notes.cubin", "judged by content")
    (here / "t/libk.so").symlink_to("libk.so.1.2")
    os.link(here / "t/a.txt", here / "t/hard")
    (here / "t/b/loop").symlink_to("..")
    (here / "t/self").symlink_to("self")
    (here / "t/dangling").symlink_to("nowhere")
    os.mkfifo(here / "t/fifo")
    result = run_json("t")
    assert (result.status, result.paths) == (0, ["t/B/y", "t/a.txt", "t/b/z", "t/libk.so.1.2"])
    assert result.json["skipped"] == {"broken_links": 2, "other_files": 1, "special_files": 1}
    assert [image["id"] for image in result.images] == ["1.1", "2.1", "3.1", "4.1"]


def test_a_link_to_a_folder_outside_is_followed(here):
    write(here / "store/k.ptx", ptx())
    (here / "t").mkdir()
    (here / "t/lib").symlink_to("../store")
    assert run_json("t").paths == ["t/lib/k.ptx"]


def test_every_sample_folder_reads_without_damage():
    result = run_json(*SAMPLES.glob("*/bin"))
    assert (result.status, result.err) == (0, "")


def test_what_cannot_be_opened_is_reported_and_the_run_goes_on(here, monkeypatch):
    """Root may read anything, so the refusals are simulated."""
    for name in ("t/locked/a", "t/secret", "t/z"):
        write(here / name, ptx())

    def refusing(function, ending):
        def call(path, *arguments):
            if str(path).endswith(ending):
                raise PermissionError(13, "Permission denied")
            return function(path, *arguments)

        return call

    monkeypatch.setattr(os, "scandir", refusing(os.scandir, "locked"))
    monkeypatch.setattr(os, "open", refusing(os.open, "secret"))
    result = run_json("t")
    assert [file["status"] for file in result.json["files"]] == ["unreadable", "unreadable", "ok"]
    assert result.status == 3
    assert "t/secret cannot be opened: Permission denied" in result.err


@pytest.mark.parametrize(("data", "says"), [(b"", "is empty"), (b"plain words", "is not a binary")])
def test_a_named_file_of_no_known_kind(here, data, says):
    result = run(write(here / "a.out", data))
    assert (result.status, result.out) == (3, "")
    assert says in result.err and result.err.count("\n") == 1
    assert run_json("a.out").json["files"][0]["status"] == "unrecognized"


def test_a_named_device_does_not_hang():
    assert spawn("/dev/zero").status == 3


def test_a_named_fifo_waits_for_its_writer_and_is_read_once(here):
    os.mkfifo("fifo")
    with subprocess.Popen([SCRIPT, "fifo", "./fifo", "--max", "none"], stdout=subprocess.DEVNULL) as child:
        with pytest.raises(subprocess.TimeoutExpired):
            child.wait(0.5)
        write(here / "fifo", sample("G.o"))
        assert child.wait(60) == 1


def test_a_fifo_that_is_open_already_does_not_wait_for_a_writer_that_has_finished(here):
    os.mkfifo("fifo")
    reader = os.open("fifo", os.O_RDONLY | os.O_NONBLOCK)
    write(here / "fifo", ptx())
    assert spawn(f"/dev/fd/{reader}", "--max", "none", pass_fds=[reader]).status == 0
    os.close(reader)


@pytest.mark.parametrize("target", ["..", "../..", "/"])
def test_a_link_to_an_ancestor_of_the_named_folder_is_not_followed(here, target):
    write(here / "a/other.o", sample("G.o"))
    write(here / "a/tree/k.o", sample("plain.o"))
    (here / "a/tree/up").symlink_to(target)
    (here / "short").symlink_to("a/tree")
    for top in ("a/tree", "short"):
        result = run_json(top, "--max", "none")
        assert (result.status, result.paths, result.json["skipped"]) == (0, [f"{top}/k.o"], {"ancestor_links": 1})


def test_a_path_that_is_too_long_is_not_read(here):
    write(here / "t/k.o", sample("plain.o"))
    os.chdir("t")
    for _ in range(21):
        os.mkdir("d" * 200)
        os.chdir("d" * 200)
    os.chdir(here)
    result = run("t", "--max", "none")
    assert result.status == 3 and "File name too long" in result.err


def test_a_chain_of_links_that_is_too_long_is_no_broken_link(here):
    write(here / "t/k.o", sample("plain.o"))
    write(here / "0", sample("G.o"))
    for number in range(50):
        (here / str(number + 1)).symlink_to(str(number))
    (here / "t/far").symlink_to("../50")
    result = run("t", "--max", "none")
    assert result.status == 3 and "t/far cannot be opened" in result.err


@pytest.mark.parametrize("code", [errno.EIO, errno.ESTALE, errno.EACCES])
@pytest.mark.parametrize("argument", ["t", "t/link"])
def test_a_link_whose_target_cannot_be_reached_is_not_read(here, monkeypatch, code, argument):
    write(here / "t/k.o", sample("plain.o"))
    (here / "t/link").symlink_to(sample("G.o"))

    def stat(path, real=os.stat, **options):
        if str(path).endswith("t/link"):
            raise OSError(code, os.strerror(code))
        return real(path, **options)

    monkeypatch.setattr(os, "stat", stat)
    result = run(argument, "--max", "none")
    assert result.status == 3 and f"t/link cannot be opened: {os.strerror(code)}" in result.err


def test_a_location_leads_through_the_archives(here):
    inner = gzip.compress(tar({"lib/x.so": sample("nvidia/bin/libmixed.so").read_bytes()}))
    write(here / "pkg.whl", zip_file({"data.tar.gz": inner}))
    assert run_json("pkg.whl").images[0]["location"].startswith("pkg.whl!data.tar.gz!lib/x.so:.nv_fatbin[")
    assert os.listdir() == ["pkg.whl"]


def test_standard_input(tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    result = spawn("-", "--format", "json", input=gzip.compress(sample("G.o").read_bytes()), env=environment)
    assert (result.paths, [image["level"] for image in result.images]) == (["-"], ["full", "full"])
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("locale", [{"LC_ALL": "C.UTF-8"}, {"LC_ALL": "C", "PYTHONUTF8": "0"}])
def test_names_are_the_same_under_any_locale(here, locale):
    write(here / "t/ядро.o", sample("G.o"))
    write(here / os.fsdecode(b"t/caf\xe9.o"), sample("plain.o"))
    assert spawn("t", "--format", "json", env=os.environ | locale).paths == ["t/caf\\xe9.o", "t/ядро.o"]
    assert "t/ядро.o" in spawn("t/ядро.o", env=os.environ | locale).out


def test_a_file_that_changes_while_it_is_read_is_not_trusted(here, monkeypatch):
    path, read = write(here / "a.o", sample("plain.o")), scheduler.PayloadReader.read_parts

    def read_then_append(*arguments):
        contents = read(*arguments)
        path.write_bytes(path.read_bytes() + b"more")
        return contents

    monkeypatch.setattr(scheduler.PayloadReader, "read_parts", read_then_append)
    result = run(path, "--max", "none")
    assert result.status == 3 and "changed while it was being read" in result.err


def test_a_limit_names_the_flag_that_raises_it(here):
    write(here / "a.gz", gzip.compress(sample("G.o").read_bytes()))
    for flag in ("--max-unpacked", "--max-depth", "--max-entries"):
        result = run("a.gz", flag, "1")
        assert result.status == 3 and f"raise it with {flag}" in result.err
    assert run("a.gz", "--max-unpacked", "1M").status == 0
