"""Which host unit each image came from. A method answers or stays silent, and is never wrong."""

import io
import struct
import subprocess
import sys

import pytest
from elftools.elf.elffile import ELFFile

from debugaudit.parsers.host import disassembly
from debugaudit.parsers.model import Level
from debugaudit.parsers.provenance import KnownProducer
from support import containers as build
from support import damage
from support.elf_writer import STT_FILE, STT_OBJECT, Relocation, Section, Symbol, build_elf
from support.reading import read_file
from support.samples import ANSWERS, ROOT, SAMPLES, sample

BUILT = ROOT / "tests/parsers/host/bin"  # the answers are the flags in build.sh
WITH_UNITS = [name for name, answer in ANSWERS.items() if "units" in answer]
THREE_UNITS = [[("a.hip", "full")], [("b.hip", "line-tables")], [("d.hip", "none")]]


def ties(path, **read_options):
    return [[(unit.source, unit.level) for unit in found.units] for found in read_file(path, **read_options).images]


def expected_ties(name):
    answer = ANSWERS[name]
    units = [unit for unit in answer["units"] if "no_locals" not in name or unit["host_level"] != "none"]
    return [
        [(unit["source"], unit["host_level"]) for unit in units if index in unit["images"]]
        for index in range(len(answer["images"]))
    ]


@pytest.mark.parametrize("name", WITH_UNITS)
def test_samples_against_their_answers(name):
    assert ties(SAMPLES / name) == expected_ties(name)


@pytest.mark.parametrize("name", ["i386.so", "i386_partial_link.o", "ppc64_big_endian.so"])
def test_32_bit_and_big_endian_hosts(name):
    assert ties(BUILT / name) == THREE_UNITS


def test_aarch64_registration_code():
    assert ties(BUILT / "aarch64_no_locals.so") == [*THREE_UNITS[:2], []]


def test_registration_code_with_fixed_addresses():
    assert ties(BUILT / "x86_64_fixed_no_locals") == [*THREE_UNITS[:2], []]


def test_flags_that_are_recorded_beside_the_producer():
    """With -glldb they are in DW_AT_APPLE_flags."""
    ((unit,),) = (found.units for found in read_file(BUILT / "apple_flags.o").images)
    assert "-O2" in unit.recorded.arguments


def test_nvcc_registration_code():
    # GCC's -g1 describes external variables, which readelf shows as DW_TAG_variable.
    assert ties(BUILT / "nvcc_no_locals.so") == [[("first.cu", "full")], []]


def test_ties_by_source_stand_when_disassembly_is_given_up(monkeypatch):
    monkeypatch.setattr(disassembly, "_MOST_BYTES", 100)
    assert ties(sample("app_no_locals")) == [[], [("b.hip", "line-tables")], [("c.hip", "full")], []]


@pytest.mark.parametrize(("name", "needed"), [("app_mixed", False), ("app_no_locals", True)])
def test_capstone_is_loaded_only_when_symbols_cannot_tell(name, needed):
    script = "import pathlib, sys; from support.reading import read_file; read_file(pathlib.Path(sys.argv[1]));"
    command = [
        sys.executable,
        "-c",
        script + "print('capstone' in sys.modules)",
        sample(name),
    ]
    assert subprocess.check_output(command, cwd=ROOT / "tests", text=True).split() == [str(needed)]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("host_lto.o", [[("b.hip", "full")]]),
        ("nv22-host-only-g.o", [[("bump.c", "full")]]),
        ("nv22-device-only-g.o", [[("bump.c", "none")]]),
        ("nv19-O0-directives.o", [[("bump.c", "line-directives")]]),
        ("amd22-dropped-at-link", [[("saxpy.c", "full")]]),
        ("amd22-two-units.so", [[("saxpy.c", "full"), ("bump.c", "none")]]),
        ("gcc-acc-gcn-none", [[("acc.c", "none")]]),
        ("both19-O2-g-stripped", [[], []]),
        ("app_no_sections", [[], [], [], []]),
    ],
)
def test_units_as_the_recipes_compiled_them(name, expected):
    assert ties(sample(name)) == expected


def test_nvcc_units_bear_the_name_of_the_real_source():
    (unit,) = read_file(sample("host_g.o")).images[0].units
    assert (unit.source.rpartition("/")[2], unit.level, unit.generated_by) == (
        "basic.cu",
        Level.FULL,
        KnownProducer.NVCC,
    )
    assert unit.producer.startswith("GNU C++")


def test_a_device_link_gets_the_units_of_its_inputs():
    assert [source for source, _ in ties(sample("rdc_mixed_exe"))[0]] == ["caller.cu", "callee.cu"]


def test_recorded_options_reach_the_unit():
    (unit,) = read_file(sample("nv22-recorded.o")).images[0].units
    assert "-g" in unit.recorded.arguments


def test_data_that_a_unit_merely_holds_is_not_its_device_code(tmp_path):
    sections = [Section(".nv_fatbin", build.ptx_fatbin("own")), Section(".rodata", build.ptx_fatbin("held"))]
    (tmp_path / "a.o").write_bytes(build_elf(sections, [Symbol("a.cu", type=STT_FILE)]))
    assert ties(tmp_path / "a.o") == [[("a.cu", "none")], []]


def test_wrappers_decide_and_not_the_order(tmp_path):
    first, second = build.ptx_fatbin("a"), build.ptx_fatbin("b")
    relocations = (Relocation(8, 1, "fatbins", len(first)), Relocation(32, 1, "fatbins", 0))
    sections = [Section(".nv_fatbin", first + second), Section(".nvFatBinSegment", bytes(48), relocations=relocations)]
    symbols = [Symbol("fatbins", ".nv_fatbin")]
    for source, start in (("b.cu", 0), ("a.cu", 24)):
        symbols += [
            Symbol(source, type=STT_FILE),
            Symbol("__cuda_fatbin_wrapper", ".nvFatBinSegment", start, 24, STT_OBJECT),
        ]
    (tmp_path / "a.o").write_bytes(build_elf(sections, symbols))
    assert ties(tmp_path / "a.o") == [[("a.cu", "none")], [("b.cu", "none")]]


def test_two_units_of_one_name_get_no_level(tmp_path):
    data = (BUILT / "i386.so").read_bytes()
    names = ELFFile(io.BytesIO(data)).get_section_by_name(".strtab")["sh_offset"]
    (tmp_path / "twins.so").write_bytes(damage.patched(data, data.index(b"d.hip\0", names), b"a"))
    assert ties(tmp_path / "twins.so") == [[("a.hip", None)], THREE_UNITS[1], [("a.hip", None)]]


def test_host_dwarf_from_the_future_claims_no_level(tmp_path):
    data = sample("host_only_g.o").read_bytes()
    info = ELFFile(io.BytesIO(data)).get_section_by_name(".debug_info")["sh_offset"]
    (tmp_path / "a.o").write_bytes(damage.patched(data, info + 4, struct.pack("<H", 9)))
    (found,) = read_file(tmp_path / "a.o").images
    assert found.image.level is Level.NONE
    assert not any(unit.level for unit in found.units)


@pytest.mark.parametrize(
    "path",
    [sample("app_no_locals"), sample("host_only_g.o"), BUILT / "aarch64_no_locals.so"],
    ids=lambda path: path.name,
)
def test_damaged_evidence_costs_no_image(tmp_path, path):
    data, images = path.read_bytes(), [found.image for found in read_file(path).images]
    evidence = (".debug_", ".rela.", ".symtab", ".strtab", ".text", ".init_array", ".hipFatBinSegment", ".dynamic")
    sections = [s for s in ELFFile(io.BytesIO(data)).iter_sections() if s.name.startswith(evidence)]
    for section in sections:
        for what, damaged in damage.mutations(section.data(), 2):
            (tmp_path / "host").write_bytes(damage.patched(data, section["sh_offset"], damaged))
            assert [found.image for found in read_file(tmp_path / "host").images] == images, (section.name, what)
