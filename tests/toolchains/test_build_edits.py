"""Finds the sources and commands of real builds. test_cmake_edits.py and test_meson_edits.py apply the edits."""

import re
from pathlib import Path

import pytest

from support.command import SCRIPT, run, run_json
from support.samples import write

KERNEL = "__global__ void {}(int *data) {{ int at = data[0]; data[at] = 1; }}\n"
CMAKE = """
cmake_minimum_required(VERSION 3.20)
project(demo CUDA)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_library(core STATIC core/kernels.cu)
target_compile_options(core PRIVATE -G)
add_library(io STATIC io/kernels.cu)
list(APPEND CMAKE_MODULE_PATH "{modules}")
include(DebugAudit)
debugaudit_verify(io REQUIRE full)
"""
SEEN = "io/kernels.cu (CMake target io) has no device debug flag; the other source has -G"


@pytest.fixture
def project(here):
    for folder in ("core", "io"):
        write(here / folder / "kernels.cu", KERNEL.format(folder))


def append(path, text):
    Path(path).write_text(f"{Path(path).read_text()}\n{text}\n")


@pytest.mark.parametrize("generator", ["Unix Makefiles", "Ninja"])
def test_the_cmake_module_prints_the_edit(project, sh, here, generator):
    write(here / "CMakeLists.txt", CMAKE.format(modules=run("--cmake-dir").out.strip()))
    sh("cmake -B 'the build' -DCMAKE_CUDA_ARCHITECTURES=80", f"-DDEBUGAUDIT_EXECUTABLE={SCRIPT}", "-G", generator)
    failed = sh("cmake --build 'the build'", check=False)
    assert failed.returncode and SEEN in failed.stdout
    append("CMakeLists.txt", re.search(r"fix: +(.*)", failed.stdout)[1])
    assert "PASS" in sh("cmake --build 'the build'").stdout


def test_without_a_database_namesakes_are_told_apart_by_the_host(sh, here):
    for folder, flags in (("core", ""), ("io", "-Xarch_device -g0")):
        launch = f"void run_{folder}(int *data) {{ {folder}<<<1, 1>>>(data); }}\n"
        write(here / folder / "k.hip", '#include "../minihip.h"\n' + KERNEL.format(folder) + launch)
        hip = "clang-22 -x hip -nogpuinc -nogpulib --offload-arch=gfx90a -fhip-new-launch-api -fPIC -g"
        sh(f"{hip} {flags} -c {folder}/k.hip -o {folder}.o")
    sh("clang-22 -shared core.o io.o -o k.so")
    assert (
        "io/k.hip (gfx90a amdgcn): no debug info"
        in run_json("k.so", "--require", "full").finding("below-required")["seen"][0]
    )


def test_a_namesake_whose_folder_is_not_recorded_is_called_that(project, sh):
    sh("nvcc -arch=sm_80 -Xcompiler -fPIC -c core/kernels.cu -o core.o")
    sh("nvcc -arch=sm_80 -Xcompiler -fPIC -c io/kernels.cu -o io.o")
    sh("gcc -shared core.o io.o -o k.so")
    seen = run_json("k.so", "--require", "full").finding("below-required")["seen"]
    assert "kernels.* (one of several; -p finds its folder)" in seen[0]


def test_the_way_up_stops_below_the_ceiling(sh, here):
    write(here / "k.hip", '#include "minihip.h"\n' + KERNEL.format("k"))
    command = "clang-22 -x hip -nogpuinc -nogpulib --offload-arch=gfx90a -g -Xarch_device -g0 -c k.hip"
    sh(command)
    gate = ("k.o", "--require", "lines", "--max", "lines")
    sh(command, *run_json(*gate).finding("below-required")["flags"])
    assert run(*gate).status == 0


def test_the_stub_of_a_device_link_is_no_source(project, sh):
    sh("nvcc -arch=sm_80 -dc io/kernels.cu")
    sh("nvcc -arch=sm_80 -g -dlink kernels.o -o linked.o")
    (image,) = run_json("linked.o").images
    assert image["host_units"][0]["source"].endswith("link.stub") and not image["sources"]
