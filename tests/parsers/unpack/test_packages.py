"""cpio, RPM and self-extracting scripts, and what is recognised and not opened. samples/packages has real ones."""

import base64
import binascii
import random
import struct
import textwrap
import zlib

import pytest

from debugaudit.parsers.errors import ProblemKind
from debugaudit.parsers.model import Format
from debugaudit.parsers.unpack.kinds import Kind
from support import packages as build
from support.command import run, run_json
from support.containers import COMPRESSORS, coff, ptx, tar, zip_file
from support.elf_writer import EM_AMDGPU, Section, Segment, build_elf, note
from support.samples import sample, write

MEMBERS = {"./usr/a.ptx": ptx("a"), "./usr/README": b"odd size", "./usr/b.ptx": ptx("b")}
NOISE = random.Random(0).randbytes(2000)
CUBIN = sample("twice.cubin").read_bytes()
PT_NOTE = 4


@pytest.mark.parametrize("pack", [build.cpio, build.rpm, build.rpm6_of])
def test_members_have_their_names(read, pack):
    assert read(pack(MEMBERS)).places == [("usr/a.ptx", ""), ("usr/b.ptx", "")]


@pytest.mark.parametrize("pack", [build.cpio, build.rpm, build.rpm6_of])
def test_every_cut_is_damage(read, pack):
    data = pack(MEMBERS)
    for size in range(125, len(data) - 4, 11):
        assert ProblemKind.DAMAGED in [problem.kind for problem in read(data[:size]).problems], size


@pytest.mark.parametrize("compress", [bytes, COMPRESSORS["gz"], COMPRESSORS["xz"]], ids=["stored", "gzip", "xz"])
def test_links_and_folders_in_rpm_format_6(read, compress):
    files = [
        ("/usr", 0o40755, 1, b""),
        ("/usr/first", 0o100644, 2, ptx("a")),
        ("/usr/soft", 0o120777, 3, b"first"),
        ("/usr/last", 0o100644, 2, ptx("a")),
        ("/usr/b", 0o100644, 4, ptx("b")),
    ]
    outcome = read(build.rpm6(files, compress))
    assert (outcome.sound_kernels(), outcome.places) == (["a", "b"], [("usr/last", ""), ("usr/b", "")])


def test_cpio_archives_in_a_row_as_in_an_initramfs(read):
    data = build.cpio({"a": ptx("a")}) + bytes(300) + COMPRESSORS["gz"](build.cpio({"b": ptx("b")}))
    assert read(data).sound_kernels() == ["a", "b"]


def test_a_debian_package_is_no_static_archive():
    assert run_json(sample("twice.deb")).json["files"][0]["description"] == "Debian package"


@pytest.mark.parametrize("wrap", [build.script, build.base64_script])
@pytest.mark.parametrize("ending", ["", *COMPRESSORS, "zip"])
def test_a_script_with_an_archive_after_its_text(read, wrap, ending):
    archive = zip_file(MEMBERS) if ending == "zip" else COMPRESSORS.get(ending, bytes)(tar(MEMBERS))
    assert read(wrap(archive)).sound_kernels() == ["a", "b"]


@pytest.mark.parametrize("width", [64, 76, 10_000])
def test_a_here_document_whatever_the_length_of_its_last_line(read, width):
    for size in range(60):
        text = base64.b64encode(COMPRESSORS["gz"](ptx("a") + b"// " + NOISE[:size].hex().encode())).decode()
        script = build.script(f"base64 -d <<END\n{textwrap.fill(text, width)}\nEND\n".encode())
        assert read(script).sound_kernels() == ["a"], size


def test_a_script_whose_payload_is_not_known(read):
    assert "payload of no known format" in read(build.script(NOISE)).only_problem(ProblemKind.OPAQUE)
    uuencoded = b"begin 644 a.tgz\n" + binascii.b2a_uu(NOISE[:45]) + b"`\nend\n"
    assert "uuencoded" in read(build.script(uuencoded)).only_problem(ProblemKind.OPAQUE)


@pytest.mark.parametrize("script", [build.script(b"tr '\0' x\n"), build.base64_script(NOISE)], ids=["NUL", "a key"])
def test_an_ordinary_script_is_quiet(read, script):
    assert read(script).images == []


def at(offset, mark):
    return bytes(offset) + mark + NOISE


ARJ_HEADER = b"\x1e\x0b\1\2" + bytes(30)
COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1".ljust(30, b"\0") + b"\x09".ljust(512 - 30 + 80, b"\0")
UNOPENED = {
    Kind.ROCM_CORE: build_elf(machine=EM_AMDGPU, file_type=build.ET_CORE, section_table=False),
    Kind.UPX: build_elf([Section("", b"UPX!" + NOISE)]),
    Kind.PYINSTALLER: build_elf([Section("pydata", NOISE + b"MEI\x0c\x0b\x0a\x0b\x0e")]),
    Kind.METALLIB: build.metallib(),
    Kind.SEVEN_ZIP: sample("twice.7z").read_bytes(),
    Kind.RAR: at(0, b"Rar!\x1a\x07\1\0"),
    Kind.CABINET: at(0, b"MSCF\0\0\0\0"),
    Kind.MSI: COMPOUND_FILE + bytes.fromhex("84100c0000000000c000000000000046"),
    Kind.NSIS: at(0, b"\xef\xbe\xad\xdeNullsoftInst"),
    Kind.INNO_SETUP: at(0, b"zlb\x1a"),
    Kind.WIM: at(0, b"MSWIM\0\0\0"),
    Kind.XAR: at(0, b"xar!\0\x1c"),
    Kind.LZOP: sample("twice.cubin.lzo").read_bytes(),
    Kind.LRZIP: at(0, b"LRZI\0\6"),
    Kind.BZIP3: at(0, b"BZ3v1"),
    Kind.ZPAQ: at(0, b"7kSt\xa0\x31\x83\xd3"),
    Kind.ARJ: at(0, b"\x60\xea\x22\0" + ARJ_HEADER + struct.pack("<I", zlib.crc32(ARJ_HEADER))),
    Kind.FLATPAK: at(0, b"flatpak\0\1\0\x89\xe5"),
    Kind.COMPRESS: sample("twice.cubin.Z").read_bytes(),
    Kind.ENCRYPTED: at(0, b"Salted__"),
    Kind.SQUASHFS: sample("twice.squashfs").read_bytes(),
    Kind.APPTAINER: at(0, b"#!/usr/bin/env run-singularity\n\0SIF_MAGIC\0"),
    Kind.CRAMFS: at(0, b"\x45\x3d\xcd\x28"),
    Kind.VIRTUAL_DISK: at(0, b"QFI\xfb"),
    Kind.DISC: at(0x8000, b"\1CD001"),
    Kind.DMG: NOISE + b"koly\0\0\0\4\0\0\2\0".ljust(512, b"\0"),
    Kind.FILE_SYSTEM: at(0x438, b"\x53\xef\1\0\1\0"),
    Kind.UTF16_CODE: ptx().decode().encode("utf-16"),
    Kind.AMDGPU_ASSEMBLY: b'\t.text\n\t.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"\n',
    Kind.SPIRV_ASSEMBLY: b"; SPIR-V\n; Version: 1.0\n",
}


@pytest.mark.parametrize(
    "kind", [kind for kind in Kind if kind.row.module == "unsupported"], ids=lambda kind: kind.name
)
def test_what_is_not_opened_says_what_it_is_and_what_to_do(read, kind):
    outcome = read(UNOPENED[kind])
    assert outcome.kind is kind and kind.row.description in outcome.only_problem(ProblemKind.OPAQUE)
    assert outcome.problems[0].remedy


@pytest.mark.parametrize(("kind", "tool"), [(Kind.AMDGPU_ASSEMBLY, "clang"), (Kind.SPIRV_ASSEMBLY, "spirv-as")])
def test_assembly_counts_only_where_it_is_named(here, kind, tool):
    named = run(write(here / "d/k.s", UNOPENED[kind]), "--max", "none")
    assert named.status == 3 and f"assemble it with `{tool}" in named.out
    write(here / "d/a.zip", zip_file({"k.s": UNOPENED[kind], "k.ptx": ptx()}))
    assert run("d", "--max", "none").status == 0


@pytest.mark.parametrize("host", [build_elf([Section(".text", bytes(64))]), coff({".text": bytes(64)}, "exe")])
@pytest.mark.parametrize("kind", [Kind.SQUASHFS, Kind.SEVEN_ZIP, Kind.NSIS])
def test_an_installer_or_an_appimage_has_its_package_after_the_program(read, host, kind):
    assert kind.row.description in read(host + b"a header\0" + UNOPENED[kind]).only_problem(ProblemKind.OPAQUE)


def test_an_office_document_is_no_installer(read):
    assert read(COMPOUND_FILE + NOISE).images == []


@pytest.mark.parametrize(
    ("name", "wording", "asked"),
    [("plain", "no debug info", None), ("lineinfo", "lines", "line-directives"), ("G", "full debug info", "full")],
)
def test_optix_ir_says_what_was_asked(name, wording, asked):
    result = run_json(sample(f"{name}.optixir"))
    assert f"asks for {wording}" in str(result.finding("opaque-image"))
    assert (result.images[0]["asked"] or {}).get("level") == asked


@pytest.mark.parametrize(
    ("data", "image_format"),
    [
        (sample("twice.ltoir").read_bytes(), Format.NVVM_LTO),
        (sample("G.optixir").read_bytes(), Format.OPTIX_IR),
        (build.metallib(), Format.METALLIB),
    ],
    ids=["LTO", "OptiX", "Metal"],
)
def test_private_formats_are_found_in_a_programs_data(read, data, image_format):
    outcome = read(build_elf([Section(".rodata", NOISE + data + NOISE)]))
    assert outcome.only_problem(ProblemKind.OPAQUE) and outcome.images[0].format is image_format


def test_a_metal_library_that_declares_an_impossible_size(read):
    assert "Metal" in read(build.metallib()[:16] + b"\xff" * 184).only_problem(ProblemKind.OPAQUE)


def test_a_later_kind_of_nvvm_container(read):
    assert "kind 3" in read(build.nvvm_ir(3, {})).only_problem(ProblemKind.OPAQUE)


@pytest.mark.parametrize("section_type", [0x80000006, 0x80000007], ids=["original", "loaded"])
def test_a_cuda_core_dump_gives_its_cubins(read, section_type):
    outcome = read(build.cuda_core(CUBIN, CUBIN, section_type=section_type))
    assert (outcome.sound_kernels(), outcome.places) == (["twice"] * 2, [("module 0", ""), ("module 1", "")])


def test_a_cuda_core_dump_without_cubins_is_not_damaged(read):
    assert "holds no cubin" in read(build.cuda_core()).only_problem(ProblemKind.OPAQUE)


def test_a_rocm_core_dump_that_was_merged_into_the_hosts(read):
    notes = Section(".note", note("CORE", 1, bytes(8)) + note("AMDGPU", 33, bytes(8)))
    dump = build_elf([notes], segments=[Segment(PT_NOTE, ".note")], file_type=build.ET_CORE, section_table=False)
    assert "ROCm core dump" in read(dump).only_problem(ProblemKind.OPAQUE)


def test_a_line_feed_in_a_zip_header_does_not_start_the_payload_of_a_script(here):
    """zip(1) needs version 10 for a stored member, which is the code of a line feed."""
    archive = bytearray(zip_file({"G.o": sample("G.o").read_bytes()}))
    archive[4] = 10
    result = run_json(write(here / "install.sh", b"#!/bin/sh\nunzip $0\nexit\n" + archive), "--max", "full")
    assert (result.status, [image["level"] for image in result.images]) == (0, ["full", "full"])
