"""Seeded damage to every container. `read` fails on any internal error."""

import re
import zipfile

import pytest

from debugaudit.parsers.errors import ProblemKind
from debugaudit.parsers.limits import MIB, Limits
from debugaudit.parsers.model import Level
from debugaudit.parsers.unpack.kinds import Kind
from support import containers as build
from support import damage
from support.containers import bundle, compressed_bundle, offload_binary, ptx, ptx_fatbin
from support.elf_writer import ET_DYN, PT_LOAD, Section, Segment, build_elf
from support.samples import sample

A, B = ptx("a", lines=True), ptx("b")
MEMBERS = {"a": A, "a name that needs the long form/" * 4 + "b": B}
BUNDLE = bundle({build.GFX90A_ID: A, "hipv4-amdgcn-amd-amdhsa--gfx1100": B})
DEVICE_CONTAINERS = {
    "fatbin": ptx_fatbin("a", "b"),
    "fatbin-lz4": ptx_fatbin("a", "b", codec="lz4"),
    "fatbin-zstd": ptx_fatbin("a", "b", codec="zstd"),
    "fatbin-group": build.fatbin(build.fatbin_group(A, B)),
    "bundle": BUNDLE,
    **{f"ccob{v}-{method}": compressed_bundle(BUNDLE, v, method) for v in (1, 2, 3) for method in (0, 1)},
    "offload1": offload_binary(A),
    "offload2": offload_binary(A, B, version=2),
}
HOST_SECTIONS = {".rodata": ptx_fatbin("a"), ".nv_fatbin": ptx_fatbin("b")}
ELF_SECTIONS = [Section(name, data) for name, data in HOST_SECTIONS.items()]
BUILT = {
    **DEVICE_CONTAINERS,
    **{f"ar-{style}": build.ar(MEMBERS, style) for style in ("gnu", "bsd", "lib")},
    **{f"zip-{method}": build.zip_file(MEMBERS, method) for method in (0, 8, 12, zipfile.ZIP_LZMA)},
    "tar": build.tar(MEMBERS)[:4096],  # up to its end mark
    **{ending: compress(A) for ending, compress in build.COMPRESSORS.items()},
    "elf64": build_elf(ELF_SECTIONS),
    "elf32-big": build_elf(ELF_SECTIONS, bits=32, order=">"),
    "elf-no-table": build_elf(
        ELF_SECTIONS, [], [Segment(PT_LOAD, ".nv_fatbin")], file_type=ET_DYN, section_table=False
    ),
    **{f"coff-{kind}": build.coff(HOST_SECTIONS, kind) for kind in ("object", "bigobj", "dll")},
}
REAL = ["app_no_locals", "app_ccob", "host_lto.o", "host_coff.obj", "rdc_partial_link.o", "rdc_mixed_exe"]
REAL += ["cuda135_concat.fatbin", "gcc-acc-ptx-g", "both23-v2.o", "sycl-split-compressed.so", "zebin-fat.ar"]
LIMITS = Limits(unpacked=16 * MIB)
# Shorter than this, a file has lost its magic and is of no known kind, or is a whole empty archive.
MAGIC_ENDS = {"tar": 262, "coff-dll": 68, "coff-object": 28, "coff-bigobj": 28, "bundle": 24, "bz2": 10, "xz": 6}


def check_problems(outcome, what):
    for image in outcome.images:
        assert (image.level is Level.UNKNOWN) == (image.problem is not None), what
    for trouble, reason, _ in outcome.problems:
        assert trouble is not ProblemKind.DAMAGED or re.search(r"at offset 0x[0-9a-f]+: \w", reason), (what, reason)
        assert trouble is not ProblemKind.LIMIT or "--max-" in reason, (what, reason)
        assert "out of memory" not in reason, what


@pytest.mark.parametrize("name", BUILT)
def test_every_cut_is_noticed(read, name):
    data = BUILT[name]
    assert read(data).sound_kernels()
    for what, cut in damage.truncations(data, None if len(data) < 700 else 400):
        outcome = read(cut, LIMITS)
        check_problems(outcome, what)
        if len(cut) < MAGIC_ENDS.get(name, 9 if name.startswith("ar") else 4):
            assert outcome.problems or outcome.kind is Kind.OTHER or cut == b"!<arch>\n", what
        else:
            # Padding can go, and so can a table that only a linker reads.
            assert outcome.problems or outcome.kernels == read(data).kernels, what


@pytest.mark.parametrize("name", BUILT)
def test_any_damage_ends_in_a_report(read, name):
    for what, damaged in damage.mutations(BUILT[name], 40):
        check_problems(read(damaged, LIMITS), what)


@pytest.mark.parametrize("name", REAL)
def test_damage_to_compiler_output(read, name):
    data = sample(name).read_bytes()
    for what, damaged in damage.mutations(data, 15):
        outcome = read(damaged, LIMITS)
        check_problems(outcome, what)
        assert len(damaged) == len(data) or outcome.problems or outcome.kind is Kind.OTHER, what


@pytest.mark.parametrize("name", DEVICE_CONTAINERS)
def test_no_header_field_hides_a_neighbour(read, name):
    data = DEVICE_CONTAINERS[name]
    before, after = ptx_fatbin("before"), offload_binary(ptx("after"))
    for what, damaged in damage.every_extreme_field(data, end=min(len(data), 144 if "ccob" not in name else 40)):
        outcome = read(before + damaged + after, LIMITS)
        check_problems(outcome, what)
        assert (outcome.kernels[0], outcome.kernels[-1]) == ("before", "after"), what
        assert len(outcome.images) > 2, what
        assert len(outcome.kernels) == len(set(outcome.kernels)), what


@pytest.mark.parametrize("pack", [build.ar, build.tar, build.zip_file], ids=["ar", "tar", "zip"])
def test_no_damaged_member_hides_a_neighbour(read, pack):
    for name, data in BUILT.items():
        for what, damaged in damage.mutations(data, 2):
            kernels = read(pack({"x": ptx("before"), "y": damaged, "z": ptx("after")}), LIMITS).kernels
            assert (kernels[0], kernels[-1]) == ("before", "after"), (name, what)


@pytest.mark.parametrize("name", ["elf64", "coff-object", "coff-dll"])
def test_no_table_field_makes_a_host_look_empty(read, name):
    data = BUILT[name]
    start, end = (len(data) - 3 * 64, len(data)) if name == "elf64" else (0, data.index(b".rodata") + 80)
    for what, damaged in damage.every_extreme_field(data, start, end, widths=[4]):
        outcome = read(damaged, LIMITS)
        check_problems(outcome, what)
        assert outcome.images, what
        assert len(outcome.kernels) == len(set(outcome.kernels)), what
