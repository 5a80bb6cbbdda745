"""`--unit` finds sources by their real names, however the build handed them to nvcc."""

import pytest

from support.command import run, run_json

KERNEL = "__global__ void %s(int *p) { p[0] = 1; }\n"
NVCC = "nvcc -arch=sm_80 -x cu"


def sources(*arguments):
    return {source.rpartition("/")[2] for image in run_json(*arguments).images for source in image["sources"]}


def kernels(*arguments):
    images = run_json(*arguments, "--functions").images
    return [[function["name"] for function in image["functions"]] for image in images]


@pytest.mark.parametrize(
    ("flags", "text", "name"),
    [
        ("", KERNEL % "k", "my-solver.*"),
        ("-g", KERNEL % "k", "my-solver.cpp"),
        ("-lineinfo", KERNEL % "k", "my-solver.cpp"),
        ("-rdc=true", KERNEL % "k", "my-solver.cpp"),
        ("", "namespace {" + KERNEL % "k" + "} void go() { k<<<1, 1>>>(0); }", "my-solver.cpp"),
    ],
)
def test_a_cpp_source_has_its_ending_where_the_bytes_give_it(sh, here, flags, text, name):
    (here / "my-solver.cpp").write_text(text)
    sh(f"{NVCC} {flags} -c my-solver.cpp -o k.o")
    assert sources("k.o") == {name}
    assert {unit["source"].rpartition("/")[2] for i in run_json("k.o").images for unit in i["host_units"]} == {name}


@pytest.mark.parametrize(("flags", "names"), [("", set()), ("-lineinfo", {"halve.cu"}), ("-G -g", {"halve.cu"})])
def test_the_intermediate_name_of_sccache_is_never_shown(sh, here, flags, names):
    (here / "halve.cu").write_text(KERNEL % "halve")
    sh(f"{NVCC} {flags} --keep -c halve.cu")
    sh("objcopy --strip-debug --keep-file-symbols --redefine-sym halve.cudafe1.cpp=x_0.cudafe1.cpp halve.o")
    assert b"x_0.cudafe1.cpp" in (here / "halve.o").read_bytes()
    assert sources("halve.o") == names
    assert run("halve.o", "--unit", "halve.cu", "--require", "lines", "--allow-empty").status == (0 if names else 3)


@pytest.fixture
def unity(here):
    (here / "a.cu").write_text("__device__ inline int one(int *p) { return p[1]; }\n" + KERNEL % "a")
    (here / "b.cu").write_text("__global__ void b(int *p) { p[0] = one(p); }\n")
    (here / "unity_0_cu.cu").write_text('#include "a.cu"\n#include "b.cu"\n')


@pytest.mark.parametrize(
    "command",
    [
        f"{NVCC} -lineinfo",
        f"{NVCC} -G",
        "clang-22 -x hip -nogpuinc -nogpulib --offload-arch=gfx90a -O2 -g -include launch.h",
    ],
)
def test_the_members_of_a_unity_build(sh, here, unity, command):
    (here / "launch.h").write_text(
        "#define __global__ __attribute__((global))\n#define __device__ __attribute__((device))\n"
        "struct dim3 { unsigned x, y, z; };\n"
        'extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);\n'
    )
    sh(f"{command} -c unity_0_cu.cu -o u.o")
    images = len(kernels("u.o"))
    assert kernels("u.o", "--unit", "b.cu") == [["_Z1bPi"]] * images
    assert ["_Z1aPi" in names and "_Z1bPi" not in names for names in kernels("u.o", "--unit", "a.cu")] == [
        True
    ] * images
    assert kernels("u.o", "--unit", "unity_0_cu.cu") == kernels("u.o")


def test_a_unity_build_without_lines_may_hold_any_source(sh, unity):
    sh(f"{NVCC} -c unity_0_cu.cu -o u.o")
    assert run("u.o", "--unit", "b.cu", "--require", "lines", "--allow-empty").status == 3


@pytest.mark.parametrize(
    ("flags", "unit", "status"), [("-g", "b.cu", 3), ("-g", "other.cu", 0), ("-g", "*.c", 0), ("", "b.cu", 0)]
)
def test_a_unity_build_of_any_name_is_known_by_the_hosts_lines(sh, unity, flags, unit, status):
    sh("cp unity_0_cu.cu all.cu")
    sh(f"{NVCC} {flags} -c all.cu")
    result = run("all.o", "--unit", unit, "--require", "lines", "--allow-empty")
    assert result.status == status
    assert "matches nothing" in result.err
