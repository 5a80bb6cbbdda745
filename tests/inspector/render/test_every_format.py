"""What a reader must learn whichever format they chose."""

import gzip
import json
import re

import pytest

from support.command import run, run_json
from support.containers import fatbin, fatbin_entry, ptx, zip_file
from support.samples import sample, write

FOR_PEOPLE = ["table", "markdown", "html"]
FORMATS = [*FOR_PEOPLE, "json", "sarif"]
SEVEN_ZIP = b"7z\xbc\xaf\x27\x1c\0\4" + bytes(24)


def content(name):
    return sample(name).read_bytes()


@pytest.mark.parametrize("output_format", FORMATS)
@pytest.mark.parametrize("flags", ["", "--max none"])
@pytest.mark.parametrize("others", [{}, {"pkg/_plain.so": content("plain.o")}], ids=["alone", "among others"])
def test_the_member_is_named(tmp_path, output_format, flags, others):
    wheel = write(tmp_path / "p.whl", zip_file(others | {"pkg/_fast.so": content("G.o")}))
    assert "pkg/_fast.so" in run(wheel, "--format", output_format, *flags.split()).out


@pytest.mark.parametrize("output_format", FORMATS)
@pytest.mark.parametrize("is_packed", [False, True])
def test_what_was_not_read_is_named_with_its_reason(tmp_path, output_format, is_packed):
    members = {f"data/part{number}.7z": SEVEN_ZIP for number in range(6)}
    members |= {"lib/cut.so": content("G.o")[:3000], "lib/fine.so": content("plain.o")}
    for name, data in ({"p.whl": zip_file(members)} if is_packed else members).items():
        write(tmp_path / name, data)
    result = run(tmp_path, "--max", "none", "--format", output_format)
    unfolded = re.sub(r"(?s)<details(?![^>]* open).*?</details>", "", result.out)
    text = re.sub(r"\n +", "", unfolded)  # a line is wrapped at a space or inside a path
    assert result.status == 3 and re.search("7z ?archive", text)
    assert [name for name in members if name not in text and "fine" not in name] == []


@pytest.mark.parametrize("output_format", FOR_PEOPLE)
def test_kernels_are_counted_once(tmp_path, output_format):
    for name in ("a.o", "b.o", "c.o", "d.o", "e.o"):
        write(tmp_path / name, sample("multi_lineinfo.fatbin"))
    assert "Both kernels have source lines" in run(tmp_path, "--format", output_format).out


@pytest.mark.parametrize("output_format", FOR_PEOPLE)
def test_the_total_is_given_unpacked_and_as_stored(tmp_path, output_format):
    wheel = write(tmp_path / "p.whl", zip_file({"a.so": content("G.o"), "b.so": content("G.o")}))
    out = run(wheel, "--format", output_format).out.replace("`", "")
    assert re.search(r"Total debug data: 27\.\d kB unpacked, about \d\.\d kB as stored, in a file of", out)


def test_stored_bytes_shrink_with_each_layer_of_compression(tmp_path):
    plain = content("G_nop.cubin")
    packed = gzip.compress(plain)
    bare, zipped = (run_json(write(tmp_path / "k", data)).json for data in (plain, packed))
    assert bare["stored_debug_bytes"] == bare["debug_bytes"] == zipped["debug_bytes"] > 0
    assert 0 < zipped["stored_debug_bytes"] < len(packed)

    alone = run_json(sample("multi_lineinfo.fatbin")).json
    wheel = write(tmp_path / "p.whl", zip_file({"a.fatbin": content("multi_lineinfo.fatbin") + bytes(50_000)}))
    assert 0 < run_json(wheel).json["stored_debug_bytes"] < alone["stored_debug_bytes"] < alone["debug_bytes"]


@pytest.mark.parametrize("output_format", FOR_PEOPLE)
@pytest.mark.parametrize(
    "layout",
    [
        "{}MRKX5FAQKFPXTX53AMY3B2WZ5VPIMBXKYMZ2YCEWU2OGKHGUD6Q/kernel.ptx",
        "{}9f86d081884c7d659a2feaa0c55ad015a3bf4f1.cubin",
        "wp_main_{0}9f86d0/wp_main_{0}9f86d0.sm80.ptx",
    ],
)
def test_a_jit_cache_reads_as_kernels_by_target(here, output_format, layout):
    for number, (name, sm) in enumerate([("gather", 80), ("gather", 90), ("softmax", 80), ("softmax", 80)], 2):
        write(here / "cache" / layout.format(number), ptx(name, lines=True, sm=sm) + b"// %d\n" % number)
    out = run("cache", "--max", "none", "--format", output_format).out
    shown = re.sub(r"(?s)<details><summary>(Checksums|SHA-256).*?</details>", "", out)
    assert "JIT cache of 4 images" in shown and not re.search("MRKX5FAQ|9f86d0", shown)
    if output_format == "table":
        rows = [line.split()[:4] for line in out.splitlines() if line.startswith(("gather", "softmax"))]
        assert [row[:3] for row in rows] == [["gather", "sm_80,", "sm_90"], ["softmax", "sm_80", "(ptx)"]]


def test_libraries_in_a_folder_with_a_digest_are_no_cache(here):
    for name in ("a.so", "b.so"):
        write(here / "9f86d081884c7d659a2feaa0c55ad015" / name, sample("G.o"))
    assert "JIT cache" not in run(".").out


def test_absolute_paths_shows_an_example():
    assert "have build paths, such as /src/nvidia/build" in run_json(sample("G.o")).finding("absolute-paths")["message"]


def test_the_page_of_a_library_of_templates_stays_small_and_keeps_the_odd_kernel(tmp_path):
    entries = [fatbin_entry(ptx(f"k{number}_" + "x" * 1000)) for number in range(5000)]
    library = write(tmp_path / "lib", fatbin(*entries, fatbin_entry(ptx("the_odd_one", lines=True))))
    page = run(library, "--format", "html").out
    data = json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])
    assert len(page) < 2_000_000 and data["rows"][0][0] == "the_odd_one"
    assert f"Not listed: {5001 - len(data['rows']):,} more" in page


def test_files_with_tables_of_their_own_get_a_total_too():
    assert "Total over all files: 16.2 kB unpacked" in run(sample("G.o"), sample("lineinfo.o"), "--verbose").out
