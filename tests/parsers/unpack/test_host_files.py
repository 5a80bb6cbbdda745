"""The section tables of ELF, PE and COFF hosts, and host bitcode."""

import io
import struct

import llvmlite.binding as llvm
import pytest
from elftools.elf.elffile import ELFFile

from debugaudit.parsers.errors import ProblemKind
from debugaudit.parsers.model import Format, Level
from support import containers as build
from support.containers import coff, ptx_fatbin
from support.damage import patched
from support.elf_writer import EM_386, EM_PPC, EM_PPC64, EM_X86_64, ET_DYN, PT_LOAD, Section, Segment, build_elf
from support.samples import ROOT, sample

A, B = ptx_fatbin("a"), ptx_fatbin("b")
TWO_SECTIONS = build_elf([Section(".rodata", bytes(99)), Section(".nv_fatbin", A), Section("__nv_relfatbin", B)])
SH_TYPE, SH_OFFSET, SH_SIZE = 4, 24, 32


def with_section_field(host, number, field, value):
    return patched(host, struct.unpack_from("<Q", host, 40)[0] + 64 * number + field, struct.pack("<I", value))


@pytest.mark.parametrize(
    ("machine", "bits", "order", "cpu"),
    [
        (EM_X86_64, 64, "<", "x86-64"),
        (EM_386, 32, "<", "x86"),
        (EM_PPC64, 64, ">", "PowerPC64"),
        (EM_PPC, 32, ">", "PowerPC"),
    ],
)
def test_each_class_and_byte_order(read, machine, bits, order, cpu):
    sections, segments = [Section(".nv_fatbin", A), Section(".data", B)], [Segment(PT_LOAD, ".data")]
    outcome = read(build_elf(sections, [], segments, machine=machine, bits=bits, order=order, file_type=ET_DYN))
    assert outcome.sound_kernels() == ["a", "b"]
    assert outcome.hosts[0].description == f"ELF {cpu} shared library"


def test_extended_section_numbering(read):
    host = build_elf([*(Section(".text") for _ in range(0xFF00)), Section(".nv_fatbin", A)])
    assert (host[60:64], ELFFile(io.BytesIO(host)).num_sections()) == (b"\0\0\xff\xff", 0xFF03)
    assert read(host).places == [(".nv_fatbin[0][0]",)]


def test_extended_segment_numbering(read):
    host = build_elf([Section(".nv_fatbin", A)], [], [Segment(PT_LOAD, ".nv_fatbin")], file_type=ET_DYN)
    assert read(with_section_field(patched(host, 56, b"\xff\xff"), 0, 44, 1)).sound_kernels() == ["a"]


def test_sections_without_a_name_table(read):
    assert read(patched(TWO_SECTIONS, 62, b"\0\0")).sound_kernels() == ["a", "b"]


def test_the_fields_of_an_unused_segment_mean_nothing(read):
    host = build_elf([Section(".nv_fatbin", A)], [], [Segment(0, ".nv_fatbin")], file_type=ET_DYN)
    assert read(patched(host, 64 + 8, b"\xff" * 8)).sound_kernels() == ["a"]


def test_llvm_knows_its_section_by_type(read):
    (found,) = read(build_elf([Section(".renamed", build.offload_binary(build.ptx()), type=0x6FFF4C0B)])).found
    assert (found.payload.location, found.payload.placement.registered) == (".renamed[0]", True)


def test_link_inputs_are_marked(read):
    assert [found.payload.placement.relocatable for found in read(TWO_SECTIONS).found] == [False, True]


def test_a_bundle_section_for_each_target(read):
    sections = {build.HOST_ID: b"\0", build.GFX90A_ID: build.ptx("a")}
    host = build_elf([Section(f"__CLANG_OFFLOAD_BUNDLE__{name}", data) for name, data in sections.items()])
    assert read(host).sound_kernels() == ["a"]


def test_a_device_section_of_zeros_is_damage(read):
    assert "only zeros" in read(build_elf([Section(".hip_fatbin", bytes(99))])).only_problem(ProblemKind.DAMAGED)


@pytest.mark.parametrize("number", [1, 2])
def test_a_section_that_runs_over_the_next_repeats_nothing(read, number):
    assert read(with_section_field(TWO_SECTIONS, number, SH_SIZE, 104 * (2 - number) + len(A + B))).kernels == [
        "a",
        "b",
    ]


def test_two_sections_at_one_offset(read):
    outcome = read(with_section_field(TWO_SECTIONS, 3, SH_OFFSET, TWO_SECTIONS.index(A)))
    assert "starts where another does" in outcome.only_problem(ProblemKind.DAMAGED)
    assert outcome.kernels == ["a", "b"]  # No section claims the second any more, and it still ships.


def test_code_that_no_section_claims(read):
    assert read(with_section_field(build_elf([Section(".nv_fatbin", A)]), 1, SH_SIZE, 0)).kernels == ["a"]


def test_a_lost_section_table_leaves_the_images_at_their_file_offsets(read):
    outcome = read(TWO_SECTIONS[:-1])
    assert "section table" in outcome.only_problem(ProblemKind.DAMAGED)
    assert outcome.places[:2] == [(f"+{TWO_SECTIONS.index(data):#x}[0]",) for data in (A, B)]


@pytest.mark.parametrize(
    ("kind", "description"),
    [
        ("object", "COFF x86-64 object"),
        ("bigobj", "COFF x86-64 object"),
        ("exe", "PE x86-64 executable"),
        ("dll", "PE x86-64 DLL"),
    ],
)
def test_windows_hosts(read, kind, description):
    sections = {".text": b"\xc3", ".nv_fatbin": A + bytes(8) + B, "__nv_relfatbin": ptx_fatbin("c")}
    sections |= {".hip_fatbin": build.bundle({build.GFX90A_ID: build.ptx("d")})}
    sections |= {".llvm.offloading": build.offload_binary(build.ptx("e"))}
    outcome = read(coff(sections, kind))
    assert outcome.sound_kernels() == list("abcde")
    assert all(found.payload.placement.registered for found in outcome.found)
    assert [found.payload.placement.relocatable for found in outcome.found] == [False, False, True, False, False]
    assert outcome.hosts[0].description == description


def test_a_coff_name_with_its_offset_in_base_64(read):
    host = coff({".nv_fatbin": A}).replace(b"/4\0\0\0\0\0\0", b"//AAAAAE")
    assert read(host).places == [(".nv_fatbin[0][0]",)]


def test_a_pe_section_ends_at_its_virtual_size(read):
    host = coff({".nv_fatbin": A}, "dll")
    assert read(patched(host, host.index(A) + len(A), b"padding")).sound_kernels() == ["a"]


def test_a_coff_section_with_a_wild_size_hides_no_later_one(read):
    outcome = read(patched(coff({".text": b"\xc3", ".nv_fatbin": A}), 20 + 16, b"\xff" * 4))
    assert "COFF section at offset" in outcome.only_problem(ProblemKind.DAMAGED)
    assert outcome.kernels == ["a"]


@pytest.mark.parametrize(
    ("name", "image_format", "level"),
    [("host_lto.o", Format.AMDGCN, Level.FULL), ("nv22-host-lto.o", Format.CUBIN, Level.LINE_DIRECTIVES)],
)
def test_host_lto_objects_in_an_archive(read, name, image_format, level):
    data = sample(name).read_bytes()
    assert b"__CLANG_OFFLOAD_BUNDLE__" not in data and b"\x10\xff\x10\xad" not in data  # not on a byte boundary
    (found,) = read(build.ar({"lto.o": data}, "bsd")).found
    assert (found.image.format, found.image.level) == (image_format, level)
    assert found.host.description == "LLVM bitcode x86-64 object"


def test_bitcode_in_apples_wrapper(read):
    data = sample("host_lto.o").read_bytes()
    assert read(struct.pack("<5I", 0x0B17C0DE, 0, 20, len(data), 7) + data + bytes(12)).sound_kernels() == ["shift"]


def test_host_bitcode_whose_container_is_destroyed(read):
    data = sample("amd19-host-thinlto.o").read_bytes()
    bits = int.from_bytes(data, "little")
    magic = next(bit for bit in range(8 * len(data)) if bits >> bit & 0xFFFFFFFF == 0xAD10FF10)
    outcome = read((bits ^ 1 << magic).to_bytes(len(data), "little"))
    assert ".llvm.offloading" in outcome.only_problem(ProblemKind.DAMAGED)


def test_host_bitcode_that_only_declares_its_fat_binary(read):
    """So does the host side of HIP with -fgpu-rdc, where the link supplies it."""

    def host(variable):
        text = f'target triple = "x86_64-pc-linux-gnu"\n@fatbin = {variable}, section ".hip_fatbin"'
        return read(llvm.parse_assembly(text).as_bitcode())

    assert not host("external constant i8").found
    assert ".hip_fatbin" in host("constant i8 1").only_problem(ProblemKind.DAMAGED)


@pytest.mark.parametrize("name", ["nvcc_gcc_lto.o", "nvcc_clang_lto.o"])
def test_nvcc_with_host_lto_is_opaque_and_not_empty(read, name):
    outcome = read((ROOT / "tests/parsers/host/bin" / name).read_bytes())
    assert "audit the linked file" in outcome.only_problem(ProblemKind.OPAQUE)


def test_a_sycl_table_entry_that_points_nowhere(read):
    host = sample("sycl-aot-fat.so").read_bytes()
    table = ELFFile(io.BytesIO(host)).get_section_by_name(".tgtimg")["sh_offset"]
    outcome = read(patched(host, table, struct.pack("<Q", 1 << 40)))
    assert "0x10000000000" in outcome.only_problem(ProblemKind.DAMAGED)
    assert len(outcome.images) == 4  # the other entry has two native images and their IR
