"""Files compressed as a whole."""

import random

import pytest

from debugaudit.parsers.binary import buffers, codecs
from debugaudit.parsers.errors import ProblemKind
from debugaudit.parsers.unpack.kinds import Kind
from support.containers import COMPRESSORS, ptx, ptx_fatbin, tar, zstd
from support.packages import MORE_COMPRESSORS, skippable_frame

TEXT = ptx("a")
each_compressor = pytest.mark.parametrize("compress", COMPRESSORS.values(), ids=COMPRESSORS)


@each_compressor
def test_the_content_decides(read, compress):
    outcome = read(compress(TEXT))
    assert (outcome.kind, outcome.sound_kernels(), outcome.places) == (Kind.PTX, ["a"], [("",)])


@each_compressor
def test_several_streams_in_a_row_and_padding(read, compress):
    assert read(compress(TEXT[:30]) + compress(b"") + compress(TEXT[30:]) + bytes(512)).sound_kernels() == ["a"]


@each_compressor
def test_a_compressed_empty_file(read, compress):
    assert read(compress(b"")).images == []


@pytest.mark.parametrize("number", range(16))
@pytest.mark.parametrize("compress", [zstd, MORE_COMPRESSORS["lz4"]], ids=["zstd", "lz4"])
def test_skippable_frames_before_between_and_after(read, number, compress):
    frame = skippable_frame(number, b"index")
    assert read(frame + compress(TEXT[:30]) + frame + compress(TEXT[30:]) + frame).sound_kernels() == ["a"]


def test_device_code_inside_a_skippable_frame(read):
    first, last = (skippable_frame(3, ptx_fatbin(kernel)) for kernel in "bc")
    assert read(first + zstd(TEXT) + last).sound_kernels() == ["a", "b", "c"]


@pytest.mark.parametrize("ending", MORE_COMPRESSORS)
def test_the_rarer_codecs_over_many_blocks_and_cut(read, ending):
    noise = random.Random(0).randbytes(20_000)
    packed = MORE_COMPRESSORS[ending](tar({"a": TEXT, "repeats": noise * 20, "b": ptx("b")}))
    assert read(packed).sound_kernels() == ["a", "b"]
    assert read(packed[:-30]).problems[0].kind is ProblemKind.DAMAGED


def test_a_window_as_large_as_zstd_long_asks_for(read):
    window_of_256_mb, last_raw_block = bytes([0, (28 - 10) << 3]), (len(TEXT) << 3 | 1).to_bytes(3, "little")
    assert read(codecs.ZSTD_MAGIC + window_of_256_mb + last_raw_block + TEXT).sound_kernels() == ["a"]


def test_a_payload_too_large_for_memory_goes_through_a_temporary_file(read, monkeypatch):
    monkeypatch.setattr(buffers, "IN_MEMORY", 1000)
    assert read(zstd(tar({"a": TEXT, "b": ptx("b")}))).sound_kernels() == ["a", "b"]


def test_a_temporary_folder_that_cannot_be_written(read, monkeypatch, tmp_path):
    monkeypatch.setattr(buffers, "IN_MEMORY", 10)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))
    assert "TMPDIR" in read(zstd(TEXT)).only_problem(ProblemKind.UNREADABLE)


@each_compressor
def test_a_cut_stream_still_gives_its_whole_members(read, compress):
    archive = tar({"a": TEXT, "noise": random.Random(0).randbytes(1_100_000), "b": ptx("b")})  # over a bzip2 block
    outcome = read(compress(archive)[:-50_000])
    assert outcome.kernels == ["a"]
    assert "is cut short" in outcome.problems[0].reason


@each_compressor
def test_bytes_after_the_stream_are_damage_and_hide_nothing(read, compress):
    packed = compress(TEXT)
    outcome = read(packed + b"a signature that some tool appended")
    assert f"at offset {len(packed):#x}" in outcome.only_problem(ProblemKind.DAMAGED)
    assert outcome.kernels == ["a"]


def test_nothing_is_taken_from_a_stream_whose_checksum_is_wrong(read):
    packed = COMPRESSORS["gz"](TEXT)
    outcome = read(packed[:-8] + bytes(4) + packed[-4:])
    assert "gzip stream" in outcome.only_problem(ProblemKind.DAMAGED)
    assert outcome.kernels == []
