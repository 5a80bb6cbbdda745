"""Fatbins, bundles and offload binaries: their variants, their future, and entries that point astray."""

import struct

import pytest

from debugaudit.parsers.errors import ProblemKind
from debugaudit.parsers.model import Level
from support import containers as build
from support.containers import GFX90A_ID, bundle, compressed_bundle, fatbin, fatbin_entry, offload_binary, ptx
from support.damage import patched
from support.elf_writer import EM_INTELGT, Section, build_elf
from support.samples import sample

A, B = ptx("a"), ptx("b")
NEIGHBOUR = build.ptx_fatbin("neighbour")
GFX1100_ID = "hipv4-amdgcn-amd-amdhsa--gfx1100"


def with_u64(data, offset, value):
    return patched(data, offset, struct.pack("<Q", value))


@pytest.mark.parametrize("codec", [None, "lz4", "zstd"])
def test_fatbin_entries(read, codec):
    outcome = read(fatbin(fatbin_entry(A, codec=codec), fatbin_entry(ptx("b", lines=True), codec=codec)))
    assert outcome.sound_kernels() == ["a", "b"]
    assert [image.level for image in outcome.images] == [Level.NONE, Level.LINE_DIRECTIVES]


@pytest.mark.parametrize("codec", [None, "zstd"])
def test_fatbin_groups(read, codec):
    outcome = read(fatbin(build.fatbin_group(A, B, codec=codec), fatbin_entry(ptx("c"))))
    assert outcome.sound_kernels() == ["a", "b", "c"]
    assert outcome.places == [("[0][0]",), ("[0][1]",), ("[1]",)]


def test_a_fatbin_with_thousands_of_entries(read):
    outcome = read(fatbin(fatbin_entry(b"", kind=build.FATBIN_LTO) * 5000, fatbin_entry(A)))
    assert (len(outcome.images), outcome.kernels) == (5001, ["a"])


@pytest.mark.parametrize("method", [0, 1], ids=["zlib", "zstd"])
@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_compressed_bundle_ends_where_the_next_container_starts(read, version, method):
    packed = compressed_bundle(bundle({GFX90A_ID: A}), version, method)
    assert read(packed + bytes(5) + packed + NEIGHBOUR).sound_kernels() == ["a", "a", "neighbour"]


def test_offload_binaries_of_both_versions_in_a_row(read):
    outcome = read(offload_binary(A) + offload_binary(B, ptx("c"), version=2))
    assert outcome.sound_kernels() == ["a", "b", "c"]
    assert outcome.places == [("[0]",), ("[1][0]",), ("[1][1]",)]


def test_a_version_2_value_ends_at_its_size(read):
    data = offload_binary(b"opaque", version=2, arch="sm_80 and more", image_kind=0)
    size_of_arch = 32 + 40 + 24 + 16
    assert read(with_u64(data, size_of_arch, 5)).images[0].arch == "sm_80"


def test_a_version_2_entry_of_metadata_alone_is_no_image(read):
    data = patched(offload_binary(b"", B, version=2), 32 + 4, b"\1")
    assert read(data).sound_kernels() == ["b"]


@pytest.mark.parametrize(
    ("entry_id", "arch", "target_id"),
    [
        ("hip-amdgcn-amd-amdhsa-gfx90a", "gfx90a", "gfx90a"),
        ("hipv4-amdgcn-amd-amdhsa--gfx908:sramecc+:xnack-", "gfx908", "gfx908:sramecc+:xnack-"),
        ("hipv4-amdgcn-amd-amdhsa-unknown-gfx10-3-generic", "gfx10-3-generic", "gfx10-3-generic"),
        ("openmp-nvptx64-nvidia-cuda--sm_90a", "sm_90a", "sm_90a"),
        ("hip-spirv64-amd-amdhsa--amdgcnspirv", None, None),
    ],
)
def test_an_unreadable_bundle_entry_keeps_the_target_of_its_id(read, entry_id, arch, target_id):
    (image,) = read(bundle({entry_id: b"\1\2\3\4"})).images
    assert (image.level, image.arch, image.target_id) == (Level.UNKNOWN, arch, target_id)


FUTURE = {
    "offload binary version 3": offload_binary(A, version=3),
    "compressed bundle version 4": compressed_bundle(bundle({GFX90A_ID: A}), version=4),
    "fatbin entry kind 0x40": fatbin(fatbin_entry(A, kind=0x40)),
    "fatbin version 2": fatbin(fatbin_entry(b"new"), version=2),
    "no known format": offload_binary(b"\1\2\3\4", image_kind=9),
}


@pytest.mark.parametrize("section", [None, ".nv_fatbin", ".rodata"])
@pytest.mark.parametrize("reason", FUTURE)
def test_the_future_is_unknown_with_a_plain_reason(read, reason, section):
    run = FUTURE[reason] + NEIGHBOUR
    outcome = read(build_elf([Section(section, run)]) if section else run)
    assert reason in outcome.only_problem(ProblemKind.OPAQUE)
    assert [image.level for image in outcome.images] == [Level.UNKNOWN, Level.NONE]
    assert outcome.kernels == ["neighbour"]


def test_a_new_compression_method(read):
    data = patched(compressed_bundle(bundle({GFX90A_ID: A})), 6, b"\2")
    assert "compression method 2" in read(data).only_problem(ProblemKind.OPAQUE)


def test_a_cut_fatbin_keeps_its_whole_entries(read):
    outcome = read(build.ptx_fatbin("a", "b", codec="zstd")[:-20])
    assert "fatbin entry at offset" in outcome.only_problem(ProblemKind.DAMAGED)
    assert outcome.kernels == ["a"]


@pytest.mark.parametrize("container", [fatbin(fatbin_entry(A)), offload_binary(A)], ids=["fatbin", "offload"])
@pytest.mark.parametrize("excess", [len(NEIGHBOUR), 1 << 40], ids=["to-the-end", "beyond"])
def test_a_size_that_covers_the_next_container(read, container, excess):
    (size,) = struct.unpack_from("<Q", container, 8)
    outcome = read(with_u64(container, 8, size + excess) + NEIGHBOUR)
    assert "at offset" in outcome.only_problem(ProblemKind.DAMAGED)
    assert outcome.kernels == ["a", "neighbour"]


def offset_fields(kind):
    """A container of two images, and where it keeps their offsets."""
    if kind == "bundle":
        data = bundle({GFX90A_ID: A, GFX1100_ID: B})
        return data, [data.index(entry_id.encode()) - 24 for entry_id in (GFX90A_ID, GFX1100_ID)]
    return offload_binary(A, B, version=2), [32 + 24, 72 + 24]


@pytest.mark.parametrize("kind", ["bundle", "offload"])
def test_entries_that_share_their_bytes_are_read_once(read, kind):
    data, (first, second) = offset_fields(kind)
    outcome = read(patched(data, first, data[second : second + 8]))
    assert "overlaps" in outcome.only_problem(ProblemKind.DAMAGED)
    assert outcome.kernels == ["b"]


@pytest.mark.parametrize("kind", ["bundle", "offload"])
def test_an_entry_that_points_at_its_own_container(read, kind):
    data, (first, _) = offset_fields(kind)
    outcome = read(with_u64(with_u64(data, first, 0), first + 8, len(data)))
    assert "own header" in outcome.only_problem(ProblemKind.DAMAGED)
    assert outcome.kernels == ["b"]


@pytest.mark.parametrize("section", [".hip_fatbin", ".rodata"])
def test_bundles_whose_frames_each_run_over_all_the_rest(read, section):
    raw_block_of_the_next_header = b"\x28\xb5\x2f\xfd\0\x38" + (26 << 3).to_bytes(3, "little")
    endless = compressed_bundle(raw_block_of_the_next_header, version=1, unpacked=1)
    outcome = read(build_elf([Section(section, endless * 6000)]))
    assert "more than 1,000 parts" in outcome.problems[-1].reason


def test_a_grouped_image_cannot_leave_its_block(read):
    data = fatbin(build.fatbin_group(A, B, codec=None), fatbin_entry(ptx("c")))
    outcome = read(with_u64(data, 16 + 72 + 64 + 8, len(B) + 64))
    assert "grouped image at offset" in outcome.only_problem(ProblemKind.DAMAGED)
    assert outcome.kernels == ["a", "c"]


def test_an_intel_wrapper_that_holds_itself(read):
    module = sample("cl-line-tables.spv").read_bytes()
    data = build_elf([Section(".spv", module)], machine=EM_INTELGT)
    place = struct.unpack_from("<Q", data, 40)[0] + 64 + 24
    assert not read(data).problems
    assert "own header" in read(with_u64(with_u64(data, place, 0), place + 8, len(data))).only_problem(
        ProblemKind.DAMAGED
    )
