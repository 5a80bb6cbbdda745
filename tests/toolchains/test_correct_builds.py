"""Ordinary correct builds pass without a warning."""

import re
from collections import Counter

from support.command import run_json

MAIN = "int main() {}\n"
WITH_CURAND = """
extern "C" int curandCreateGenerator(void **, int);
extern "C" int curandGenerateUniform(void *, float *, unsigned long);
__global__ void twice(float *p) { p[threadIdx.x] *= 2; }
int main() { void *g; curandCreateGenerator(&g, 100); curandGenerateUniform(g, 0, 0); twice<<<1, 1>>>(0); }
"""


def passes_quietly(*arguments):
    result = run_json(*arguments)
    assert (result.status, result.loud_rules) == (0, set()), result.json["summary"]
    return result


def test_a_debug_program_linked_with_curand(sh, here, need):
    (here / "main.cu").write_text(WITH_CURAND)
    sh("nvcc -G main.cu -lculibos -o app", need("CURAND_STATIC"))
    images = passes_quietly("app", "--require", "full").images
    in_archive = len(re.findall(r"\.cubin", sh("cuobjdump -lelf", need("CURAND_STATIC")).stdout))
    vendor = Counter(image["format"] for image in images if image["role"] == "vendor")
    assert 0 < vendor["cubin"] <= in_archive
    assert sum(image["role"] == "code" for image in images) == 2
    sh("strip app")
    passes_quietly("app", "--require", "full")
    assert run_json(need("CURAND_STATIC"), "--require", "full").status == 1


def test_relocatable_ptx_alone(sh, here):
    (here / "main.cu").write_text(MAIN)
    sh("nvcc -rdc=true -lineinfo -gencode arch=compute_80,code=compute_80 caller.cu callee.cu main.cu -o app")
    code = [image for image in passes_quietly("app", "--require", "lines").images if image["role"] == "code"]
    assert [(image["format"], image["location"].partition("[")[0]) for image in code] == [("ptx", "__nv_relfatbin")] * 2


def test_a_whole_cmake_build_tree(sh, here):
    (here / "main.cpp").write_text(MAIN)
    (here / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.20)
        project(demo CXX CUDA)
        add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-G>)
        add_library(kernels STATIC caller.cu callee.cu hostonly.cu)
        set_target_properties(kernels PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
        add_library(plugin SHARED basic.cu)
        add_executable(app main.cpp scale.cu)
        target_link_libraries(app kernels plugin)""")
    sh("cmake -B build -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CUDA_ARCHITECTURES=80")
    sh("cmake --build build")
    result = passes_quietly("build", "--require", "full")
    assert any("CompilerIdCUDA" in path for path in result.paths) and result.json["skipped"]["host_only_files"]


def test_hip_objects_beside_their_dwo_files(sh, here):
    (here / "build").mkdir()
    sh("clang-22 -x hip -nogpuinc -nogpulib --offload-arch=gfx90a -g -gsplit-dwarf -c a.hip -o build/a.o")
    assert len(list(here.glob("build/*.dwo"))) == 2
    passes_quietly("build", "--require", "full")


def test_base_classes_under_g(sh, here):
    (here / "k.cu").write_text("""
        struct B { int v; __device__ B(int a) : v(a) {} __device__ virtual ~B() {} };
        struct C { __device__ virtual int f() { return 1; } };
        struct D : B, C { __device__ D(int a) : B(a) {} __device__ int f() override { return v; } };
        __global__ void k(int *p) { D d(*p); *p = static_cast<C &>(d).f(); }""")
    sh("nvcc -G -c k.cu")
    passes_quietly("k.o", "--require", "full", "--fail-on", "mixed-functions")


def test_a_unit_with_only_an_empty_kernel(sh, here):
    (here / "noop.hip").write_text('#include "minihip.h"\n__global__ void noop() {}\n')
    sh("clang-22 -x hip -nogpuinc -nogpulib --offload-arch=gfx90a -g -c noop.hip a.hip")
    sh("ar rc lib.a noop.o a.o")
    passes_quietly("lib.a")


def test_device_debug_info_turned_off_on_the_record(sh):
    sh("clang-22 -x hip -nogpuinc -nogpulib --offload-arch=gfx90a -g -Xarch_device -g0 -frecord-command-line -c a.hip")
    assert passes_quietly("a.o").images[0]["asked"]["level"] == "none"


def test_only_the_kernels_from_g_are_called_unoptimised(sh):
    sh("nvcc -dc -G caller.cu")
    sh("nvcc -dc callee.cu")
    sh("nvcc -dlink caller.o callee.o -o linked.o")
    kernels = run_json("linked.o").finding("unoptimized-device-code")["kernels"]
    assert "_Z4stepPff" in kernels and "_Z5tallyPi" not in kernels
