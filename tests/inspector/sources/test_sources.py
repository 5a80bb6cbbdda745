"""--sources. The cubins record /src/nvidia/build and a size; the AMD objects record a bare name and an MD5."""

import json
import os
from pathlib import Path

import jsonschema
import pytest

from debugaudit.inspector import audit
from debugaudit.inspector.toolchains import toolchain_sources
from support import dwarf_writer as dw
from support.command import run, run_json
from support.samples import ROOT, SAMPLES, sample, write

BOTH = ("--fail-on", "source-missing,source-changed")
BASIC = (SAMPLES / "nvidia/src/basic.cu").read_bytes()
A_HIP = (SAMPLES / "amd/src/a.hip").read_bytes()
HERE = ("--source-map", "/src/nvidia/build=.")


def ptx(path, line=2):
    head = f'.version 7.0\n.target sm_80\n.address_size 64\n.file 1 "{path}"\n'
    return write(Path("k.ptx"), f"{head}.visible .entry k()\n{{\n.loc 1 {line} 0\nret;\n}}\n")


def states(*arguments):
    return {Path(file["path"]).name: file["state"] for file in run_json(*arguments).json["sources"]["files"]}


@pytest.mark.parametrize(
    ("change", "state"),
    [
        (lambda text: text, "found"),
        (lambda text: text.replace(b"\n", b"\r\n"), "found"),
        (lambda text: b"\xef\xbb\xbf" + text, "found"),
        (lambda text: text.replace(b"void", b"VOID"), "changed"),
    ],
    ids=["same", "crlf", "bom", "edit of the same size"],
)
@pytest.mark.parametrize("name", ["full_O0.o", "rdc_clang15.o"])
def test_a_checksum_decides(here, name, change, state):
    write(here / "a.hip", change(A_HIP))
    assert states(sample(name), "--sources")["a.hip"] == state


def test_a_size_decides_without_a_checksum_and_a_time_does_not(here):
    os.utime(write(here / "basic.cu", BASIC), (2e9, 2e9))
    assert run(sample("G.o"), *HERE, *BOTH).status == 0
    write(here / "basic.cu", b"// new\n" + BASIC)
    result = run_json(sample("G.o"), *HERE, *BOTH)
    assert result.status == 1
    assert f"has {len(BASIC) + 7} bytes, and had {len(BASIC)}" in result.finding("source-changed")["seen"][0]


@pytest.mark.parametrize(("text", "state"), [("a\nb\n", "found"), ("a\nb", "found"), ("a\n", "changed")])
def test_a_line_past_the_end_decides_without_either(here, text, state):
    assert states(ptx(write(here / "k.cu", text)), "--sources") == {"k.cu": state}


def test_the_printed_map_mends_a_missing_source(here):
    write(here / "build/basic.cu", BASIC)
    result = run_json(sample("G.o"), "--sources", *BOTH)
    finding = result.finding("source-missing")
    assert result.status == 1 and "/src/nvidia/build/basic.cu" in finding["seen"][0]
    assert f"set substitute-path /src/nvidia {here}\n" in finding["fix"]
    assert run(sample("G.o"), "--source-map", finding["fix"].split()[-1], *BOTH).status == 0


def test_another_file_of_that_name_is_not_offered(here):
    write(here / "basic.cu", "// Something else.\n" * 100)
    assert (
        "substitute-path /src/nvidia/build FOLDER"
        in run_json(sample("G.o"), "--sources").finding("source-missing")["fix"]
    )


def test_a_relative_path_is_mended_by_a_folder(here):
    write(here / "out/k.o", sample("full_O0.o"))
    write(here / "out/a.hip", A_HIP)
    assert f"directory {here / 'out'}\n" in run_json("out/k.o", "--sources").finding("source-missing")["fix"]
    assert states("out/k.o", "--source-map", ".=out")["a.hip"] == "found"


def test_maps_repeat_and_match_whole_names(here):
    write(here / "basic.cu", BASIC)
    assert states(sample("G.o"), "--source-map", "/src/nv=.") == {"basic.cu": "missing"}
    assert states(sample("G.o"), "--source-map", "/other=.", "--source-map", "/src/nvidia/build/=.") == {
        "basic.cu": "found"
    }


@pytest.mark.parametrize(("rule", "says"), [("/src", "OLD=NEW"), ("=.", "OLD=NEW"), ("/src=nowhere", "does not exist")])
def test_a_bad_map_is_refused(here, rule, says):
    result = run(sample("G.o"), "--source-map", rule)
    assert result.status == 2 and says in result.err


@pytest.mark.skipif(os.name == "nt", reason="needs a FIFO")
def test_only_regular_files_are_opened(here):
    os.mkfifo(here / "pipe.cu")
    (here / "folder.cu").mkdir()
    for name in ("pipe.cu", "folder.cu"):
        assert states(ptx(here / name), "--sources") == {name: "missing"}


@pytest.mark.parametrize("form", ["table", "json", "markdown", "html", "sarif"])
def test_no_report_quotes_a_source_and_redaction_hides_its_folder(here, form):
    write(here / "private/basic.cu", "password\n")
    changed = (sample("G.o"), "--source-map", f"/src/nvidia/build={here / 'private'}", "--format", form)
    assert "source-changed" in (out := run(*changed).out) and "password" not in out
    assert "private/" not in run(*changed, "--redact").out
    write(here / "private/a.hip", A_HIP)
    assert (
        here.name
        not in run(write(here / "private/k.o", sample("full_O0.o")), "--sources", "--redact", "--format", form).out
    )


def test_the_placeholder_of_nvrtc_is_known(here):
    finding = run_json(ptx("/work/default_program"), "--sources").finding("source-missing")
    assert "NVRTC" in finding["cause"] and "substitute-path" not in finding["fix"]


def test_toolchain_headers_are_counted_apart(here):
    write(here / "k.cu", "a\nb\n")
    text = ptx(here / "k.cu").read_text().replace("ret;", ".loc 2 9 0\nret;")
    write(here / "k.ptx", text + '.file 2 "/nowhere/cuda-13.0/bin/../include/crt/math_functions.hpp"\n')
    result = run("k.ptx", "--sources", *BOTH)
    assert result.status == 0 and "Source files: 1 found; toolchain headers: 1 missing" in result.out


@pytest.mark.parametrize(
    ("path", "is_toolchains"),
    [
        ("/usr/include/c++/12/bits/stl_algo.h", True),
        ("/opt/rocm-6.3.0/include/hip/amd_detail/amd_warp_functions.h", True),
        ("/env/lib/python3.12/site-packages/triton/language/standard.py", True),
        ("C:/Program Files/NVIDIA GPU Computing Toolkit/CUDA/v12.4/include/cuda_fp16.hpp", True),
        ("/home/ann/heat/include/field.cuh", False),
        ("/home/ann/heat/include/cuda/field.cuh", False),
        ("/home/ann/heat/src/cuda/include/field.cuh", False),
        ("/home/ann/heat/include/vector_ops.hpp", False),
    ],
)
def test_whose_header_it_is(path, is_toolchains):
    assert toolchain_sources.is_toolchain_file(path, is_a_unit=False) is is_toolchains


def test_a_shader_with_its_text_inside_needs_no_file(here):
    assert run(sample("glsl-gVS-100.spv"), "--sources", *BOTH).status == 0


def test_a_gate_on_source_files_looks_for_them_without_the_option(here):
    result = run(sample("G.o"), *BOTH)
    assert result.status == 1 and "source-missing" in result.out
    assert "source-missing" not in run(sample("G.o")).out


def test_the_api_and_the_schema(here):
    write(here / "basic.cu", BASIC)
    assert audit(sample("G.o"), source_map="/src/nvidia/build=.").sources.own == (1, 0, 0)
    schema = json.loads((ROOT / "inspector/report.schema.json").read_text(encoding="utf-8"))
    jsonschema.validate(run_json(sample("G.o"), "--sources").json, schema)


# gdb lists each of these from the folder above `build`, as after -ffile-prefix-map=ROOT=. in an out-of-tree build.
@pytest.mark.parametrize(("version", "name"), [(5, b"./k.hip"), (5, b"../k.hip"), (4, b"./k.hip"), (4, b"../k.hip")])
def test_a_unit_in_a_relative_folder(here, version, name):
    if version == 5:
        tables = bytes([1, 1, dw.DW_FORM_string, 1]) + b"./build\0"
        tables += bytes([2, 1, dw.DW_FORM_string, 2, dw.DW_FORM_udata, 2]) + 2 * (name + b"\0\0")
    else:
        tables = b"\0" + name + b"\0\0\0\0" + b"\0"
    comp_dir = 0x1B
    root = dw.Entry(dw.DW_TAG_compile_unit, (dw.stmt_list(), dw.name("./build", comp_dir)))
    info, abbrev = dw.unit(root, version)
    line = dw.line_program(dw.sequence(dw.TEXT), version, tables=tables)
    (here / "root/build").mkdir(parents=True)
    image = write(here / "root/build/k.hsaco", dw.code_object(info=info, abbrev=abbrev, line=line))
    write(here / "root/k.hip", "\n" * 7)
    assert states(image, "--source-map", ".=root") == {"k.hip": "found"}
    printed = run_json(image, "--sources").finding("source-missing")["fix"].rpartition("--source-map ")[2]
    assert states(image, "--source-map", printed.removesuffix(")")) == {"k.hip": "found"}
