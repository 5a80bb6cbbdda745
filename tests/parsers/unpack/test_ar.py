"""Static archives."""

import os

import pytest

from debugaudit.parsers.errors import ProblemKind
from support.containers import ar, ptx, tar
from support.damage import patched
from support.samples import sample

LONG_NAME = "a name that is too long for a header.ptx"
MEMBERS = {"odd.ptx": ptx("a").ljust(101), "notes.txt": b"text", LONG_NAME: ptx("b"), "größe.ptx": ptx("c")}


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("style", ["gnu", "bsd", "lib"])
def test_members_are_found_under_their_names(read, style, index):
    outcome = read(ar(MEMBERS, style, index))
    assert outcome.sound_kernels() == ["a", "b", "c"]
    assert outcome.places == [("odd.ptx", ""), (LONG_NAME, ""), ("größe.ptx", "")]


def test_names_written_by_gnu_ar(read):
    outcome = read(sample("libmixed.a").read_bytes())
    assert [place[0] for place in outcome.places] == ["a.o", "a_member_with_a_long_name.o"]
    assert len(outcome.hosts) == 3


def test_members_of_one_name_keep_their_own_hosts(read):
    archive = ar({"x.o": sample("none.o").read_bytes(), "y.o": sample("generic.o").read_bytes()})
    outcome = read(archive.replace(b"y.o/ ", b"x.o/ "))
    assert [found.units[0].source for found in outcome.found] == ["a.hip", "b.hip", "b.hip"]


def test_lib_with_an_object_and_an_import_member(read):
    imported = b"\0\0\xff\xff\0\0\x64\x86" + bytes(12) + b"f\0k.dll\0"
    outcome = read(ar({"k.dll": imported, "b.obj": sample("host_coff.obj").read_bytes()}, "lib"))
    assert outcome.sound_kernels() == ["shift"]


def test_a_member_named_like_intels_padding_is_read(read):
    assert read(ar({"pad_0": ptx("a")})).sound_kernels() == ["a"]


@pytest.mark.parametrize("style", ["gnu", "bsd", "lib"])
def test_the_index_reveals_a_cut_between_members(read, style):
    archive = ar({"a": ptx("a"), "b": ptx("b")}, style)
    outcome = read(archive[: archive.rindex(b"`\n") - 58])
    assert outcome.kernels == ["a"]
    assert "beyond the end of the archive" in outcome.only_problem(ProblemKind.DAMAGED)


@pytest.mark.parametrize("style", ["gnu", "bsd"])
def test_a_broken_header_hides_only_its_member(read, style):
    archive = ar({name: ptx(name) for name in "abc"}, style, index=False)
    header = archive.rindex(b"`\n", 0, archive.index(ptx("b"))) - 58
    outcome = read(patched(archive, header + 48, b"size"))
    assert outcome.kernels == ["a", "c"]
    assert f"at offset {header:#x}" in outcome.only_problem(ProblemKind.DAMAGED)


def test_thin_members_are_relative_to_the_archive(read, tmp_path):
    (tmp_path / "sub").mkdir()
    members = {"sub/a.ptx": ptx("a"), str(tmp_path / "absolute.ptx"): ptx("b")}
    for name, data in members.items():
        (tmp_path / name).write_bytes(data)
    outcome = read(ar(members, "thin"))
    assert outcome.sound_kernels() == ["a", "b"]
    assert [place[0] for place in outcome.places] == list(members)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (os.mkfifo, "is not a regular file"),
        (os.mkdir, "is not a regular file"),
        (lambda path: path.symlink_to(path), "cannot be opened"),
        (lambda path: None, "cannot be opened"),
    ],
    ids=["fifo", "folder", "link-loop", "missing"],
)
def test_a_thin_member_must_be_a_regular_file(read, tmp_path, make, reason):
    make(tmp_path / "odd")
    (tmp_path / "b").write_bytes(ptx("b"))
    outcome = read(ar({"odd": b"x", "b": ptx("b")}, "thin"))
    assert reason in outcome.only_problem(ProblemKind.UNREADABLE)
    assert outcome.kernels == ["b"]


def test_a_thin_archive_that_names_itself(read):
    assert "thin archive" in read(ar({"input": b"x"}, "thin")).only_problem(ProblemKind.DAMAGED)


def test_a_thin_archive_in_a_package_opens_nothing_outside_it(read, tmp_path):
    (tmp_path / "a").write_bytes(ptx("a"))
    outcome = read(tar({"lib.a": ar({"a": ptx("a")}, "thin")}))
    assert outcome.kernels == []
    assert "thin archive" in outcome.only_problem(ProblemKind.DAMAGED)
