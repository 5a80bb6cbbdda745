"""Follows each fix that -p prints for a Meson project, builds again, and checks that nothing else has changed."""

import os
import re
from pathlib import Path

import pytest

from support.build_edits import KERNEL, cubin_level, fix_for, flags_by_object, follow
from support.command import SCRIPT
from support.samples import write

FULL, NONE = ("--require", "full"), ("--max", "none")


@pytest.fixture
def build(sh, here, need, monkeypatch):
    """Builds a library whose target has these further arguments."""
    monkeypatch.setenv("PATH", f"{Path(SCRIPT).parent}{os.pathsep}{os.environ['PATH']}")

    def build(arguments, *options):
        need("cuobjdump")
        write(here / "k.cu", KERNEL.format("k"))
        strict = "add_project_arguments('-Werror=all-warnings', language: 'cuda')"
        write(here / "meson.build", f"project('demo', 'cuda')\n{strict}\nstatic_library('k', 'k.cu'{arguments})\n")
        sh("meson setup b", *options)
        sh("ninja -C b")

    return build


def edit_meson_build(text):
    code = Path("meson.build").read_text()
    for argument in re.findall(r"add (\w+: .*?) to the Meson target k", text):
        code = code.replace("'k.cu'", f"'k.cu', {argument}")
    for item, keyword in re.findall(r"add (\(.*?\)) to the list of (\w+)", text):
        code = code.replace(f"{keyword}: [", f"{keyword}: [{item}, ")
    for old, new in re.findall(r"replace (.*?) with (\(.*?\)) in the", text):
        code = code.replace(old, new)
    Path("meson.build").write_text(code)


@pytest.mark.parametrize(
    ("build_type", "arguments", "gate", "level"),
    [
        ("release", "", FULL, "full"),
        ("debug", "", NONE, "none"),
        ("debugoptimized", ", cuda_args: ['-DKEEP']", FULL, "full"),
        ("release", ", cuda_args: ['-lineinfo']", NONE, "none"),
    ],
)
def test_an_edit_stays_in_its_build_type(build, sh, build_type, arguments, gate, level):
    build(arguments, "--buildtype=minsize")
    before = flags_by_object()
    sh(f"meson configure b --buildtype={build_type}")
    sh("ninja -C b")
    edit_meson_build(fix_for("b/libk.a", *gate)["own"])
    sh("ninja -C b")
    assert cubin_level("b/libk.a") == level
    sh("meson setup --reconfigure b --buildtype=minsize")
    assert flags_by_object() == before


@pytest.mark.parametrize(("build_type", "flags"), [("debugoptimized", "-DKEEP"), ("release", "-lineinfo -DKEEP")])
def test_meson_configure_keeps_the_present_flags(build, sh, build_type, flags):
    build("", f"--buildtype={build_type}", f"-Dcuda_args={flags}")
    follow(re.search(r"meson configure .*", fix_for("b/libk.a", *FULL)["text"])[0])
    sh("ninja -C b")
    assert cubin_level("b/libk.a") == "full" and "-DKEEP" in flags_by_object()["libk.a.p/k.cu.o"]
