"""A code object whose DWARF was moved to the file that its `.gnu_debuglink` names."""

import struct
import zlib

import pytest

from debugaudit.parsers.formats.elf import Elf
from support import containers
from support.command import run, run_json
from support.samples import sample, write

DEBUG_FILE = sample("chain_O2.hsaco").read_bytes()
LOCATION = "_Z6secondPfPKfi+0x40"


def stripped(data):
    """Return the code object with its debug sections renamed, and one of them turned into the link."""
    file, data = Elf(memoryview(data)), bytearray(data)
    link, names = file.section(".debug_str_offsets"), file.sections[file.header.shstrndx]
    table = slice(names.offset, names.offset + names.size)
    data[table] = data[table].replace(b".debug_str_offsets", b".gnu_debuglink\0xxx").replace(b".debug_", b".other_")
    struct.pack_into("<8sI", data, link.offset, b"k.debug", zlib.crc32(DEBUG_FILE))
    return bytes(data)


def frames(path):
    return run_json("where", path, LOCATION).json["places"][0]["frames"]


@pytest.mark.parametrize("name", ["k.debug", ".debug/k.debug"])
def test_the_debug_file_gives_the_level_and_the_frames(name, tmp_path):
    path = write(tmp_path / "k.hsaco", stripped(DEBUG_FILE))
    write(tmp_path / name, DEBUG_FILE)
    (image,), (whole,) = run_json(path).images, run_json(sample("chain_O2.hsaco")).images
    assert image["level"] == whole["level"] != "none"
    assert frames(path) == frames(sample("chain_O2.hsaco"))
    assert frames(path)[0]["line"]


@pytest.mark.parametrize("pack", [containers.zip_file, containers.tar])
def test_it_is_found_in_the_same_package(pack, tmp_path):
    path = write(tmp_path / "pack", pack({"lib/k.hsaco": stripped(DEBUG_FILE), "debug/k.debug": DEBUG_FILE}))
    assert [image["level"] for image in run_json(path).images].count("none") == 0


@pytest.mark.parametrize("beside", [None, DEBUG_FILE + b"\0"], ids=["missing", "of-another-build"])
def test_without_it_a_floor_fails_and_a_ceiling_holds(beside, tmp_path):
    path = write(tmp_path / "k.hsaco", stripped(DEBUG_FILE))
    if beside:
        write(tmp_path / "k.debug", beside)
    floor = run(path, "--require", "lines")
    assert floor.status == 1 and "k.debug" in floor.out
    assert run(path, "--max", "none").status == 0
