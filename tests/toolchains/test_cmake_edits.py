"""Follows each fix that -p prints for a CMake project, builds again, and checks that nothing else has changed."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.build_edits import KERNEL, cubin_level, fix_for, flags_by_object, follow
from support.command import run
from support.samples import write

LIBRARY = "add_library(k STATIC k.cu)"
STRICT = 'target_compile_options(k PRIVATE "SHELL:-Werror all-warnings")'
MULTI, NINJA, MAKE = "Ninja Multi-Config", "Ninja", "Unix Makefiles"
FULL, LINES, NONE = ("--require", "full"), ("--require", "lines"), ("--max", "none")


@pytest.fixture(scope="module")
def probes():
    """For each compiler, the folder in which CMake wrote what it found out about the compiler. That takes seconds."""
    return {}


@pytest.fixture
def configure(sh, here, need, probes):
    """Writes a project and configures it in the folder `b`."""

    def configure(lines, *options, generator=NINJA, language="CUDA", folder="b", nvcc="nvcc"):
        need("cuobjdump")
        write(here / "k.cu", KERNEL.format("k"))
        write(here / "main.cu", "int main() {}\n")
        head = ["cmake_minimum_required(VERSION 3.20)", f"project(demo {language})"]
        write(here / "CMakeLists.txt", "\n".join([*head, *lines]))
        usual = "cmake -DCMAKE_CUDA_ARCHITECTURES=80 -DCMAKE_EXPORT_COMPILE_COMMANDS=ON"
        if probe := probes.get((language, nvcc)):
            shutil.copytree(probe, here / folder / "CMakeFiles" / probe.name)
            cached = f"CMAKE_PLATFORM_INFO_INITIALIZED:INTERNAL=1\nCMAKE_RANLIB:FILEPATH={need('ranlib')}\n"
            write(here / folder / "CMakeCache.txt", cached)
        sh(usual, f"-DCMAKE_CUDA_COMPILER={shutil.which(nvcc)}", "-B", folder, "-G", generator, *options)
        if language == "CUDA":
            probes.setdefault((language, nvcc), next((here / folder).glob("CMakeFiles/[0-9]*")))

    return configure


SOURCES_OF_LINEINFO = {
    "nowhere": [LIBRARY],
    "target": [LIBRARY, "target_compile_options(k PRIVATE -lineinfo)"],
    "both": [
        "add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)",
        LIBRARY,
        "target_compile_options(k PUBLIC -lineinfo)",
    ],
    "variable": ['set(CMAKE_CUDA_FLAGS "${CMAKE_CUDA_FLAGS} -lineinfo")', LIBRARY],
}


@pytest.mark.parametrize("lines", SOURCES_OF_LINEINFO.values(), ids=SOURCES_OF_LINEINFO)
def test_gates_on_debug_and_release_in_one_folder(configure, sh, lines):
    configure([*lines, STRICT], generator=MULTI)
    for name, gate, level in (("Debug", FULL, "full"), ("Release", NONE, "none")):
        sh("cmake --build b --config", name)
        if cubin_level(f"b/{name}/libk.a") != level:
            before = flags_by_object()
            follow(fix_for(f"b/{name}/libk.a", *gate)["own"])
            sh("cmake --build b --config", name)
            changed = [path for path, flags in flags_by_object().items() if flags != before[path]]
            assert changed == [f"CMakeFiles/k.dir/{name}/k.cu.o"]
        assert cubin_level(f"b/{name}/libk.a") == level


@pytest.mark.parametrize(
    ("build_type", "lines"),
    [
        ("", SOURCES_OF_LINEINFO["nowhere"]),
        ("", SOURCES_OF_LINEINFO["variable"]),
        ("Debug", SOURCES_OF_LINEINFO["variable"]),
        ("", ["if(NOT CMAKE_BUILD_TYPE)", "set(CMAKE_BUILD_TYPE Debug)", "endif()", LIBRARY]),
    ],
)
def test_an_edit_stays_out_of_another_build_type(configure, sh, build_type, lines):
    configure([*lines, STRICT], f"-DCMAKE_BUILD_TYPE={build_type}", generator=MAKE)
    sh("cmake --build b")
    follow(fix_for("b/libk.a", *FULL)["own"])
    sh("cmake --build b")
    assert cubin_level("b/libk.a") == "full"
    sh("cmake b -DCMAKE_BUILD_TYPE=Release")
    (flags,) = flags_by_object().values()
    assert "-G" not in flags and ("-lineinfo" in flags) == ("-lineinfo" in lines[0])


@pytest.mark.parametrize("generator", [MAKE, MULTI])
def test_the_cmake_command_keeps_the_present_flags(configure, sh, generator):
    options = ("-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_CUDA_FLAGS_RELEASE=-O3 -DNAME='a b'")
    configure([LIBRARY], *options, generator=generator, folder="it's")
    library = "it's/Release/libk.a" if generator == MULTI else "it's/libk.a"
    sh("cmake --build", "it's", "--config", "Release")
    before = flags_by_object("it's")
    follow(fix_for(library, *LINES, build="it's")["alternatives"][0]["text"])
    sh("cmake --build", "it's", "--config", "Release")
    assert cubin_level(library) == "lines"
    after = flags_by_object("it's")
    assert [sorted([*before[path], "-lineinfo"]) for path in after if after[path] != before[path]] == [
        flags for flags in after.values() if "-lineinfo" in flags
    ]
    assert sum(after[path] != before[path] for path in after) == 1


def test_a_cached_flag_is_replaced_in_one_configuration(configure, sh):
    configure([LIBRARY, STRICT], "-DCMAKE_CUDA_FLAGS=-lineinfo -DKEEP", generator=MULTI)
    sh("cmake --build b --config Debug")
    before = flags_by_object()
    follow(fix_for("b/Debug/libk.a", *FULL)["own"])
    sh("cmake --build b --config Debug")
    assert cubin_level("b/Debug/libk.a") == "full"
    assert [path for path, flags in flags_by_object().items() if flags != before[path]] == [
        "CMakeFiles/k.dir/Debug/k.cu.o"
    ]


def test_an_option_of_the_project_is_turned_off(configure, sh):
    lines = ['option(KERNEL_DEBUG "" OFF)', "if(KERNEL_DEBUG)", "add_compile_options(-G)", "endif()", LIBRARY, STRICT]
    configure(lines, "-DKERNEL_DEBUG=ON", "-DCMAKE_BUILD_TYPE=Release")
    sh("ninja -C b")
    fix = fix_for("b/libk.a", *LINES, "--max", "lines")["own"]
    assert "-DKERNEL_DEBUG=OFF" in fix
    follow(fix)
    sh("ninja -C b")
    assert cubin_level("b/libk.a") == "lines"


@pytest.fixture
def nvcc_that_links_lto(cuda_path, tmp_path_factory):
    """NVIDIA's wheels keep libNVVM where nvlink does not look, so this lays their files out as a toolkit has them."""
    if (cuda_path / "nvvm/lib64").exists():
        return cuda_path / "bin/nvcc"
    toolkit = tmp_path_factory.getbasetemp() / "toolkit"
    if not toolkit.exists():
        for name in ("bin", "nvvm"):
            shutil.copytree(cuda_path / name, toolkit / name, copy_function=os.symlink)
        for name in ("include", "lib", "lib64"):
            (toolkit / name).symlink_to(cuda_path / name)
        (toolkit / "bin/nvcc").unlink()
        shutil.copy(cuda_path / "bin/nvcc", toolkit / "bin")
        (toolkit / "nvvm/lib64").mkdir()
        (toolkit / "nvvm/lib64/libnvvm.so").symlink_to(next(cuda_path.glob("lib/libnvvm.so*")))
    return toolkit / "bin/nvcc"


PROGRAM = [
    LIBRARY,
    "add_executable(app main.cu)",
    "target_link_libraries(app k)",
    "set_target_properties(k app PROPERTIES CUDA_SEPARABLE_COMPILATION ON)",
]
LTO = {
    "property": ["set_target_properties(k app PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)"],
    "flags": [
        "set_target_properties(k app PROPERTIES CUDA_ARCHITECTURES OFF)",
        "target_compile_options(k PRIVATE -arch=sm_80 -dlto)",
        "target_compile_options(app PRIVATE -arch=sm_80)",
        "target_link_options(app PRIVATE $<DEVICE_LINK:-arch=sm_80> $<DEVICE_LINK:-dlto>)",
    ],
}


@pytest.mark.parametrize(("generator", "lines"), [(NINJA, LTO["property"]), (MAKE, LTO["flags"])], ids=list(LTO))
def test_nvcc_with_lto(configure, sh, here, nvcc_that_links_lto, generator, lines):
    configure([*PROGRAM, *lines], "-DCMAKE_BUILD_TYPE=Debug", generator=generator, nvcc=nvcc_that_links_lto)
    write(here / "k.cu", KERNEL.format("k") + "void launch() { k<<<1, 1>>>(0); }\n")
    write(here / "main.cu", "void launch();\nint main() { launch(); }\n")
    sh("cmake --build b")
    follow(fix_for("b/app", *FULL)["own"])
    assert "-dlto" not in sh("cmake --build b --verbose").stdout
    assert cubin_level("b/app") == "full"
    sh("cmake b -DCMAKE_BUILD_TYPE=Release")
    assert "lto" in " ".join(flags_by_object()["CMakeFiles/k.dir/k.cu.o"])


WITHOUT_A_DEVICE_RUNTIME = """
void f(int *p) {
#pragma omp target teams ompx_bare num_teams(1) thread_limit(1) is_device_ptr(p)
  { int at = p[0]; p[at] = 1; }
}
"""


def locations(sh, file):
    """Return how many variables of a file's device code have a location, as llvm-dwarfdump counts them."""
    run("extract", file, "-o", "images")
    images = [path for path in Path("images").rglob("*") if path.is_file() and path.read_bytes()[:4] == b"\x7fELF"]
    count = sh("llvm-dwarfdump-22", *images).stdout.count("DW_AT_location")
    for path in Path("images").glob("*.*"):
        path.unlink()
    return count


@pytest.mark.parametrize(("generator", "way"), [(MAKE, "edit"), (NINJA, "command")])
def test_clang_with_offload_lto(configure, sh, need, cuda_path, generator, way):
    flags = f"-w --cuda-path={cuda_path} -fopenmp --offload-arch=sm_80 -nogpulib -foffload-lto -fopenmp-extensions"
    lines = [
        "add_library(k SHARED k.c)",
        f"target_compile_options(k PRIVATE {flags})",
        f"target_link_options(k PRIVATE {flags} -nodefaultlibs)",
    ]
    write(Path("k.c"), WITHOUT_A_DEVICE_RUNTIME)
    options = ("-DCMAKE_BUILD_TYPE=RelWithDebInfo", f"-DCMAKE_C_COMPILER={need('clang-22')}")
    configure(lines, *options, generator=generator, language="C")
    sh("cmake --build b")
    fix = fix_for("b/libk.so", *FULL)
    assert fix["link"]["add"] and "target_link_options(k" in fix["own"] and "to the link" not in fix["own"]
    follow(fix["own"] if way == "edit" else fix["alternatives"][0]["text"])
    sh("cmake --build b")
    assert locations(sh, "b/libk.so")


@pytest.mark.parametrize("way", ["edit", "command"])
def test_clang_with_flags_that_must_come_last(configure, sh, need, cuda_path, way):
    flags = f"-w --cuda-path={cuda_path} -fopenmp --offload-arch=sm_80 -nogpulib"
    options = ("-DCMAKE_BUILD_TYPE=RelWithDebInfo", f"-DCMAKE_C_COMPILER={need('clang-22')}")
    configure(["add_library(k STATIC bump.c)", f"target_compile_options(k PRIVATE {flags})"], *options, language="C")
    sh("ninja -C b")
    for gate in (FULL, NONE):
        fix = fix_for("b/libk.a", *gate)
        follow(fix["own"] if way == "edit" else fix["alternatives"][0]["text"])
        sh("ninja -C b")
        assert bool(locations(sh, "b/libk.a")) == (gate == FULL)


@pytest.mark.parametrize("generator", [NINJA, MAKE])
def test_a_hip_file_that_is_cpp_to_cmake(configure, sh, here, need, generator):
    write(here / "k.hip", '#include "minihip.h"\n' + KERNEL.format("k"))
    lines = [
        'string(APPEND CMAKE_CXX_FLAGS " -g -Xarch_device -g0")',
        "set_source_files_properties(k.hip PROPERTIES LANGUAGE CXX)",
        "add_library(k STATIC k.hip)",
        'target_compile_options(k PRIVATE "SHELL:-x hip -nogpuinc -nogpulib --offload-arch=gfx90a")',
    ]
    configure(lines, f"-DCMAKE_CXX_COMPILER={need('clang-22')}", generator=generator, language="CXX")
    sh("cmake --build b")
    for gate in (FULL, NONE):
        follow(fix_for("b/libk.a", *gate)["own"])
        sh("cmake --build b")
        assert bool(locations(sh, "b/libk.a")) == (gate == FULL)


def test_a_launcher_that_sends_cpp_files_to_nvcc(configure, sh, here):
    write(here / "k.cpp", KERNEL.format("k"))
    write(here / "launch", '#!/bin/sh\nshift; exec nvcc -x cu "$@"\n').chmod(0o755)
    launcher = "set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE ${CMAKE_SOURCE_DIR}/launch)"
    configure([launcher, "add_library(k STATIC k.cpp)"], language="CXX")
    sh("ninja -C b")
    fix = fix_for("b/libk.a", *LINES)
    assert "CMAKE_CXX_FLAGS" not in fix["text"]  # The host compiler would get the flag at the link.
    follow(fix["own"])
    sh("ninja -C b")
    assert cubin_level("b/libk.a") == "lines"


@pytest.mark.parametrize(("generator", "says"), [(NINJA, "-t compdb"), (MAKE, "CMAKE_EXPORT_COMPILE_COMMANDS")])
def test_a_missing_database_is_written_by_the_printed_command(configure, sh, generator, says):
    configure(PROGRAM, "-DCMAKE_EXPORT_COMPILE_COMMANDS=OFF", generator=generator)
    sh("cmake --build b --target k")
    command = run("b/libk.a", "-p", "b").err.partition("write it with: ")[2]
    assert says in command
    subprocess.run(command, shell=True, check=True, capture_output=True)
    out = run("b/libk.a", "-p", "b", *LINES).out
    assert "target_compile_options(k " in out and "newer" not in out and "left out" not in out
