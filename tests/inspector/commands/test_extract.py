"""tests/toolchains compares the bytes with those that cuobjdump and llvm-objdump write."""

import os

import pytest

from support.command import run, run_json
from support.containers import ar, fatbin, fatbin_entry, ptx, tar
from support.samples import SAMPLES, sample, write


@pytest.mark.parametrize(
    ("name", "endings"),
    [
        ("compress_speed_all.fatbin", {".cubin", ".ptx"}),
        ("both19-O2-g.o", {".bc", ".cubin"}),
        ("ccob3.o", {".hsaco"}),
        ("sycl-aot-lost.so", {".spv", ".zebin"}),
    ],
)
def test_each_file_reads_as_the_image_did(here, name, endings):
    result = run("extract", sample(name), "-o", "out/images")
    paths = result.out.splitlines()
    assert result.status == 0 and {os.path.splitext(path)[1] for path in paths} == endings
    inside = [(image["format"], image["level"]) for image in run_json(sample(name)).images]
    assert [(image["format"], image["level"]) for path in paths for image in run_json(path).images[:1]] == inside


def test_bytes_are_unpacked_and_ptx_loses_its_padding(here):
    write(here / "a", fatbin(fatbin_entry(ptx("k") + b"\0", codec="lz4"), fatbin_entry(ptx("j", sm=90), sm=90)))
    assert run("extract", "a", "-o", "out", "--arch", "sm_80").out == "out/a.1.1.sm_80.ptx\n"
    assert run("extract", "a", "-o", "out", "--kernel", "j").out == "out/a.1.2.sm_90.ptx\n"
    assert (here / "out/a.1.1.sm_80.ptx").read_bytes() == ptx("k")


def test_names_are_safe_and_unique(here):
    names = ["../../up", "/etc/absolute", "a/same", "b/same", "..", "-rf", "x" * 300, "new\nline", "c:\\win"]
    write(here / "in/a.tar", tar(dict.fromkeys(names, ptx()) | {"lib.a": ar({"same": ptx()})}))
    assert run("extract", "in/a.tar", "-o", "in/out").status == 0
    assert sorted(os.listdir("in")) == ["a.tar", "out"] and os.listdir() == ["in"]
    written = os.listdir("in/out")
    assert len(written) == len(names) + 1
    assert all(name[0].isalnum() and name.isprintable() and len(name) < 100 for name in written)


def test_nothing_is_overwritten_unasked_and_links_are_never_followed(here):
    victim = write(here / "victim", "mine")
    (here / "out").mkdir()
    (here / "out/G.o.1.2.sm_80.ptx").symlink_to(victim)
    result = run("extract", sample("G.o"), "-o", "out")
    assert result.status == 2 and "--force" in result.err
    assert os.listdir("out") == ["G.o.1.2.sm_80.ptx"]
    assert run("extract", sample("G.o"), "-o", "out", "--force").status == 0
    assert victim.read_text() == "mine" and not (here / "out/G.o.1.2.sm_80.ptx").is_symlink()


def test_sound_images_are_written_beside_a_damaged_one(here):
    write(here / "a", fatbin(fatbin_entry(b"\x7fELF" + bytes(20), kind=2), fatbin_entry(ptx())))
    assert (run("extract", "a", "-o", "out").status, os.listdir("out")) == (3, ["a.1.2.sm_80.ptx"])


def test_nothing_to_extract(here):
    assert run("extract", sample("no_device_code.o"), "-o", "out") == (3, "", "debugaudit: no device code found\n")
    assert os.listdir() == []


def test_an_image_for_another_target_is_not_unpacked(here):
    broken = fatbin_entry(b"no zstd frame", codec="zstd", unpacked=100, sm=70)
    write(here / "a", fatbin(broken, fatbin_entry(ptx())))
    assert run("extract", "a", "-o", "out", "--arch", "sm_80") == (0, "out/a.1.2.sm_80.ptx\n", "")
    assert run("extract", "a", "-o", "all", "--arch", "sm_80", "--no-shortcuts").status == 3


@pytest.mark.parametrize("arch", ["sm_8*", "sm_90a", "gfx90a:xnack+", "gfx1*", "*xnack-"])
def test_skipping_by_label_changes_no_name(here, arch):
    write(here / "suffix", fatbin(fatbin_entry(ptx().replace(b"sm_80", b"sm_90a"), sm=90)))
    paths = ["suffix", SAMPLES / "nvidia/bin", SAMPLES / "amd/bin"]
    skipping = run("extract", *paths, "-o", "out", "--arch", arch)
    assert skipping.out
    assert run("extract", *paths, "-o", "out", "--arch", arch, "--force", "--no-shortcuts") == skipping
