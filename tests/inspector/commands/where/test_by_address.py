"""Offsets, addresses and functions. The chains are those in samples/frames/chains, which other tools gave."""

from pathlib import PurePosixPath

import pytest

from debugaudit.inspector import Frame, Outcome, UsageError, Whereabouts, where
from debugaudit.inspector.commands.where.results import Lookup
from debugaudit.inspector.render.frames import why_not_found
from debugaudit.parsers.images.dwarf import image_dwarf
from support.command import run, run_json
from support.containers import fatbin, fatbin_entry, zip_file
from support.frame_oracles import ORACLES, stored
from support.samples import sample, write

SECOND = "_Z6secondPfPKfi"
AT_0X130 = ["chain.h:3", "chain.h:7", "chain.cu:21"]


def chain(place):
    return [f"{PurePosixPath(frame.file).name}:{frame.line}" for frame in place.frames if frame.line]


@pytest.mark.parametrize("name", ORACLES)
def test_every_instruction_has_the_oracles_chain(name):
    instructions = list(stored(name))
    found = where(sample(name), *(f"{function}+{offset}" for function, offset, _ in instructions))
    for instruction, lookup in zip(instructions, found.lookups, strict=True):
        (place,) = lookup.places
        assert instruction.agrees(() if place.outcome is Outcome.HELPER else place.frames)


@pytest.mark.parametrize(
    "query",
    [
        "second+0x130",
        "second+304",
        "second + 0X130 ",
        f"{SECOND}+0x130",
        f"<{SECOND}+304>",
        "second(float*, float const*, int)+0x130",
        "second(float *, const float *, int)+0x130",
    ],
)
def test_ways_to_write_an_offset(query):
    (place,) = where(sample("chain_sm80.cubin"), query).places
    assert (place.query, place.function, place.offset, chain(place)) == (query, SECOND, 0x130, AT_0X130)


def test_the_result_is_typed():
    found = where([sample("chain_O2.hsaco")], "0x1a50")
    assert isinstance(found, Whereabouts) and found.exit_status == 0
    (place,) = found.places
    assert (place.function, place.offset, place.address, place.arch) == ("_Z5firstPfPKf", 0x50, 0x1A50, "gfx90a")
    assert place.frames[0] == Frame("_Z4leafPKfi", "chain.h", 3, 15)


def test_json_has_a_place_for_each_query_and_image():
    result = run_json("where", sample("spellings.fatbin"), "store(int*)+16", "store(float*, const float*)+16")
    seen = [(p["query"], p["image"], p["arch"], p["offset"], p["frames"][0]["line"]) for p in result.json["places"]]
    assert seen == [
        (query, f"1.{number}", arch, 16, line)
        for query, line in (("store(int*)+16", 13), ("store(float*, const float*)+16", 16))
        for number, arch in enumerate(("sm_80", "sm_86", "sm_90"), 1)
    ]
    assert result.json["places"][0]["frames"][0].keys() >= {"function", "file", "line", "column"}


def test_like_answers_share_a_row_and_arch_chooses():
    query = "scale<256, true, (Mode)1, float>+0x40"
    out = run("where", sample("spellings.fatbin"), query).out
    assert "sm_80 and sm_86" in out and out.count("spellings.cu:") == 2
    assert [place.arch for place in where(sample("spellings.fatbin"), query, arch="sm_90").places] == ["sm_90"]


def test_a_bare_name_means_every_instance():
    assert "fits 2 functions" in run("where", sample("spellings.fatbin"), "scale+0x40").out


def test_copies_for_one_target_are_told_apart():
    out = run("where", sample("chain_sm80.cubin"), sample("chain_G.cubin"), "second+0x130").out
    assert "chain_sm80.cubin" in out and "chain_G.cubin" in out


def test_an_offset_in_a_callee_has_the_callees_line():
    (place,) = where(sample("chain_sm80.cubin"), "first+0x270").places
    assert ([frame.function for frame in place.frames], chain(place)) == (["_Z6calledPKfi"], ["chain.cu:6"])


@pytest.mark.parametrize(
    ("name", "query", "outcome", "status", "words"),
    [
        ("chain_sm80.cubin", "second+0x820", "helper", 1, "helper"),
        ("chain_sm80.cubin", "second+0xf00", "past-end", 1, "0xf00 bytes"),
        ("chain_O2.hsaco", "called+0x150", "past-end", 1, "past the end"),  # where the next function lies
        ("plain.o", "saxpy+0x40", "no-lines", 1, "-lineinfo"),
        ("none.o", "saxpy+0x10", "no-lines", 1, " -g"),
        ("twins_sm120.cubin", "flip+0x20", "stale", 1, "stale"),
        ("ptx_only.o", "saxpy+0x40", "no-addresses", 3, "only as ptx"),
    ],
)
def test_no_line_is_an_answer(name, query, outcome, status, words):
    (place,) = where(sample(name), query).places
    result = run("where", sample(name), query)
    assert (place.outcome, chain(place), result.status) == (outcome, [], status)
    assert words in " ".join(result.out.split())


def test_line_zero_is_no_line():
    """llvm-symbolizer gives a.hip:0 here."""
    found = where(sample("app_ccob"), "saxpy+16", arch="gfx90a")
    assert (found.places[0].outcome, found.places[0].frames[0].line, found.exit_status) == ("no-line-here", None, 1)


def test_a_function_keeps_its_own_lines_beside_stale_ones():
    (place,) = where(sample("dlink_G_and_lineinfo.cubin"), "negate+0x60").places
    assert chain(place) == ["common.h:4"] and "stale" in place.notes[0]


def test_lines_that_may_be_stale_decide_nothing():
    found = where(sample("twins_cuda12.cubin"), "same+0")
    assert (found.places[0].outcome, found.exit_status) == ("maybe-stale", 3)


def test_an_offset_past_the_end_for_another_target_is_no_failure():
    found = where([sample("chain_O2.hsaco"), sample("chain_G.cubin")], "first+0x400")
    assert ({place.outcome for place in found.places}, found.exit_status) == ({"past-end", "line"}, 0)


@pytest.mark.parametrize(
    ("name", "query", "words"),
    [
        ("chain_directives.hsaco", "first+0x50", "no inline frames"),
        ("cuda19-old-O2-g.o", "axpy+0x20", "no inline frames"),
        ("split_missing.o", "saxpy+0x70", "split_missing_gfx90a.dwo"),
        ("chain_wrong_context.cubin", "other+0x20", "recorded wrongly"),
    ],
)
def test_frames_that_may_be_missing_are_pointed_out(name, query, words):
    found = where(sample(name), query)
    assert found.exit_status == 0 and words in found.places[0].notes[0]


@pytest.mark.parametrize("name", ["chain_sm80.cubin", "chain_G.cubin", "chain_O2.hsaco"])
def test_a_whole_chain_has_no_note(name):
    assert where(sample(name), "first+0x20").places[0].notes == ()


def test_nvcc_would_have_recorded_an_inlined_call():
    assert where(sample("compress_speed_all.fatbin"), "scale+0x10", arch="sm_80").places[0].notes == ()


def test_zebin():
    (place,) = where(sample("zebin-g.bin"), "shift+0x140").places
    assert (place.format, chain(place)) == ("zebin", ["shift.cl:3"])


@pytest.mark.parametrize("name", ["chain_sm80.cubin", "chain_G.cubin", "chain_O2.hsaco"])
def test_where_a_function_was_inlined(name):
    found = where(sample(name), "leaf")
    assert found.exit_status == 0
    assert {tuple(chain(place)[1:]) for place in found.places} == {
        ("chain.cu:6",),
        *((f"chain.h:{call}", "chain.cu:3", "chain.cu:15") for call in (6, 7)),
        *((f"chain.h:{call}", "chain.cu:21") for call in (6, 7)),
    }


@pytest.mark.parametrize(
    ("name", "query", "status"), [("chain_G.cubin", "called", 0), ("plain.o", "blend", 1), ("ptx_only.o", "saxpy", 0)]
)
def test_a_function_with_code_of_its_own(name, query, status):
    found = where(sample(name), query)
    assert found.exit_status == status and query in found.places[0].function


@pytest.mark.parametrize(
    ("name", "query", "status", "near"),
    [
        ("chain_sm80.cubin", "secnd+0x10", 1, "second"),
        ("chain_sm80.cubin", "laef", 1, "leaf"),
        ("chain_sm80.cubin", "second(int)+0x10", 1, "second(float*, float const*, int)"),
        ("chain_sm80.cubin", "leaf+0x130", 3, SECOND),  # inlined only
        ("chain_sm80.cubin", "0x130", 3, None),
        ("chain_O2.hsaco", "0x10", 1, None),
        ("lto_only_uncompressed.o", "step+0x10", 3, None),
    ],
)
def test_what_is_not_found(name, query, status, near):
    result = run_json("where", sample(name), query)
    (answer,) = result.json["queries"]
    assert (result.status, result.json["places"]) == (status, []) and answer["reason"]
    assert near in answer["near"] if near else not answer["near"]


def test_one_location_without_a_line_decides(tmp_path):
    cubin = sample("chain_sm80.cubin")
    assert run("where", cubin, "second+0x130", "0x130", "second+0x820").status == 1
    assert run("where", cubin, write(tmp_path / "cut", cubin.read_bytes()[:3000]), "second+0x130").status == 3


def test_a_wheel(tmp_path):
    wheel = write(tmp_path / "k.whl", zip_file({"pkg/k.cubin": sample("chain_sm80.cubin").read_bytes()}))
    (place,) = where(wheel, "second+0x130").places
    assert place.location.endswith("k.whl!pkg/k.cubin") and chain(place) == AT_0X130


def test_a_link_input_is_not_the_code_that_runs():
    running = [image["id"] for image in run_json(sample("rdc_mixed_exe")).images if image["role"] == "code"]
    (place,) = where(sample("rdc_mixed_exe"), "step+0x20").places
    assert place.image in running


@pytest.fixture
def decoded(monkeypatch):
    calls, read_programs = [], image_dwarf.read_programs
    monkeypatch.setattr(image_dwarf, "read_programs", lambda sections: calls.append(1) or read_programs(sections))
    return calls


def test_only_images_that_can_hold_the_function_are_decoded(decoded):
    paths = [sample(name) for name in ("spellings.fatbin", "chain_sm80.cubin", "full_O2.o")]
    assert where(paths, "store+16", arch="sm_86").exit_status == where(paths, "leaf").exit_status == 0
    assert len(decoded) == 2


@pytest.mark.parametrize("codec", ["lz4", "zstd"])
@pytest.mark.parametrize("other", ["math_G.cubin", "twins_sm120.cubin"])
def test_a_function_is_found_among_large_compressed_cubins(tmp_path, codec, other):
    cubins = (sample(name).read_bytes() + bytes(1 << 20) for name in (other, "chain_sm80.cubin"))
    path = write(tmp_path / "k.fatbin", fatbin(*(fatbin_entry(cubin, kind=2, codec=codec) for cubin in cubins)))
    (place,) = where(path, "second+0x130").places
    assert (place.image, chain(place)) == ("1.2", AT_0X130)
    assert where(path, "called+0x30").exit_status == 0  # it has a symbol, and no section
    assert where(path, "secnd+0x30").lookups[0].near == ("second",)


@pytest.mark.parametrize("query", ["saxpy+0x40", "blend", "saxpi", "0x1a50", "basic.cu:9"])
def test_shortcuts_change_no_answer(query):
    paths = map(sample, ("multi_lineinfo.fatbin", "compress_size.fatbin", "plain.o", "chain_O2.hsaco", "G.o"))
    command = ["where", *paths, query, "--arch", "sm_8*,gfx*"]
    assert run_json(*command) == run_json(*command, "--no-shortcuts")


@pytest.mark.parametrize("form", ["table", "json"])
@pytest.mark.parametrize("query", ["second+0x130", "leaf", "secnd", "leaf+4", "chain.cu:21", "/src/other/chain.cu:21"])
def test_redaction(query, form):
    command = ["where", sample("chain_sm80.cubin"), sample("chain_G.cubin"), query, "--format", form]
    assert "frames/" not in run(*command, "--redact").out and "/src/" not in run(*command, "--redact").out
    out = run(*command, "--redact-names").out
    assert out and not any(name in out for name in ("second", "secnd", "leaf", "chain"))


@pytest.mark.parametrize(
    "locations",
    [["k.cu"], ["k.cu:0"], ["k.cu:x"], ["k+0xg"], ["k+"], ["1a0"], [""], ["k.cu:3", "k+"], ["k+4", "k.cu:0"], []],
)
def test_bad_locations(locations):
    assert run("where", sample("G.o"), *locations).status == 2
    with pytest.raises(UsageError):
        where(sample("G.o"), *locations)


def test_a_word_is_a_path_if_there_is_such_a_file(here):
    write(here / "second", sample("chain_O2.hsaco"))
    result = run_json("where", sample("chain_sm80.cubin"), "second", "second")
    assert [place["arch"] for place in result.json["places"]] == ["sm_80", "gfx90a"]
    assert "missing.so: No such file" in run("where", "second", "lib/missing.so", "second").err


def test_a_long_name_keeps_the_arguments_that_tell_its_instance():
    out = run("where", sample("spellings.fatbin"), "scale+0x40", "--arch", "sm_80").out
    assert "  tiles::v2::scale<256, true, (Mode)1, float>  " in out


def test_a_near_name_never_reads_like_the_one_asked_for():
    asked, other = (f"void k<{letter * 60}>(int)" for letter in "AB")
    text = why_not_found(Lookup(asked + "+0x40", (), 1, reason="no function has this name", near=(other,)))
    assert "k has other template arguments here" in text


def test_an_inlined_function_is_not_denied_where_no_names_are_recorded():
    (lookup,) = where(sample("chain_directives.hsaco"), "leaf").lookups
    assert "may not name one that was inlined" in lookup.reason


def test_a_short_name_finds_the_kernel_that_is_named_after_it():
    (lookup,) = where(sample("nv22-O2-g.o"), "l9+0x10").lookups
    assert [name.endswith("_bump_l9") for name in lookup.near] == [True]


def test_padding_is_pointed_out():
    """nvdisasm shows the branch that ends the section of `second` at 0xe40, and only NOPs after it."""
    last, padding = where(sample("chain_sm80.cubin"), "second+0xe40", "second+0xe50").places
    assert ["padding" in " ".join(place.notes) for place in (last, padding)] == [False, True]
