"""ROCm kpack archives, and the libraries that refer to them."""

import struct

import pytest

from debugaudit.parsers.errors import ProblemKind
from support.command import run_json
from support.containers import COMPRESSORS, ptx, tar, zip_file
from support.packages import cpio, kpack, split_library
from support.samples import SAMPLES, sample, write

SPLIT = SAMPLES / "packages/split"
TOC = {("lib/a.so#0", "gfx90a"): ptx("a"), ("lib/a.so#1", "gfx90a"): ptx("b"), ("lib/c.so#0", "gfx90a"): ptx("c")}
LIBRARY = split_library("lib/a.so", "../.kpack/all_@GFXARCH@.kpack")
each_scheme = pytest.mark.parametrize("scheme", ["none", "zstd-per-kernel"])


def kernels(result):
    return [function["name"] for image in result.images for function in image["functions"]]


@each_scheme
def test_each_code_object_is_a_member_of_its_library(read, scheme):
    outcome = read(kpack(TOC, scheme))
    assert outcome.sound_kernels() == ["a", "b", "c"]
    assert outcome.places == [("lib/a.so", "[0]"), ("lib/a.so", "[1]"), ("lib/c.so", "[0]")]


@each_scheme
def test_a_code_object_that_the_table_forgets(read, scheme):
    data = kpack({("a#0", "gfx90a"): ptx("a"), ("a#1", "gfx90a"): ptx("b")}, scheme).replace(b"a#1", b"a#0")
    assert sorted(read(data).sound_kernels()) == ["a", "b"]


def test_code_before_the_table_that_no_entry_claims(read):
    empty, hidden = kpack({}, "none"), sample("twice.cubin").read_bytes()
    data = empty[:8] + struct.pack("<Q", 64 + len(hidden)) + empty[16:64] + hidden + empty[64:]
    assert read(data).sound_kernels() == ["twice"]


def test_a_later_version_or_scheme_is_unknown(read):
    assert "version 2" in read(kpack(TOC, version=2)).only_problem(ProblemKind.OPAQUE)
    assert "'lz4-per-kernel'" in read(kpack(TOC, "lz4-per-kernel")).only_problem(ProblemKind.OPAQUE)


@each_scheme
def test_every_cut_is_damage(read, scheme):
    data = kpack(TOC, scheme)
    for size in range(4, len(data), 7):
        assert [problem.kind for problem in read(data[:size]).problems] == [ProblemKind.DAMAGED], size


def test_a_broken_frame_hides_no_neighbour(read):
    outcome = read(kpack(TOC).replace(b"\x28\xb5\x2f\xfd", b"oops", 1))
    assert "zstd stream" in outcome.only_problem(ProblemKind.DAMAGED)
    assert outcome.kernels == ["b", "c"]


def test_a_library_gets_its_own_code_from_every_target(here):
    write(here / "lib/a.so", LIBRARY)
    write(here / ".kpack/all_gfx90a.kpack", kpack(TOC))
    write(here / ".kpack/all_gfx942:xnack+.kpack", kpack({("lib/a.so#0", "gfx942"): ptx("d")}, "none"))
    result = run_json("lib/a.so", "--functions", "--max", "none")
    assert (result.status, kernels(result), result.rules) == (0, ["a", "b", "d"], set())


def test_the_search_starts_where_a_linked_library_really_is(here):
    (here / "a.so").symlink_to(write(here / "rocm/lib/a.so", LIBRARY))
    write(here / "rocm/.kpack/all_gfx90a.kpack", kpack(TOC))
    assert kernels(run_json("a.so", "--functions")) == ["a", "b"]


@pytest.mark.parametrize("variable", ["ROCM_KPACK_PATH", "ROCM_KPACK_PATH_PREFIX"])
def test_the_loaders_variables_add_candidates(here, monkeypatch, variable):
    monkeypatch.setenv(variable, str(write(here / "other.kpack", kpack(TOC))))
    assert kernels(run_json(write(here / "lib/a.so", LIBRARY), "--functions")) == ["a", "b"]


@pytest.mark.parametrize("archive", [None, kpack({("lib/other.so#0", "gfx90a"): ptx()})], ids=["none", "another's"])
def test_without_its_code_a_library_is_undecided(here, archive):
    if archive:
        write(here / ".kpack/all_gfx90a.kpack", archive)
    result = run_json(write(here / "lib/a.so", LIBRARY), "--max", "none", "--allow-empty")
    assert (result.status, result.rules) == (3, {"device-code-elsewhere"})


def test_one_damaged_archive_among_sound_ones_is_undecided(here):
    write(here / ".kpack/all_gfx90a.kpack", kpack(TOC))
    write(here / ".kpack/all_gfx942.kpack", b"")
    result = run_json(write(here / "lib/a.so", LIBRARY), "--max", "none")
    assert result.status == 3 and "all_gfx942.kpack" in result.err


@pytest.mark.parametrize(
    "pack", [zip_file, tar, cpio, lambda members: COMPRESSORS["gz"](tar(members))], ids=["zip", "tar", "cpio", "tgz"]
)
@pytest.mark.parametrize("order", [1, -1], ids=["archives first", "library first"])
def test_a_reference_is_followed_inside_a_package(here, pack, order):
    files = sorted(path for path in SPLIT.rglob("*") if path.is_file())[::order]
    write(here / "package", pack({f"rocm/{path.relative_to(SPLIT).as_posix()}": path.read_bytes() for path in files}))
    result = run_json("package", "--require", "full")
    assert result.status == 1 and "device-code-elsewhere" not in result.rules
    own = [(image["arch"], image["level"]) for image in result.images if "libk.so!rocm/.kpack/" in image["location"]]
    assert sorted(own) == [("gfx1100", "full"), ("gfx1100", "none"), ("gfx90a", "full"), ("gfx90a", "none")]


def test_a_packaged_library_does_not_look_on_disk(here):
    write(here / ".kpack/all_gfx90a.kpack", kpack(TOC))
    result = run_json(write(here / "lib/a.whl", zip_file({"a.so": LIBRARY})), "--max", "none")
    assert (result.status, result.rules) == (3, {"device-code-elsewhere"})


@pytest.mark.parametrize("gone", ["gfx90a", "gfx1100", None])
@pytest.mark.parametrize("is_packaged", [False, True])
def test_the_size_of_the_emptied_section_reveals_a_missing_archive(here, gone, is_packaged):
    kept = (path for path in SPLIT.rglob("*") if path.is_file() and path.name != f"demo_lib_{gone}.kpack")
    files = {path.relative_to(SPLIT).as_posix(): path.read_bytes() for path in kept}
    for name, data in files.items():
        write(here / name, data)
    floor = ("--require", "full", "--kernel", "first")
    result = run_json(write(here / "a.whl", zip_file(files)) if is_packaged else "lib/libk.so", *floor)
    assert (result.status, "opaque-image" in result.rules) == ((3, True) if gone else (0, False))


@pytest.mark.parametrize(("other", "status"), [("../.kpack/b.kpack", 3), ("b_@GFXARCH@", 3), ("/opt/a.kpack", 0)])
def test_each_listed_archive_must_be_in_one_of_its_places(here, other, status):
    write(here / ".kpack/a.kpack", kpack(TOC))
    library = write(here / "lib/a.so", split_library("lib/a.so", "../.kpack/a.kpack", other))
    assert run_json(library, "--max", "none").status == status


def test_a_link_to_an_archive_that_is_gone_is_undecided(here):
    write(here / ".kpack/all_gfx90a.kpack", kpack(TOC))
    (here / ".kpack/all_gfx942.kpack").symlink_to("gone")
    assert run_json(write(here / "lib/a.so", LIBRARY), "--max", "none").status == 3
