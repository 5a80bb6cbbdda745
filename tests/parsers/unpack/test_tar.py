"""Tar files."""

import tarfile

import pytest

from debugaudit.parsers.errors import ProblemKind
from support.containers import COMPRESSORS, ptx, tar
from support.damage import patched

LONG_NAME = "folder/" * 20 + "größe.ptx"
MEMBERS = {"./a.ptx": ptx("a"), "empty": b"", LONG_NAME: ptx("b")}
THREE = tar({name: ptx(name) for name in "abc"})  # a header and a block of data each


def with_header_field(archive, header, offset, value):
    block = patched(patched(archive[header : header + 512], offset, value), 148, b" " * 8)
    return patched(archive, header, patched(block, 148, b"%06o\0" % sum(block)))


@pytest.mark.parametrize("tar_format", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
@pytest.mark.parametrize("ending", [None, *COMPRESSORS])
def test_formats_and_compressions(read, tar_format, ending):
    outcome = read(COMPRESSORS.get(ending, bytes)(tar(MEMBERS, tar_format)))
    assert outcome.sound_kernels() == ["a", "b"]
    assert outcome.places == [("a.ptx", ""), (LONG_NAME, "")]


def test_links_and_devices_are_not_followed(read, tmp_path):
    (tmp_path / "outside").write_bytes(ptx("outside"))
    members = {"a": ptx("a"), "fifo": {"type": tarfile.FIFOTYPE}, "folder": {"type": tarfile.DIRTYPE}}
    members["hard"] = {"type": tarfile.LNKTYPE, "linkname": "a"}
    members["soft"] = {"type": tarfile.SYMTYPE, "linkname": str(tmp_path / "outside")}
    assert read(tar(members)).sound_kernels() == ["a"]


def test_nothing_is_extracted(read, tmp_path):
    assert read(tar({str(tmp_path / "written"): ptx("a")})).sound_kernels() == ["a"]
    assert [path.name for path in tmp_path.iterdir()] == ["input"]


def test_a_first_name_that_looks_like_a_magic(read):
    assert read(tar({"CCOB": ptx("a")})).sound_kernels() == ["a"]


def test_an_unknown_type_is_a_regular_file(read):
    assert read(with_header_field(THREE, 1024, 156, b"Z")).sound_kernels() == ["a", "b", "c"]


def test_archives_joined_with_cat(read):
    assert read(tar({"a": ptx("a")}) + tar({"b": ptx("b")})).sound_kernels() == ["a", "b"]


def test_a_sparse_member_is_opaque(read):
    outcome = read(with_header_field(with_header_field(THREE, 0, 156, b"S"), 0, 483, b"%011o\0" % 9999))
    assert "sparse" in outcome.only_problem(ProblemKind.OPAQUE)
    assert outcome.kernels == ["b", "c"]


@pytest.mark.parametrize(
    "damaged",
    [patched(THREE, 1024, b"x"), with_header_field(THREE, 1024, 124, (-512).to_bytes(12, "big", signed=True))],
    ids=["checksum", "negative-size"],
)
def test_a_broken_header_hides_only_its_member(read, damaged):
    outcome = read(damaged)
    assert "tar header at offset 0x400" in outcome.only_problem(ProblemKind.DAMAGED)
    assert outcome.kernels == ["a", "c"]


def test_a_cut_between_members(read):
    outcome = read(THREE[:2048])
    assert "end mark" in outcome.only_problem(ProblemKind.DAMAGED)
    assert outcome.kernels == ["a", "b"]


@pytest.mark.parametrize("comment", ["1" * 900_000, "x" * (2 << 20)], ids=["digits", "long"])
def test_an_extended_header_that_would_stall_tarfile(read, comment):
    outcome = read(tar({"odd": {"pax_headers": {"comment": comment}}, "a": ptx("a")}))
    assert "extended header" in outcome.only_problem(ProblemKind.DAMAGED)
    assert outcome.kernels == ["a"]
