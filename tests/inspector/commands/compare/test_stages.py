import os
import shutil
from pathlib import Path

import pytest

from debugaudit.inspector import compare_stages
from support.command import run, run_json
from support.containers import ptx
from support.samples import SAMPLES, sample, write

TEMPS = SAMPLES / "temps"
LINK = "a.out-hip-amdgcn-amd-amdhsa-gfx90a"


def steps(result):
    return [[(stage["step"], *stage["levels"]) for stage in item["stages"]] for item in result.json["pipelines"]]


def falls(result):
    return [(move["step"], move["tool"], move["before"], move["after"]) for move in result.json["fell"]]


@pytest.mark.parametrize("direction", [1, -1])
def test_the_order_does_not_depend_on_the_files_times(tmp_path, direction):
    folder = shutil.copytree(TEMPS / "hip-lto", tmp_path / "temps")
    for index, path in enumerate(sorted(folder.iterdir())):
        os.utime(path, (0, 1000 + direction * index))
    result = run_json("compare", "--stages", folder)
    compile_one = [("front end", "full"), ("object", "full")]
    link = [("LTO", "full"), ("LTO", "full"), ("code generation", "full")]
    link += [("device link", "none"), ("packager", "none"), ("final file", "none")]
    assert (result.status, steps(result)) == (1, [compile_one, compile_one, link])
    assert falls(result) == [("device link", "lld", f"{LINK}.lto.o", LINK)]
    assert "--strip-debug" in result.json["fell"][0]["fix"]


def test_ptx_belongs_to_the_newer_processor_that_it_was_compiled_for():
    result = run_json("compare", "--stages", TEMPS / "nvcc")
    assert [pipeline["arch"] for pipeline in result.json["pipelines"]] == ["sm_86"]
    assert falls(result) == [("assembler", "ptxas", "basic.ptx", "basic.cubin")]
    assert result.json["summary"] == "2 kernels and 1 device function fell, first at the assembler step (ptxas)."


def test_no_loss_and_a_final_file_in_another_folder(tmp_path):
    for path in (TEMPS / "hip-lto").glob("calle*"):
        if path.suffix != ".hipfb":
            write(tmp_path / path.name, path)
    assert run("compare", "--stages", tmp_path).status == 0
    result = run_json("compare", "--stages", tmp_path, TEMPS / "hip-lto/lib.so")
    assert {(move["step"], move["before"]) for move in result.json["fell"]} == {
        ("final file", "caller.o"),
        ("final file", "callee.o"),
    }


def test_two_units_with_one_template_are_not_each_others_stages(tmp_path):
    write(tmp_path / "a.ptx", ptx("k", lines=True))
    write(tmp_path / "b.ptx", ptx("k"))
    result = run("compare", "--stages", tmp_path)
    assert result.status == 3 and "nothing to compare" in result.out


def test_a_module_that_was_stripped_by_hand(tmp_path):
    write(tmp_path / "blur.spv", sample("glsl-g.spv"))
    write(tmp_path / "blur.opt.spv", sample("glsl-strip-debug.spv"))
    (move,) = run_json("compare", "--stages", tmp_path).json["fell"]
    assert (move["tool"], move["before"], move["after"]) == ("spirv-opt", "blur.spv", "blur.opt.spv")


def test_files_in_the_order_given():
    paths = [TEMPS / "hip-lto" / name for name in ("caller.o", f"{LINK}.lto.o", "lib.so")]
    result = run_json("compare", *paths)
    assert falls(result) == [("final file", "lld", str(paths[1]), str(paths[2]))]
    assert run("compare", *reversed(paths)).status == 0
    assert run("compare", *reversed(paths), "--fail-on", "rose").status == 1


def test_a_kernel_is_followed_past_a_file_that_lacks_it(tmp_path):
    sides = {"1": ptx("k", lines=True), "2": ptx("other"), "3": ptx("k")}
    (move,) = compare_stages(*(write(tmp_path / name, text) for name, text in sides.items()), in_order=True).fell
    assert (Path(move.before).name, Path(move.after).name, move.kernels) == ("1", "3", ("k",))


def test_releases_are_not_blamed_on_a_linker():
    (move,) = run_json("compare", *map(sample, ("G.o", "G.o", "lineinfo.o"))).json["fell"]
    assert move["tool"] == "" and "-G" in move["fix"]


def test_an_opaque_end_leaves_it_undecided(tmp_path):
    assert run("compare", *map(sample, ("rdc_G.o", "rdc_G.o", "lto_only_uncompressed.o"))).status == 3


@pytest.mark.parametrize("form", ["table", "markdown"])
def test_each_format_names_the_step_and_can_be_redacted(form):
    shown = run("compare", "--stages", TEMPS / "hip-lto", "--format", form).out
    assert "device link step (lld)" in shown and "hash(int*)" in shown
    assert form != "table" or max(map(len, shown.splitlines())) <= 100
    hidden = run("compare", "--stages", TEMPS / "hip-lto", "--format", form, "--redact-names").out
    assert "device link step (lld)" in hidden and "hash" not in hidden and "calle" not in hidden


def test_bad_usage():
    assert "is not a folder" in run("compare", "--stages", sample("G.o")).err
    assert run("compare", sample("G.o")).status == run("compare", "--stages").status == 2
