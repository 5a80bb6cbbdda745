"""--follow-libs, against the search order in ld.so(8). tests/toolchains compares it with ldd."""

import struct

import pytest

from support.command import run, run_json
from support.containers import COMPRESSORS, tar, zip_file, zstd
from support.packages import rpm, rpm6, rpm6_of
from support.samples import write
from support.shared_objects import library

EM_AARCH64 = 183


@pytest.fixture
def follow(here, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(here / "env"))

    def follow(**entries):
        library(here / "bin/app", has_kernel=False, **entries)
        result = run_json("bin/app", "--follow-libs")
        return [path.removeprefix(f"{here}/") for path in result.paths[1:]], result.json["missing_libraries"]

    return follow


def test_rpath_comes_before_the_environment_and_runpath_after(here, follow):
    for folder in ("env", "lib"):
        library(here / folder / "libk.so")
    assert follow(needed="libk.so", rpath="$ORIGIN/../lib") == (["lib/libk.so"], [])
    assert follow(needed="libk.so", runpath="${ORIGIN}/../lib") == (["env/libk.so"], [])
    assert follow(needed="libk.so", rpath="$ORIGIN/../lib", runpath="/nonexistent") == (["env/libk.so"], [])


def test_rpath_passes_down_and_runpath_does_not(here, follow):
    library(here / "lib/liba.so", needed="libb.so")
    library(here / "lib/libb.so", needed="liba.so")
    assert follow(needed="liba.so", rpath="$ORIGIN/../lib") == (["lib/liba.so", "lib/libb.so"], [])
    assert follow(needed="liba.so", runpath="$ORIGIN/../lib") == (["lib/liba.so"], ["libb.so"])


def test_a_library_for_another_cpu_is_passed_over(here, follow):
    library(here / "env/libk.so", machine=EM_AARCH64)
    library(here / "lib/libk.so")
    assert follow(needed="libk.so", runpath="$ORIGIN/../lib") == (["lib/libk.so"], [])


def test_kernels_in_a_library_are_judged_for_the_program(here, follow):
    library(here / "env/libk.so")
    follow(needed="libk.so libgone.so")
    assert run("bin/app", "--max", "none").status == 3
    result = run("bin/app", "--max", "none", "--follow-libs")
    assert result.status == 3 and "Libraries not found: libgone.so" in result.out
    assert run("bin/app", "--follow-libs").status == 0
    write(here / "debugaudit.toml", '[[exempt]]\npath = "libgone.so"\nreason = "has no kernel"')
    follow(needed="libk.so libgone.so libcuda.so.1")
    assert run("bin/app", "--max", "none", "--follow-libs").status == 0


@pytest.mark.parametrize("variant", ["glibc-hwcaps/x86-64-v4", "tls", "haswell", "tls/haswell/avx512_1/x86_64"])
def test_a_build_for_some_processors_is_audited_beside_the_plain_one(here, follow, variant):
    for folder in ("lib", f"lib/{variant}", "lib/debug", "later"):
        library(here / folder / "libk.so")
    found = follow(needed="libk.so", runpath="$ORIGIN/../lib:$ORIGIN/../later")
    assert found == ([f"lib/{variant}/libk.so", "lib/libk.so"], [])


@pytest.mark.parametrize(
    ("token", "folders"),
    [("$LIB", ["lib", "lib64", "lib/x86_64-linux-gnu"]), ("${PLATFORM}", ["x86_64", "haswell", "xeon_phi"])],
)
def test_every_meaning_of_a_token_is_audited_and_the_search_goes_on(here, follow, token, folders):
    for folder in (*folders, "other", "last"):
        library(here / "a[1]" / folder / "libk.so")
    found = follow(needed="libk.so", runpath=f"$ORIGIN/../a[1]/{token}:$ORIGIN/../a[1]/last")
    assert found == ([f"a[1]/{folder}/libk.so" for folder in (*folders, "last")], [])


def test_each_candidate_brings_its_own_needs(here, follow):
    for folder in ("lib", "lib/glibc-hwcaps/x86-64-v3"):
        library(here / folder / "liba.so", has_kernel=False, needed="libb.so", runpath="$ORIGIN/own")
        library(here / folder / "own/libb.so")
    found, _ = follow(needed="liba.so", runpath="$ORIGIN/../lib")
    assert found == ["lib/glibc-hwcaps/x86-64-v3/own/libb.so", "lib/own/libb.so"]


@pytest.mark.parametrize(("tag", "missing"), [("filter", ["libgone.so"]), ("auxiliary", []), ("audit", [])])
def test_filters_and_their_kin_are_followed(here, follow, tag, missing):
    library(here / "env/libk.so")
    assert follow(**{tag: "libk.so libgone.so"}) == (["env/libk.so"], missing)


def test_a_preloaded_library_is_followed(here, follow, monkeypatch):
    monkeypatch.setenv("LD_PRELOAD", f"{library(here / 'hook.so')} libgone.so")
    assert follow() == (["hook.so"], [])


def test_the_origin_of_a_library_that_is_a_link_is_the_links_folder(here, follow):
    library(here / "store/liba.so", has_kernel=False, needed="libb.so", runpath="$ORIGIN")
    for folder in ("store", "lib"):
        library(here / folder / "libb.so")
    (here / "lib/liba.so").symlink_to("../store/liba.so")
    assert follow(needed="liba.so", runpath="$ORIGIN/../lib") == (["lib/libb.so"], [])
    assert run_json("lib/liba.so", "--follow-libs").paths[1:] == [f"{here}/lib/libb.so"]
    both = run_json("lib/liba.so", "store/liba.so", "--follow-libs")
    assert both.paths[1:] == [f"{here}/lib/libb.so", f"{here}/store/libb.so"]


def test_a_library_whose_needs_cannot_be_read_leaves_the_gate_undecided(here, follow):
    library(here / "env/libk.so")
    broken = library(here / "env/liba.so", has_kernel=False, needed="libb.so")
    write(broken, broken.read_bytes().replace(struct.pack("<QQ", 5, 0x1000), struct.pack("<QQ", 5, 0x9000)))
    library(here / "lib/liba.so")
    follow(needed="libk.so liba.so", runpath="$ORIGIN/../lib")
    result = run("bin/app", "--follow-libs", "--max", "none")
    assert result.status == 3 and "env/liba.so cannot be followed to the libraries that it needs" in result.err


PACKAGES = {
    "wheel": zip_file,
    "tgz": lambda members: COMPRESSORS["gz"](tar(members)),
    "conda": lambda members: zip_file({"pkg-a.tar.zst": zstd(tar(members))}),
    "layers": lambda members: tar({f"blobs/{n}": tar(dict([item])) for n, item in enumerate(members.items())}),
    "rpm": rpm,
    "rpm6": rpm6_of,
}
each_package = pytest.mark.parametrize("pack", PACKAGES.values(), ids=PACKAGES)


def member(here, **entries):
    return library(here / "member", **entries).read_bytes()


def follow_members(here, *packages):
    names = [write(here / f"dist/{number}", package) for number, package in enumerate(packages)]
    result = run_json(*names, "--follow-libs", "--max", "none")
    outside = [path.removeprefix(f"{here}/") for path in result.paths[len(names) :]]
    return result.status, outside, result.json["missing_libraries"]


@each_package
def test_what_a_member_needs_from_the_system_is_audited(here, pack):
    library(here / "opt/libdep.so", needed="libgone.so")
    members = {"p/ext.so": member(here, needed="libdep.so", rpath=f"{here}/opt"), "other/libdep.so": member(here)}
    assert follow_members(here, pack(members)) == (3, ["opt/libdep.so"], ["libgone.so"])


@each_package
def test_a_self_contained_package_passes(here, pack, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(library(here / "env/liba.so").parent))
    members = {
        "p/ext.so": member(here, needed="liba.so libpreloaded.so", rpath="$ORIGIN/../p.libs"),
        "p.libs/liba.so": member(here),
        "q/libpreloaded.so": member(here),
    }
    assert follow_members(here, pack(members)) == (0, [], [])


def test_a_member_is_found_through_a_link_where_it_would_be_installed(here):
    library(here / "opt/liba.so.1")
    files = [
        ("/usr/bin/app", 0o100755, 1, member(here, needed="liba.so.1", rpath=f"/opt/a:{here}/opt")),
        ("/opt/a/liba.so.1", 0o120777, 2, b"liba.so.1.2"),
        ("/opt/a/liba.so.1.2", 0o100755, 3, member(here)),
    ]
    assert follow_members(here, rpm6(files)) == (0, [], [])


def test_origin_does_not_lead_out_of_a_package_but_into_one_audited_with_it(here):
    library(here / "dist/b/libb.so")
    wheel = zip_file({"a/ext.so": member(here, needed="libb.so", rpath="$ORIGIN/../../b")})
    assert follow_members(here, wheel) == (3, [], ["libb.so"])
    assert follow_members(here, wheel, zip_file({"b/libb.so": member(here)})) == (0, [], [])


def test_a_package_for_another_system_may_expect_its_c_runtime(here):
    wheel = zip_file({"ext.so": member(here, machine=243, needed="libc.musl-riscv64.so.1 libstdc++.so.6")})
    assert follow_members(here, wheel) == (0, [], [])
