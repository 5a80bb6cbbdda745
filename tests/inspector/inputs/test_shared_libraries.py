"""--follow-libs, against the search order in ld.so(8)."""

import struct

import pytest

from support.command import run, run_json
from support.containers import ptx_fatbin
from support.elf_writer import EM_X86_64, ET_DYN, Section, Segment, build_elf
from support.samples import write

PT_LOAD, PT_DYNAMIC, EM_AARCH64 = 1, 2, 183
TAGS = {"needed": 1, "rpath": 15, "runpath": 29}


def library(path, has_kernel=True, machine=EM_X86_64, **entries):
    strings, table = b"\0", struct.pack("<QQ", 5, 0x1000)
    for kind, values in entries.items():
        for value in values.split():
            table += struct.pack("<QQ", TAGS[kind], len(strings))
            strings += value.encode() + b"\0"
    sections = [Section(".dynstr", strings, address=0x1000), Section(".dynamic", table + bytes(16), address=0x2000)]
    sections += [Section(".nv_fatbin", ptx_fatbin("k"))] * has_kernel
    segments = [Segment(PT_LOAD, ".dynstr"), Segment(PT_DYNAMIC, ".dynamic")]
    return write(path, build_elf(sections, (), segments, machine=machine, file_type=ET_DYN))


@pytest.fixture
def follow(here, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(here / "env"))

    def follow(**entries):
        library(here / "bin/app", has_kernel=False, **entries)
        result = run_json("bin/app", "--follow-libs")
        return [path.removeprefix(f"{here}/") for path in result.paths[1:]], result.json["missing_libraries"]

    return follow


def test_rpath_comes_before_the_environment_and_runpath_after(here, follow):
    for folder in ("env", "lib"):
        library(here / folder / "libk.so")
    assert follow(needed="libk.so", rpath="$ORIGIN/../lib") == (["lib/libk.so"], [])
    assert follow(needed="libk.so", runpath="${ORIGIN}/../lib") == (["env/libk.so"], [])
    assert follow(needed="libk.so", rpath="$ORIGIN/../lib", runpath="/nonexistent") == (["env/libk.so"], [])


def test_rpath_passes_down_and_runpath_does_not(here, follow):
    library(here / "lib/liba.so", needed="libb.so")
    library(here / "lib/libb.so", needed="liba.so")
    assert follow(needed="liba.so", rpath="$ORIGIN/../lib") == (["lib/liba.so", "lib/libb.so"], [])
    assert follow(needed="liba.so", runpath="$ORIGIN/../lib") == (["lib/liba.so"], ["libb.so"])


def test_a_library_for_another_cpu_is_passed_over(here, follow):
    library(here / "env/libk.so", machine=EM_AARCH64)
    library(here / "lib/libk.so")
    assert follow(needed="libk.so", runpath="$ORIGIN/../lib") == (["lib/libk.so"], [])


def test_kernels_in_a_library_are_judged_for_the_program(here, follow):
    library(here / "env/libk.so")
    follow(needed="libk.so libgone.so")
    assert run("bin/app", "--max", "none").status == 3
    result = run("bin/app", "--max", "none", "--follow-libs")
    assert result.status == 3 and "Libraries not found: libgone.so" in result.out
    assert run("bin/app", "--follow-libs").status == 0
    write(here / "debugaudit.toml", '[[exempt]]\npath = "libgone.so"\nreason = "has no kernel"')
    follow(needed="libk.so libgone.so libcuda.so.1")
    assert run("bin/app", "--max", "none", "--follow-libs").status == 0
