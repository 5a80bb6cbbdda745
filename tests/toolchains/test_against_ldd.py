"""--follow-libs finds every library that glibc's loader takes, and only those where no machine would take another."""

import os
import re

import pytest

from debugaudit.inspector.inputs.shared_libraries import LibrarySearch


@pytest.fixture
def link(sh, here):
    (here / "empty.c").write_text("int main(void) { return 0; }\n")

    def link(path, *options):
        (here / path).parent.mkdir(parents=True, exist_ok=True)
        kind = ["-shared", f"-Wl,-soname,{os.path.basename(path)}"] if path.endswith(".so") else []
        sh("gcc -fPIC empty.c -Wl,--no-as-needed -o", path, *kind, *options)

    return link


@pytest.fixture
def both(sh):
    def both(path):
        listed = re.findall(r"(/\S+) \(0x", sh("ldd", path).stdout)
        found = LibrarySearch(os.environ).needs_of(path).found
        return set(map(os.path.realpath, listed)), set(map(os.path.realpath, found))

    return both


@pytest.mark.parametrize("tags", ["--enable-new-dtags", "--disable-new-dtags"])
@pytest.mark.parametrize(
    ("search", "folders"),
    [
        ("$ORIGIN/l", ["l/glibc-hwcaps/x86-64-v2", "l/glibc-hwcaps/x86-64-v3", "l/tls", "l/x86_64", "l"]),
        ("$ORIGIN/l/$LIB", ["l/lib", "l/lib64", "l/lib/x86_64-linux-gnu", "l/lib/aarch64-linux-gnu"]),
        ("${ORIGIN}/l/${PLATFORM}", ["l/x86_64", "l/haswell", "l/xeon_phi", "l/aarch64"]),
    ],
)
def test_the_loaders_choice_is_among_the_candidates(link, both, here, search, folders, tags):
    for folder in folders:
        link(f"{folder}/libk.so")
    link("app", f"{folders[0]}/libk.so", f"-Wl,{tags},-rpath,{search}")
    loaded, found = both("./app")
    copies = {str(here / folder / "libk.so") for folder in folders}
    assert loaded & copies and found == loaded | copies


@pytest.mark.parametrize("option", ["--filter", "--auxiliary"])
def test_a_filter(link, both, here, option):
    link("l/real/libreal.so")
    link("l/libk.so", f"-Wl,{option},libreal.so,-rpath,$ORIGIN/real")
    link("app", "l/libk.so", "-Wl,-rpath,$ORIGIN/l")
    loaded, found = both("./app")
    assert found == loaded and str(here / "l/real/libreal.so") in found


@pytest.mark.parametrize("start", ["./app", "l/liba.so"])
def test_a_library_that_is_a_link(link, both, here, start):
    link("store/libb.so")
    link("l/libb.so")
    link("store/liba.so", "store/libb.so", "-Wl,-rpath,$ORIGIN")
    (here / "l/liba.so").symlink_to("../store/liba.so")
    link("app", "l/liba.so", "-Wl,-rpath,$ORIGIN/l")
    loaded, found = both(start)
    assert found == loaded and str(here / "l/libb.so") in found


@pytest.mark.parametrize("program", ["cmake", "git", "clang-22"])
def test_a_program_of_this_system(both, need, program):
    loaded, found = both(os.path.realpath(need(program)))
    assert found == loaded
