"""How a build folder is shown, and when one of its files stands out."""

import re
import struct

import pytest

from support.command import run, run_json
from support.containers import ar, fatbin, fatbin_entry, ptx
from support.samples import sample, write


def cubin(number, has_lines, tree=b"/src"):
    """Return a cubin from nvcc with kernel names of its own."""
    data = sample("nvidia/bin/lineinfo.o" if has_lines else "nvidia/bin/plain.o").read_bytes()
    cubin = data[data.index(b"\x7fELF", 4) :]
    program_headers, count = struct.unpack_from("<Q", cubin, 32)[0], struct.unpack_from("<H", cubin, 56)[0]
    cubin = cubin[: program_headers + 56 * count]
    return cubin.replace(b"saxpy", b"saxp%d" % number).replace(b"/src/", tree + b"/")


def build(here, files):
    for number, (path, has_lines) in enumerate(files.items()):
        write(here / "b" / path, cubin(number, has_lines))


def test_objects_are_counted_and_still_judged(here):
    write(here / "b/app", sample("exe_G"))
    write(here / "b/objects/first", sample("G.o"))
    out = run("b").out
    assert "\napp " in out and "objects/first  " not in out and "Not listed: 1 object that went into these." in out
    assert "objects/first" in run("b", "--verbose").out
    assert all(file["findings"] for file in run_json("b", "--max", "none").json["files"])


def test_images_without_functions_are_not_counted_as_objects(here):
    module = b".version 8.0\n.target sm_80\n.address_size 64\n"
    write(here / "b/check.fatbin", fatbin(fatbin_entry(module)))
    write(here / "b/check.a", ar({"check.fatbin": fatbin(fatbin_entry(module))}))
    write(here / "b/app", sample("exe_G"))
    assert "Not listed" not in run("b").out


def test_an_object_at_another_level_than_the_program_is_listed(here):
    write(here / "b/app", sample("exe_G"))
    write(here / "b/k.o", sample("nvidia/bin/plain.o"))
    assert "\nk.o " in run("b").out


@pytest.mark.parametrize("flags", [(), ("--redact",)])
def test_no_two_files_have_one_label(here, flags):
    for target in ("advection", "diffusion", "pressure"):
        write(here / f"b/CMakeFiles/{target}.dir/a_folder_with_quite_a_long_name/cmake_device_link.o", sample("G.o"))
    labels = [line.partition("  ")[0] for line in run("b", *flags).out.splitlines() if "  sm_80 " in line]
    assert len(set(labels)) == 3


def test_a_file_that_stands_out_gets_a_warning(here):
    build(here, {"a": True, "b": True, "c": True, "plugin/d": False})
    result = run_json("b")
    assert result.loud_rules == {"mixed-images"} and result.finding("mixed-images")["flags"] == ["-lineinfo"]
    assert [file["path"] for file in result.json["files"] if "mixed" in str(file["findings"])] == ["b/plugin/d"]
    assert not run_json(*result.paths).loud_rules


@pytest.mark.parametrize(
    "files",
    [
        {"one/lib/a": True, "one/lib/b": True, "one/lib/c": True, "two/lib/d": False},
        {"one/a": False, "two/b": False, "three/c": False, "four/d": True},
        {"a": True, "b": True, "c": False, "d": False},
    ],
    ids=["a package without lines", "a package with lines", "no majority"],
)
def test_unrelated_files_are_not_compared(here, files):
    build(here, files)
    assert "mixed-images" not in run_json("b").rules


def test_a_file_in_the_next_folder_gets_a_note_with_a_fix_and_no_warning(here):
    build(here, {"one/a": True, "one/b": True, "one/c": True, "two/d": False})
    result = run_json("b")
    assert not result.loud_rules and result.finding("mixed-images")["flags"] == ["-lineinfo"]
    assert "fix:  add -lineinfo" in run("b").out


def test_packages_from_several_source_trees_are_no_majority(here):
    for number, tree in enumerate((b"/one", b"/two", b"/six")):
        write(here / f"b/{number}", cubin(number, True, tree))
    write(here / "b/plain", cubin(7, False))
    assert "mixed-images" not in run_json("b").rules


def test_another_build_of_the_same_kernels_does_not_stand_out(here):
    build(here, {"a": True, "b": True, "c": True})
    write(here / "b/release/a", cubin(0, False))
    assert "mixed-images" not in run_json("b").rules


@pytest.mark.parametrize("flat", [False, True])
def test_a_moved_source_tree_is_one_diagnosis_also_where_files_are_found(here, flat):
    for number in range(6):
        write(
            here / f"b/k{number}.ptx",
            ptx(f"k{number}", lines=True).replace(b'"k%d.cu"' % number, b'"/gone/p/m%d/k%d.cu"' % (number, number)),
        )
        if number or flat:
            write(here / ("" if flat else f"m{number}") / f"k{number}.cu", "\n" * 99)
    (diagnosis,) = (item for item in run_json("b", "--sources").json["diagnoses"] if "source-missing" in item["rules"])
    assert diagnosis["fix"]["text"].count("set substitute-path /gone/p") == (6 if flat else 1)


def test_two_sources_of_one_name_have_two_labels(here):
    write(here / "lib", fatbin(*(fatbin_entry(ptx("util", has_lines), name="util.cu") for has_lines in (True, False))))
    assert re.findall(r"(?m)^util\.cu \(\d\)", run("lib").out) == ["util.cu (1)", "util.cu (2)"]
