"""The lines expected here are those of the samples' sources."""

import pytest

from support.command import run, run_json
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
