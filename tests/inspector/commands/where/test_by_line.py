"""The lines expected here are those of the samples' sources."""

import pytest

from support import dwarf_writer as dw
from support.command import run, run_json, spawn
from support.samples import sample, write


def where(name, position, *flags):
    return run_json("where", sample(name), position, *flags)


@pytest.mark.parametrize(
    ("name", "position", "image_format", "function"),
    [
        ("lineinfo_sm90a.cubin", "basic.cu:2", "cubin", "_Z5saxpyifPfS_"),  # inlined
        ("ptx_only.o", "build/basic.cu:16", "ptx", "_Z4fillIiEvPT_S0_"),
        ("full_O2.o", "a.hip:7", "amdgcn", "_Z5saxpyifPfS_"),  # inlined
        ("rdc_clang15.o", "a.hip:19", "bitcode", "_Z5saxpyifPfS_"),
        ("hipspv-fixed.o", "axpy.hip:8", "spirv", "_Z4maddfff"),
        ("x86-22-O2-g", "saxpy.c:11", "cpu-elf", "saxpy"),
    ],
)
def test_code_is_found_in_every_format(name, position, image_format, function):
    result = where(name, position)
    (match,) = result.json["matches"]
    assert (result.status, match["format"]) == (0, image_format)
    assert any(function in found for found in match["functions"])


def test_a_line_without_code_gives_its_neighbours():
    result = where("lineinfo.o", "basic.cu:14")
    assert (result.status, result.json["covered"], result.json["nearest_lines"]) == (1, True, [13, 15])
    assert "13 and 15" in run("where", sample("lineinfo.o"), "basic.cu:14").out


@pytest.mark.parametrize(("name", "position"), [("lineinfo.o", "sic.cu:12"), ("plain.o", "basic.cu:12")])
def test_a_file_that_is_not_covered(name, position):
    result = where(name, position)
    assert (result.status, result.json["covered"]) == (1, False)
    assert "not covered" in result.json["summary"]


def test_no_breakpoint_lands_in_ir_that_never_runs():
    assert where("sycl.o", "pair.cpp:1").json["covered"]
    assert not where("sycl-aot-lost.so", "pair.cpp:1").json["covered"]


def test_filters_apply():
    assert where("lineinfo.o", "basic.cu:12", "--kernel", "fill").status == 1


def test_what_cannot_be_read_is_not_a_no(tmp_path):
    assert where("lto_only_uncompressed.o", "caller.cu:9").status == 3
    assert run("where", write(tmp_path / "cut.o", sample("G.o").read_bytes()[:3000]), "basic.cu:12").status == 3


# The stops are those of `break` in cuda-gdb 13.2 and gdb 16.3.
@pytest.mark.parametrize(
    ("name", "position", "function", "landing", "line"),
    [
        ("chain_G.cubin", "chain.cu:13", "_Z5firstPfPKf", "moves", 14),  # an opening line
        ("chain_G.cubin", "chain.cu:15", "_Z5firstPfPKf", "stays", 15),
        ("chain_linked.cubin", "chain.cu:15", "_Z5firstPfPKf", "moves", 16),  # a call with only inlined code
        ("chain_linked.cubin", "chain.cu:5", "_Z6calledPKfi$1", "stays", 5),  # no prologue
        ("chain_sm80.cubin", "chain.cu:5", "$_Z5firstPfPKf$_Z6calledPKfi", "stays", 5),
        ("chain_O2.hsaco", "chain.cu:5", "_Z6calledPKfi", "moves", 6),
        ("chain_O2.hsaco", "chain.cu:13", "_Z5firstPfPKf", "stays", 13),  # the body starts in another file
        ("chain_directives.hsaco", "chain.cu:21", "_Z6secondPfPKfi", "unreachable", None),
    ],
)
def test_what_becomes_of_a_breakpoint(name, position, function, landing, line):
    result = where(name, position)
    (stop,) = (place["breakpoint"] for place in result.json["places"] if place["function"] == function)
    assert (result.status, stop["landing"], stop["line"]) == (0, landing, line)
    words = {"moves": f"moves to line {line}", "unreachable": "unreachable"}
    assert [key for key in words if words[key] in result.json["summary"]] == [key for key in words if key == landing]


@pytest.mark.parametrize(("name", "line"), [("lineinfo.o", 16), ("G.o", None), ("ptx_only.o", None)])
def test_a_breakpoint_on_a_line_without_code(name, line):
    result = where(name, "basic.cu:14")
    assert (result.json["moves_to"], "moves to line 16" in result.json["summary"]) == (line, bool(line))


def test_ir_promises_no_breakpoint():
    (place,) = where("ptx_only.o", "basic.cu:9").json["places"]
    assert (place["breakpoint"], place["offset"]) == (None, None)


@pytest.mark.parametrize("file", ["/home/me/chain.cu", "../elsewhere/chain.cu", "C:\\work2\\chain.cu"])
def test_a_path_that_is_recorded_another_way(file):
    result = where("chain_sm80.cubin", f"{file}:21")
    assert (result.status, result.json["recorded_paths"]) == (1, ["/src/frames/work/chain.cu"])
    assert "/src/frames/work/chain.cu" in result.json["summary"] and "no device code" not in result.json["summary"]


def test_several_inputs_and_standard_input():
    result = spawn("where", sample("G.o"), "-", "basic.cu:12", "--format", "json", input=sample("G.o").read_bytes())
    assert {match["path"] for match in result.json["matches"]} == {str(sample("G.o")), "-"}


def test_lines_of_a_discarded_copy_are_no_code():
    result = where("rdc_mixed_exe", "common.h:3")
    assert result.status == 1 and "there are lines for caller.cu. Stale lines" in result.json["summary"]


def test_code_in_which_no_statement_starts_takes_no_breakpoint(tmp_path):
    negate_stmt = b"\x06"
    rows = dw.sequence(dw.TEXT) + negate_stmt + dw.sequence(dw.TEXT + dw.FUNCTION_SIZE)
    variable = dw.Entry(dw.DW_TAG_variable, (dw.name("v"),))
    info, abbrev = dw.unit(dw.Entry(dw.DW_TAG_compile_unit, (dw.stmt_list(),), (variable,)))
    image = dw.code_object(("one", "two"), info=info, abbrev=abbrev, line=dw.line_program(rows))
    result = run_json("where", write(tmp_path / "image", image), "a.hip:7").json
    assert [place["breakpoint"]["landing"] for place in result["places"]] == ["stays", "missed"]
    assert "misses the code in 1 of 2 places" in result["summary"]


def test_source_lines_mix_with_other_locations():
    asked = ["basic.cu:12", "saxpy+0x1b0", "basic.cu:14", "fill"]
    result = run_json("where", sample("lineinfo.o"), *asked)
    queries = result.json["queries"]
    assert [(query["query"], query["exit_status"]) for query in queries] == list(zip(asked, (0, 0, 1, 0), strict=True))
    assert (result.status, queries[2]["nearest_lines"]) == (1, [13, 15])
    alone = [run("where", sample("lineinfo.o"), location).out for location in asked]
    assert run("where", sample("lineinfo.o"), *asked).out == "\n".join(alone)


@pytest.mark.parametrize(("word", "status"), [("saxpy+0x1b0", 0), ("fill<int>", 0), ("lost_program", 2)])
def test_a_word_before_a_source_line(word, status):
    assert run("where", sample("lineinfo.o"), word, "basic.cu:12").status == status


def test_a_bare_name_among_other_locations():
    assert run("where", sample("lineinfo.o"), "fill", "saxpy+0x1b0", "basic.cu:12").status == 0


def test_a_column_as_we_print_it_is_ignored():
    result = where("chain_O2.hsaco", "chain.h:3:15")
    assert (result.status, result.json["file"], result.json["line"]) == (0, "chain.h", 3)


def test_code_without_lines_is_not_called_absent():
    assert "may have some in 3 functions without line info" in where("plain.o", "basic.cu:12").json["summary"]


@pytest.mark.parametrize("more", [(), ("saxpy",)])
def test_redaction_covers_the_query(more):
    result = run("where", sample("lineinfo.o"), "/src/nvidia/build/basic.cu:12", *more, "--redact", "--format", "json")
    assert result.status == 0 and "nvidia/build" not in result.out
