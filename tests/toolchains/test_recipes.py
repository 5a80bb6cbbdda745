"""Runs the recipes of docs/recipes.md as they are written there."""

import pytest

from support.docs import blocks, shell
from support.samples import ROOT, sample, write


def recipe(language):
    (block,) = blocks(ROOT / "docs/recipes.md", language)
    return block


def succeed(command, folder):
    done = shell(command, folder)
    assert done.returncode == 0, done.stdout
    return done.stdout


def test_meson(here, need):
    need("nvcc")
    need("ninja")
    write(here / "k.cu", "__global__ void clear(int *data) { data[threadIdx.x] = 0; }\n")
    write(here / "meson.build", "project('p', 'cuda')\nkernels = static_library('kernels', 'k.cu')\n" + recipe("meson"))
    succeed("meson setup build --buildtype=plain -Dcuda_args=-lineinfo", here)
    assert succeed("ninja -C build", here).count("PASS") == 1
    assert "PASS" not in succeed("ninja -C build", here)
    succeed("meson configure build -Dcuda_args=-O2", here)
    for _ in range(2):
        done = shell("ninja -C build", here)
        assert done.returncode and "FAIL: the only kernel is below line-directives" in done.stdout


@pytest.mark.parametrize(("flag", "outcome"), [("-lineinfo", "PASS"), ("-G", "FAIL")])
def test_lit(here, need, flag, outcome):
    need("nvcc")
    write(here / "debugaudit.toml", 'fail-on = ["embedded-source"]')
    write(here / "suite/lit.cfg.py", recipe("py"))
    write(here / "suite/lines.cu", recipe("cuda").replace("-lineinfo", flag))
    assert f"{outcome}: device-debug-info :: lines.cu" in shell("lit suite", here).stdout


def test_git_bisect_passes_over_what_cannot_be_judged(here, need):
    need("git")
    project, git = here / "project", "git -c user.name=test -c user.email=test@example.invalid"
    write(here / "bisect.sh", recipe("bash"))
    write(project / "Makefile", "app: kernel.o\n\tcp $< $@\n")
    succeed("git init --quiet", project)
    history = ["lineinfo.o", "no_device_code.o", "no_device_code.o", "no_device_code.o", "G.o", "plain.o", "host_g.o"]
    for name in history:
        write(project / "kernel.o", sample(name))
        succeed(f"git add . && {git} commit --quiet --allow-empty --message {name}", project)
    log = succeed(f"git bisect start HEAD HEAD~{len(history) - 1} && git bisect run sh ../bisect.sh", project)
    assert "nothing to judge" in log
    assert succeed("git log -1 --format=%s bisect/bad", project) == "plain.o\n"
