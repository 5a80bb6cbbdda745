import sys
import time
from pathlib import Path

import pytest

from support.command import SCRIPT, run
from support.docs import blocks
from support.samples import ROOT, sample, write

PROJECT = """
cmake_minimum_required(VERSION 3.20)
project(demo CUDA)
list(APPEND CMAKE_MODULE_PATH "{modules}")
include(DebugAudit)
add_library(kernels {kind} basic.cu)
target_compile_options(kernels PRIVATE ${{DEVICE_FLAGS}})
debugaudit_verify({arguments})
"""


@pytest.fixture
def configure(sh, here):
    def configure(arguments, *flags, kind="SHARED", check=True):
        modules = run("--cmake-dir").out.strip()
        (here / "CMakeLists.txt").write_text(PROJECT.format(modules=modules, kind=kind, arguments=arguments))
        tool = f"-DDEBUGAUDIT_EXECUTABLE={Path(sys.executable).with_name('debugaudit')}"
        return sh("cmake -B 'the build' -DCMAKE_CUDA_ARCHITECTURES=80", tool, *flags, check=check)

    return configure


@pytest.fixture
def build(sh):
    return lambda *flags: sh("cmake --build 'the build'", *flags, check=False)


@pytest.mark.parametrize("generator", ["Unix Makefiles", "Ninja"])
def test_the_build_fails_until_the_level_arrives(configure, build, generator):
    configure("kernels REQUIRE lines", "-G", generator)
    for flags in ([], [], ["--target", "kernels"], ["--target", "kernels"]):
        done = build(*flags)
        assert done.returncode and "add -lineinfo" in done.stdout
    configure("kernels REQUIRE lines", "-DDEVICE_FLAGS=-lineinfo")
    done = build()
    assert (done.returncode, done.stdout.count("PASS")) == (0, 1)
    assert "PASS" not in build().stdout
    Path("basic.cu").write_text("// No kernel is left.\n")
    assert build().returncode and build().returncode


@pytest.mark.parametrize("kind", ["SHARED", "OBJECT"])
@pytest.mark.parametrize("name", ["policy.toml", "debugaudit.toml"])
def test_a_changed_configuration_is_judged(configure, build, here, kind, name):
    (here / name).write_text('max = "lines"')
    configure(
        "kernels CONFIG policy.toml" if name == "policy.toml" else "kernels",
        "-DDEVICE_FLAGS=-lineinfo",
        "-GNinja",
        kind=kind,
    )
    assert build().returncode == 0
    (here / name).write_text('max = "none"')
    assert build().returncode and build().returncode


def test_generator_expressions_and_lists(configure, build):
    arguments = "kernels REQUIRE $<$<CONFIG:Debug>:full> MAX $<$<CONFIG:Release>:none> ARCH sm_8* gfx* ALLOW_EMPTY"
    arguments += ' KERNEL "fill<int>" FAIL_ON mixed-images,mixed-kernels'
    configure(arguments, "-DCMAKE_BUILD_TYPE=Release", "-GNinja", kind="STATIC")
    assert "no image is above none" in build().stdout
    configure(arguments, "-DCMAKE_BUILD_TYPE=Debug", kind="STATIC")
    assert "below full" in build().stdout


def test_the_manuals_example(sh, build, here, monkeypatch):
    (example,) = blocks(ROOT / "docs/gate.md", "cmake")
    project = "cmake_minimum_required(VERSION 3.20)\nproject(demo CUDA)\nadd_library(kernels basic.cu)\n"
    (here / "CMakeLists.txt").write_text(project + example)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    sh("cmake -B 'the build' -DCMAKE_CUDA_ARCHITECTURES=80 -DCMAKE_BUILD_TYPE=Release -DCMAKE_CUDA_FLAGS=-G")
    assert "above line-tables" in build().stdout


def test_a_mistake_stops_the_configuration(configure):
    assert "unknown arguments: REQUIRES" in configure("kernels REQUIRES lines", check=False).stderr
    assert "is not a target" in configure("kernel REQUIRE lines", check=False).stderr


@pytest.fixture
def prebuilt(sh, here):
    """Configures and builds a project around the sample G.o, in which the link is the only real work."""

    def prebuilt(arguments, *flags, kind="SHARED"):
        write(here / "top/project/G.o", sample("G.o"))
        write(here / "top/project/f.c", "int f;")
        lines = ["cmake_minimum_required(VERSION 3.20)", "project(p C)", "include(DebugAudit)"]
        lines += [f"add_library(k {kind} f.c G.o)", f"debugaudit_verify(k {arguments})"]
        write(here / "top/project/CMakeLists.txt", "\n".join(lines))
        paths = [f"-DCMAKE_MODULE_PATH={run('--cmake-dir').out.strip()}", f"-DDEBUGAUDIT_EXECUTABLE={SCRIPT}"]
        sh("cmake -S top/project -B 'the build'", *paths, *flags)

    return prebuilt


def save(path, text):
    """Later than the last build, even by a coarse clock."""
    time.sleep(0.05)
    write(path, text)


@pytest.mark.parametrize("generator", ["Unix Makefiles", "Ninja"])
@pytest.mark.parametrize("kind", ["SHARED", "STATIC"])
def test_the_configuration_that_is_really_used_is_depended_on(prebuilt, build, here, generator, kind):
    write(here / "top/project/pyproject.toml", "[tool.other]")
    write(here / "top/debugaudit.toml", 'require = "full"')
    prebuilt("CONFIG $<$<CONFIG:Release>:release.toml>", "-G", generator, "-DCMAKE_BUILD_TYPE=Debug", kind=kind)
    assert "PASS" in build().stdout and "PASS" not in build().stdout
    save(here / "top/debugaudit.toml", 'max = "none"')
    assert build().returncode and build().returncode
    save(here / "top/project/debugaudit.toml", 'max = "full"')
    assert build().returncode == 0
    (here / "top/project/debugaudit.toml").unlink()
    assert build().returncode

    save(here / "top/project/release.toml", 'require = "lines"')
    prebuilt("CONFIG $<$<CONFIG:Release>:release.toml>", "-DCMAKE_BUILD_TYPE=Release", kind=kind)
    assert build().returncode == 0
    save(here / "top/project/release.toml", 'max = "lines"')
    assert "above line-tables" in build().stdout


def test_a_configuration_among_the_other_arguments(prebuilt, build, here):
    write(here / "top/project/own.toml", 'require = "full"')
    prebuilt("ARGS --config own.toml --also json=report.json", "-GNinja")
    assert build().returncode == 0 and (here / "top/project/report.json").exists()
    save(here / "top/project/own.toml", 'max = "none"')
    assert build().returncode


@pytest.mark.parametrize("quote", ["", '"'])
def test_a_list_inside_an_expression_for_each_build_type(prebuilt, build, quote):
    rules = f"{quote}$<$<CONFIG:Release>:embedded-source;absolute-paths>{quote}"
    prebuilt(f'FAIL_ON mixed-images {rules} KERNEL "saxpy(int, *" "fill<int>"', "-G", "Ninja Multi-Config")
    passed = build("--config", "Debug")
    assert passed.returncode == 0 and "PASS: mixed-images did not fire" in passed.stdout
    assert "Reached" not in passed.stdout
    failed = build("--config", "Release").stdout
    assert all(text in failed for text in ("embedded-source and absolute-paths fired", "saxpy", "fill<int>"))
