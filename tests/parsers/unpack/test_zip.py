"""Zip files, checked against PKWARE's APPNOTE and what zipfile writes."""

import io
import lzma
import zipapp
import zipfile
import zlib

import pytest

from debugaudit.parsers.errors import ProblemKind
from support.containers import ptx, raw_zip, zip_file, zstd
from support.damage import patched

MEMBERS = {"pkg/": b"", "pkg/__init__.py": b"", "pkg/a.ptx": ptx("a"), "pkg/größe.ptx": ptx("b")}
TEXT = ptx("a")


def member(method, packed, flags=0):
    return method, flags, packed, len(TEXT), zlib.crc32(TEXT)


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_methods_that_zipfile_writes(read, method):
    outcome = read(zip_file(MEMBERS, method))
    assert outcome.sound_kernels() == ["a", "b"]
    assert outcome.places == [("pkg/a.ptx", ""), ("pkg/größe.ptx", "")]


@pytest.mark.parametrize(("method", "compress"), [(93, zstd), (95, lzma.compress)])
def test_later_methods_with_zip64_sizes(read, method, compress):
    assert read(raw_zip({b"a": member(method, compress(TEXT))})).sound_kernels() == ["a"]


def lzma_of_literals(data):
    """An LZMA stream with lc = lp = pb = 0 and no end mark, which liblzma cannot be asked to write."""
    low, width, size, odds = 0, 0xFFFFFFFF, 5, {}
    for byte in data:
        bits = [(("literal", (256 | byte) >> place + 1), byte >> place & 1) for place in reversed(range(8))]
        for context, bit in [("is match", 0), *bits]:
            chance = odds.get(context, 1024)
            bound = (width >> 11) * chance
            low, width = (low + bound, width - bound) if bit else (low, bound)
            odds[context] = chance - (chance >> 5) if bit else chance + (2048 - chance >> 5)
            if width < 1 << 24:
                low, width, size = low << 8, width << 8, size + 1
    return low.to_bytes(size, "big")


def test_lzma_without_an_end_mark(read):
    properties, stream = b"\0\0\0\1\0", lzma_of_literals(TEXT)
    assert lzma.decompress(properties + len(TEXT).to_bytes(8, "little") + stream, lzma.FORMAT_ALONE) == TEXT
    assert read(raw_zip({b"a": member(14, b"\x09\x14\x05\0" + properties + stream)})).sound_kernels() == ["a"]


def test_sizes_that_follow_the_data(read):
    class Pipe(io.BytesIO):
        def seek(self, *_):
            raise OSError

    pipe = Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a", TEXT)
    assert pipe.getvalue()[6] & 8
    assert read(pipe.getvalue()).sound_kernels() == ["a"]


def test_a_zip_application(read, tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/__main__.py").touch()
    (tmp_path / "app/a.ptx").write_bytes(TEXT)
    zipapp.create_archive(tmp_path / "app", tmp_path / "app.pyz", "python3", compressed=True)
    assert read((tmp_path / "app.pyz").read_bytes()).sound_kernels() == ["a"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_a_name_without_the_utf8_flag(read, encoding):
    assert read(raw_zip({"größe".encode(encoding): member(0, TEXT)})).places == [("größe", "")]


def test_an_empty_zip_holds_nothing(read):
    assert read(zip_file({})).images == []


@pytest.mark.parametrize(("odd", "reason"), [(member(0, TEXT, 1), "encrypted"), (member(9, TEXT), "method 9")])
def test_a_member_that_cannot_be_decoded_is_opaque(read, odd, reason):
    outcome = read(raw_zip({b"odd": odd, b"a": member(0, TEXT)}))
    assert reason in outcome.only_problem(ProblemKind.OPAQUE)
    assert outcome.kernels == ["a"]


def test_a_wrong_checksum(read):
    outcome = read(zip_file(MEMBERS, zipfile.ZIP_STORED).replace(b"entry a", b"entry x"))
    assert "checksum" in outcome.only_problem(ProblemKind.DAMAGED)
    assert outcome.kernels == ["b"]


def test_members_that_share_their_data_are_read_once(read):
    archive = zip_file({"a": TEXT, "b": TEXT})
    outcome = read(patched(archive, archive.rindex(b"PK\1\2") + 42, bytes(4)))
    assert "overlaps" in outcome.only_problem(ProblemKind.DAMAGED)
    assert outcome.kernels == ["a"]


def test_members_are_still_read_when_the_directory_is_cut_off(read):
    archive = zip_file(MEMBERS)
    outcome = read(archive[: archive.index(b"PK\1\2")])
    assert "zip directory" in outcome.only_problem(ProblemKind.DAMAGED)
    assert outcome.kernels == ["a", "b"]


def test_the_directory_of_a_stored_zip_does_not_stand_in_for_a_lost_one(read):
    archive = zip_file({"a": TEXT, "docs.zip": zip_file({"readme": b"text"})}, zipfile.ZIP_STORED)
    outcome = read(archive[: archive.rindex(b"PK\5\6") - 10])
    assert "first member" in outcome.only_problem(ProblemKind.DAMAGED)
    assert outcome.kernels == ["a"]
