"""Lines from a second build. What it lends must be what that build says of itself, which other tests check."""

import io
import sys

import pytest
from elftools.elf.elffile import ELFFile

from debugaudit.inspector import UsageError, where
from support.command import run, run_json
from support.mock_core import FIRST_ADDRESS, loaded
from support.samples import sample, write

PLAIN, LINES = sample("plain.o"), sample("lineinfo.o")


def without_lines(name):
    """The sample's bytes, with its DWARF under names that nothing reads."""
    return sample(name).read_bytes().replace(b".debug_line", b".other_line").replace(b".debug_info", b".other_info")


def flipped(data, function, offset):
    """The image with one bit changed, at this offset in the function."""
    file = ELFFile(io.BytesIO(data))
    (symbol,) = file.get_section_by_name(".symtab").get_symbol_by_name(function)
    section = file.get_section(symbol["st_shndx"])
    at = section["sh_offset"] + symbol["st_value"] - section["sh_addr"] + offset
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


def lines_of(place):
    return [frame.line for frame in place.frames]


def test_a_real_pair_of_builds():
    offsets = [f"saxpy+{offset}" for offset in range(0, 0x100, 16)]
    found, own = where(PLAIN, *offsets, lines_from=LINES), where(LINES, *offsets)
    assert found.exit_status == 0 and [p.frames for p in found.places] == [p.frames for p in own.places]
    assert {(place.path, place.lines_from) for place in found.places} == {(str(PLAIN), str(LINES))}
    assert str(LINES) in found.places[0].notes[0]


@pytest.mark.parametrize(
    ("name", "location", "lines"),
    [
        ("chain_sm80.cubin", "second+0x130", [3, 7, 21]),
        ("chain_sm80.cubin", "called+0x30", [6]),
        ("chain_O2.hsaco", "first+0x50", [3, 6, 3, 15]),
        ("chain_O2.hsaco", "0x1a50", [3, 6, 3, 15]),
    ],
)
def test_offsets_and_addresses(tmp_path, name, location, lines):
    release = write(tmp_path / "release", without_lines(name))
    assert where(release, location).exit_status == 1
    (place,) = where(release, location, lines_from=[sample("G.o"), sample(name)]).places
    assert (lines_of(place), place.fix, place.lines_from) == (lines, None, str(sample(name)))


@pytest.mark.parametrize(("name", "location"), [("chain_sm80.cubin", "called+0x30"), ("chain_O2.hsaco", "first+0x50")])
def test_one_other_bit_anywhere_lends_no_line(tmp_path, name, location):
    """In the cubin, that bit is in the kernel that holds the function."""
    release = write(tmp_path / "release", flipped(without_lines(name), "_Z5firstPfPKf", 1))
    found = where(release, location, lines_from=sample(name))
    (place,) = found.places
    assert (found.exit_status, lines_of(place), place.lines_from) == (1, [None], None)
    assert "differs" in place.notes[-1] and "at the same size" in place.notes[-1]


def test_the_same_bytes_under_another_name_lend_no_line(tmp_path):
    release = write(tmp_path / "release", without_lines("chain_sm80.cubin").replace(b"_Z6second", b"_Z6sekond"))
    (place,) = where(release, "sekond+0x130", lines_from=sample("chain_sm80.cubin")).places
    assert lines_of(place) == [None] and "no function of this name" in place.notes[-1]


@pytest.mark.parametrize(
    ("second", "why"),
    [("G.o", "-G turns that off"), ("plain.o", "no lines for it either"), ("chain_sm100.cubin", "only for sm_100")],
)
def test_why_a_build_lends_nothing(second, why):
    found = where(PLAIN, "saxpy+0x40", lines_from=sample(second))
    assert found.exit_status == 1 and why in found.places[0].notes[-1]


def test_copies_that_disagree_are_named(tmp_path):
    lines = sample("chain_sm80.cubin")
    release = write(tmp_path / "release", without_lines(lines.name))
    twin, other = write(tmp_path / "twin", lines), write(tmp_path / "b", lines.read_bytes().replace(b"n.h", b"m.h"))
    assert where(release, "second+0x130", lines_from=[lines, twin]).exit_status == 0
    found = where(release, "second+0x130", lines_from=[lines, other])
    assert (found.exit_status, found.places[0].outcome) == (3, "ambiguous")
    assert "chaim.h:3" in found.places[0].notes[-1]


def test_only_a_loaded_cubin_may_differ_in_relocated_instructions(tmp_path):
    lines, function = sample("chain_linked.cubin"), "_Z5firstPfPKf"
    file = ELFFile(io.BytesIO(lines.read_bytes()))
    tables = filter(None, (file.get_section_by_name(f"{kind}.text.{function}") for kind in (".rel", ".rela")))
    relocated = {entry["r_offset"] for table in tables for entry in table.iter_relocations()}
    untouched = min(set(range(0, 0x100, 16)) - relocated)

    def status(offset, load):
        release = write(tmp_path / "release", load(flipped(without_lines(lines.name), function, offset + 15)))
        return where(release, "first+0x20", lines_from=lines).exit_status

    assert (status(max(relocated), loaded), status(untouched, loaded), status(max(relocated), bytes)) == (0, 1, 1)


def test_an_address_in_a_loaded_cubin(tmp_path):
    release = write(tmp_path / "release", loaded(without_lines("chain_sm80.cubin"), only=["_Z6secondPfPKfi"]))
    (place,) = where(release, hex(FIRST_ADDRESS + 0x130), lines_from=sample("chain_sm80.cubin")).places
    assert (lines_of(place), place.address) == ([3, 7, 21], FIRST_ADDRESS + 0x130)


@pytest.mark.parametrize(
    ("name", "flag"), [("chain_sm80.cubin", "-lineinfo"), ("chain_O2.hsaco", "-gline-tables-only")]
)
def test_the_two_steps(tmp_path, name, flag):
    (place,) = where(write(tmp_path / "release", without_lines(name)), "first+0x50").places
    assert flag in place.fix.partition("--lines-from")[0] and "--lines-from" in place.fix


def test_a_log(tmp_path, monkeypatch):
    log = """=========     at leaf(const float *, int)+0x130
=========     Device Frame: second(float *, const float *, int)+0x120
"""
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(log.encode())))
    release = write(tmp_path / "release", without_lines("chain_sm80.cubin"))
    result = run_json("where", release, "-", "--lines-from", sample("chain_sm80.cubin"))
    (place,) = result.json["places"]
    assert (result.status, [frame["line"] for frame in place["frames"]]) == (0, [3, 7, 21])


@pytest.mark.parametrize("second", [LINES, sample("G.o"), sample("chain_sm100.cubin")])
def test_redaction_hides_the_second_build(tmp_path, second):
    path = write(tmp_path / "vault" / "recipe.o", second)
    assert "vault" not in run_json("where", PLAIN, "saxpy+0x40", "--lines-from", path, "--redact").out
    assert "recipe" not in run_json("where", PLAIN, "saxpy+0x40", "--lines-from", path, "--redact-names").out


def test_a_damaged_second_build_is_undecided(tmp_path):
    cut = write(tmp_path / "cut.cubin", sample("chain_sm80.cubin").read_bytes()[:900])
    result = run("where", PLAIN, "saxpy+0x40", "--lines-from", cut)
    assert result.status == 3 and "cut.cubin" in result.err


def test_bad_usage(tmp_path):
    second = write(tmp_path / "second.o", LINES)
    assert run("where", PLAIN, "saxpy+0x40", "--lines-from", second, "-o", second).status == 2
    assert run("where", LINES, "saxpy+0x40", "--lines-from", tmp_path / "missing").status == 2
    with pytest.raises(UsageError, match="ask that build itself"):
        where(PLAIN, "basic.cu:9", lines_from=LINES)


def test_ir_has_no_offset():
    (place,) = where(sample("ptx_only.o"), "saxpy+0x40").places
    assert (place.outcome, place.offset) == ("no-addresses", None)


@pytest.mark.parametrize(
    ("second", "step"),
    [
        ("G.o", "the very source that ran"),
        ("chain_sm100.cubin", "for sm_80"),
        ("chain_sm80.cubin", "has this function"),
    ],
)
def test_the_fix_says_what_a_refused_build_lacks(second, step):
    (place,) = where(PLAIN, "saxpy+0x40", lines_from=sample(second)).places
    assert step in place.fix and "add -lineinfo" in place.fix and "repeat" not in place.fix
