"""What a host says of itself."""

import struct

import msgpack
import pytest

from debugaudit.parsers.binary.cursor import bytes_of
from debugaudit.parsers.errors import ReadError
from debugaudit.parsers.formats.elf import SHT_STRTAB, Elf
from debugaudit.parsers.host.dynamic import DynamicSection, read_dynamic
from support.elf_writer import (
    ET_DYN,
    PT_DYNAMIC,
    PT_LOAD,
    SHT_DYNAMIC,
    SHT_NOBITS,
    SHT_PROGBITS,
    Section,
    Segment,
    build_elf,
)
from support.reading import read_file
from support.samples import sample


def only_host(path):
    ((_, host),) = read_file(path).hosts
    return host


@pytest.mark.parametrize(
    ("name", "description", "linked", "stripped"),
    [
        ("none.o", "ELF x86-64 object", False, False),
        ("host_aarch64.o", "ELF AArch64 object", False, False),
        ("app_no_locals", "ELF x86-64 executable", True, False),
        ("app_stripped", "ELF x86-64 executable", True, True),
        ("app_no_sections", "ELF x86-64 executable", True, True),
        ("amd/bin/libmixed.so", "ELF x86-64 shared library", True, False),
        ("host_coff.obj", "COFF x86-64 object", False, False),
    ],
)
def test_kinds_of_host(name, description, linked, stripped):
    assert only_host(sample(name))[:3] == (description, linked, stripped)


def test_a_host_that_lists_a_kernel_and_has_no_image():
    assert [only_host(sample(name)).offload_kernels for name in ("nv22-image-lost", "no_device_code.o")] == [1, 0]


@pytest.mark.parametrize("section_type", [SHT_PROGBITS, SHT_NOBITS])
@pytest.mark.parametrize(
    ("reference", "places"),
    [
        (msgpack.packb({"kernel_name": "lib/libk.so", "kpack_search_paths": ["../k.kpack"]}), ("../k.kpack",)),
        (msgpack.packb({"kpack_search_paths": [1, "k.kpack"]}) + bytes(3), ("k.kpack",)),
        (msgpack.packb({"kpack_search_paths": "k.kpack"}), ()),
        (msgpack.packb(["k.kpack"]), ()),
        (b"\xdd\xff\xff\xff\xff", ()),
        (b"\x91" * 5000, ()),
        (b"", ()),
    ],
    ids=["usual", "odd-item", "not-a-list", "not-a-map", "huge-array", "deep", "empty"],
)
def test_a_kpack_reference_means_elsewhere_and_not_damage(tmp_path, reference, places, section_type):
    sections = [Section(".hip_fatbin", bytes(4096), section_type), Section(".rocm_kpack_ref", reference)]
    (tmp_path / "libk.so").write_bytes(build_elf(sections, file_type=ET_DYN))
    assert read_file(tmp_path / "libk.so").images == []
    assert only_host(tmp_path / "libk.so").external_code[:2] == (True, places)


@pytest.mark.parametrize(
    ("name", "needed"),  # as `readelf -d` lists them
    [
        ("app_mixed", "libfakehip.so libc.so.6"),
        ("app_no_sections", "libfakehip.so libc.so.6"),
        ("sycl-app", "libstdc++.so.6 libm.so.6 libgcc_s.so.1 libsycl.so.8 libc.so.6"),
    ],
)
def test_needed_libraries(name, needed):
    assert read_dynamic(Elf(memoryview(sample(name).read_bytes()))).needed == tuple(needed.split())


@pytest.mark.parametrize("name", ["app_mixed", "app_no_sections"])
def test_a_library_name_that_is_not_utf_8_keeps_its_bytes(name):
    data = sample(name).read_bytes().replace(b"libfakehip.so", b"libf\xe4kehip.so")
    assert bytes_of(read_dynamic(Elf(memoryview(data))).needed[0]) == b"libf\xe4kehip.so"


@pytest.mark.parametrize("name", ["app_stripped", "app_no_sections"])
def test_damage_that_pyelftools_meets_is_a_read_error(name):
    sound = sample(name).read_bytes()
    file = Elf(memoryview(sound))
    header, dynamic = file.header, next(segment for segment in file.segments if segment.type == PT_DYNAMIC)
    places = [
        *range(16, header.phoff + header.phnum * header.phentsize, 5),
        *range(dynamic.offset, dynamic.offset + dynamic.size, 5),
        *range(header.shoff, header.shoff + header.shnum * header.shentsize, 5),
    ]
    messages = []
    for place in places:
        try:
            read_dynamic(Elf(memoryview(sound[:place] + b"\xff" + sound[place + 1 :])))
        except ReadError as error:
            messages.append(error.message)
    assert any(message.startswith("dynamic section: cannot be read: ") for message in messages)


@pytest.mark.parametrize(("bits", "order"), [(64, "<"), (32, "<"), (64, ">"), (32, ">")])
def test_the_dynamic_section_of_each_class_and_byte_order(bits, order):
    tags = [1, 1, 14, 6, 15, 11, 29, 15, 5, 0x1000, 0, 0, 1, 6]  # the last follows DT_NULL
    sections = [
        Section(".dynstr", b"\0a.so\0b.so\0old\0$ORIGIN\0", SHT_STRTAB, address=0x1000),
        Section(".dynamic", struct.pack(f"{order}14{'Q' if bits == 64 else 'I'}", *tags), SHT_DYNAMIC, link=1),
    ]
    segments = [Segment(PT_LOAD, ".dynstr"), Segment(PT_DYNAMIC, ".dynamic")]
    data = build_elf(sections, [], segments, file_type=ET_DYN, bits=bits, order=order)
    assert read_dynamic(Elf(memoryview(data))) == DynamicSection(
        ("a.so",), soname="b.so", rpath="old", runpath="$ORIGIN"
    )
