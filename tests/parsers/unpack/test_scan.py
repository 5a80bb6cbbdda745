"""The search outside known sections: nothing missed, nothing twice, nothing invented."""

import random
import struct

import pytest

from debugaudit.parsers.errors import ProblemKind
from debugaudit.parsers.formats.signatures import BUNDLE_MAGIC
from debugaudit.parsers.model import Format
from debugaudit.parsers.unpack.containers.magics import BINARY_MAGICS
from support import containers as build
from support.damage import patched
from support.elf_writer import ET_DYN, PT_LOAD, SHF_ALLOC, SHF_EXECINSTR, Section, Segment, build_elf
from support.samples import sample

TEXT = build.ptx("a")
CUBIN = sample("G_nop.cubin").read_bytes()
CUBIN_FATBIN = build.fatbin(build.fatbin_entry(CUBIN, build.FATBIN_CUBIN))
BUNDLE = build.bundle({build.GFX90A_ID: sample("bare.hsaco").read_bytes()})
HIDDEN = {
    "fatbin": (CUBIN_FATBIN, Format.CUBIN),
    "bundle": (BUNDLE, Format.AMDGCN),
    "compressed bundle": (build.compressed_bundle(BUNDLE), Format.AMDGCN),
    "compressed bundle without a size": (build.compressed_bundle(BUNDLE, 1, 0), Format.AMDGCN),
    "offload binary": (build.offload_binary(CUBIN_FATBIN), Format.CUBIN),
    "cubin": (CUBIN, Format.CUBIN),
    "amdgcn": (sample("bare.hsaco").read_bytes(), Format.AMDGCN),
    "zebin": (sample("zebin-line-tables.bin").read_bytes(), Format.ZEBIN),
    "spirv": (sample("cl-line-tables.spv").read_bytes(), Format.SPIRV),
    "big-endian spirv": (sample("big-endian.spv").read_bytes(), Format.SPIRV),
    "ptx": (TEXT + b"\0", Format.PTX),
}
FILLER = b"\1\2\3" * 11


def in_section(data, name=".rodata", flags=SHF_ALLOC, **options):
    return build_elf([Section(name, data, flags=flags)], [], [Segment(PT_LOAD, name)], file_type=ET_DYN, **options)


PLACES = {
    "rodata": in_section,
    "linkonce": lambda data: in_section(data, ".gnu.linkonce.r.blob"),
    "text": lambda data: in_section(data, ".text", SHF_ALLOC | SHF_EXECINSTR),
    "no section headers": lambda data: in_section(data, section_table=False),
    "appended": lambda data: in_section(b"") + data,
    "dll": lambda data: build.coff({".rdata": data}, "dll"),
    "appended to a dll": lambda data: build.coff({".text": b"\xc3"}, "dll") + data,
}


@pytest.mark.parametrize("place", PLACES)
def test_everything_is_found_once_in_file_order(read, place):
    outcome = read(PLACES[place](b"".join(FILLER + data for data, _ in HIDDEN.values()) + FILLER))
    own = [found.image.format for found in outcome.found if not found.payload.label.embedded]
    assert not outcome.problems
    assert own == [image_format for _, image_format in HIDDEN.values()]


@pytest.mark.parametrize("name", HIDDEN)
def test_a_file_of_no_known_kind_is_searched(read, name):
    data, image_format = HIDDEN[name]
    outcome = read(FILLER + data + FILLER)
    assert not outcome.problems
    assert outcome.images[0].format is image_format
    assert outcome.places[0][0].startswith(f"+{len(FILLER):#x}")


def test_a_place_counts_from_the_start_of_its_section(read):
    assert read(in_section(FILLER + build.ptx_fatbin("a"), ".ldata")).places == [(".ldata+0x21[0]",)]


@pytest.mark.parametrize("boundary", [1 << 12, 3 << 12])
def test_a_magic_across_two_search_windows(read, boundary):
    for start in range(boundary - len(BUNDLE_MAGIC), boundary + 1):
        assert read(b"\1" * start + build.bundle({build.GFX90A_ID: TEXT})).sound_kernels() == ["a"], start


def test_known_and_hidden_code_side_by_side(read):
    host = build_elf([Section(".rodata", build.ptx_fatbin("a")), Section(".nv_fatbin", build.ptx_fatbin("b"))])
    outcome = read(host)
    assert outcome.sound_kernels() == ["a", "b"]
    assert [found.payload.placement.registered for found in outcome.found] == [False, True]


def test_a_stripped_table_loses_no_image(read):
    whole, bare = (read(sample(name).read_bytes()) for name in ("app_mixed", "app_no_sections"))
    assert len(bare.images) == 4
    assert bare.images == whole.images


@pytest.mark.parametrize("place", ["rodata", "no section headers", "dll"])
def test_stray_magics_invent_nothing(read, place):
    rng = random.Random(0)
    magics = [*BINARY_MAGICS, b"\x7fELF\2\1\1", b".version 8.0\n"]
    tails = [bytes(80), b"\xff" * 80, b"\0and a message\0", *(rng.randbytes(80) for _ in range(50))]
    decoys = [magic + tail for magic in magics for tail in tails]
    decoys += [
        build_elf([Section(".text", b"\xc3")]),
        build.fatbin(),
        BUNDLE_MAGIC + b"hip-amdgcn-amd-amdhsa--gfx90a\0",
    ]
    decoys += [b".version %d.%d\n.target sm_%d\n\0", b".version 8.0\n.target sm_80\n.address_size 64\n\0"]
    assert read(PLACES[place](b"".join(decoys))).images == []


@pytest.mark.parametrize("head", [b"source = '''\n", b"\xa7\r\r\n\0\0\0\0"], ids=["source", "pyc"])
def test_ptx_quoted_in_another_file_does_not_ship(read, head):
    assert read(head + TEXT + b"'''\n").images == []


@pytest.mark.parametrize("name", [name for name in HIDDEN if "spirv" not in name and name != "ptx"])
def test_hidden_code_that_is_cut_is_damage(read, name):
    data, _ = HIDDEN[name]
    outcome = read(in_section(FILLER + data[: len(data) // 2]))
    assert {problem.kind for problem in outcome.problems} == {ProblemKind.DAMAGED}


def test_a_hidden_fatbin_with_a_wild_size_hides_nothing(read):
    wild = patched(build.ptx_fatbin("a", "b"), 8, struct.pack("<Q", 1 << 40))
    outcome = read(in_section(wild + build.ptx_fatbin("c")))
    assert "fatbin at offset" in outcome.only_problem(ProblemKind.DAMAGED)
    assert outcome.kernels == ["a", "b", "c"]


def endless_spirv():
    """Each header is the operand of an instruction of the module before, and no module has an end."""
    return struct.pack("<8I", 0x07230203, 0x10000, 0, 9, 0, 2 << 16 | 17, 1, 8 << 16)


@pytest.mark.parametrize(
    ("start", "count"),
    [(b".version 8.0 .target sm_80 /* ", 20_000), (endless_spirv(), 1000), (b"\x50\xed\x55\xba", 3000)],
    ids=["ptx", "spirv", "fatbin"],
)
def test_the_search_gives_up_on_a_sea_of_false_starts(read, monkeypatch, start, count):
    monkeypatch.setattr("debugaudit.parsers.unpack.containers.matches._FALSE_START_BUDGET", 2000)
    assert "false starts" in read(in_section(start * count)).only_problem(ProblemKind.DAMAGED)
