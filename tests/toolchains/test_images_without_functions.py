"""Images without a function to judge: those that have only variables, and LTO IR."""

import pytest

from support.command import run

TABLE = "struct Recipe { float dose; int steps; };\n__attribute__((device)) Recipe table[4] = {{1, 2}};\n"
HIP = "clang-22 -x hip -nogpuinc -nogpulib --offload-arch=gfx90a --cuda-device-only --no-gpu-bundle-output"
NVCC = "nvcc -arch=sm_80 -rdc=true"


@pytest.mark.parametrize(
    ("compiler", "flag"),
    [
        (f"{HIP} -c", "-g"),
        (f"{HIP} -emit-llvm -c", "-g"),
        (f"{HIP} -emit-llvm -S", "-g"),
        (f"{NVCC} -cubin", "-G"),
        (f"{NVCC} -ptx", "-G"),
    ],
)
def test_they_break_a_ceiling_and_an_empty_source_does_not(sh, here, compiler, flag):
    (here / "data.cu").write_text(TABLE)
    (here / "empty.cu").write_text("int host() { return 1; }\n")
    sh(f"{compiler} data.cu -o plain")
    sh(f"{compiler} {flag} data.cu -o described")
    sh(f"{compiler} {flag} empty.cu -o empty")
    assert run("described", "--max", "lines").status == 1
    assert run("plain", "empty", "--max", "lines", "--allow-empty").status == 0
    assert run("described", "--require", "full", "--allow-empty").status == 0
    assert run("compare", "plain", "described", "--fail-on", "rose").status == 1


def test_in_spirv(sh, here):
    (here / "data.cl").write_text("global int table[4] = {1, 2};\n")
    sh("clang-15 -cl-std=CL2.0 -target spir64 -g -emit-llvm -c data.cl -o data.bc")
    sh("llvm-spirv-15 data.bc -o data.spv")
    assert run("data.spv", "--max", "lines").status == 1


def test_linked_with_kernels_that_have_only_lines(sh, here):
    (here / "data.cu").write_text(TABLE)
    (here / "user.cu").write_text(
        "struct Recipe { float dose; int steps; };\nextern __device__ Recipe table[4];\n"
        "__global__ void use(int *p) { *p = table[*p].steps; }\n"
    )
    sh(f"{NVCC} -G -c data.cu")
    sh(f"{NVCC} -lineinfo -c user.cu")
    sh("nvcc -arch=sm_80 -dlink -cubin data.o user.o -o linked.cubin")
    assert run("linked.cubin", "--max", "lines").status == 1
    assert run("linked.cubin", "--max", "lines", "--unit", "data.cu").status == 1
    assert run("linked.cubin", "--max", "lines", "--unit", "user.cu").status == 0


@pytest.mark.parametrize("output", ["-c", "-ltoir"])
def test_lto_ir_that_changes_its_lines_leaves_a_comparison_open(sh, here, output):
    for folder, flag in (("plain", ""), ("lined", "-lineinfo")):
        (here / folder).mkdir()
        sh(f"nvcc -arch=sm_80 -c callee.cu -rdc=true -o {folder}/readable.o")
        sh(f"nvcc {flag} -rdc=true {output} -gencode arch=compute_80,code=lto_80 basic.cu -o {folder}/lto.o")
    run("plain", "--functions", "--format", "json", "-o", "plain.json")
    assert run("compare", "plain", "lined", "--fail-on", "rose").status == 3
    assert run("compare", "plain.json", "lined", "--fail-on", "rose").status == 3
    assert run("compare", "lined", "plain", "--fail-on", "fell").status == 3
    assert run("compare", "lined", "lined", "--fail-on", "fell,rose").status == 0
    # Bare LTO IR does not record its options, so any change may be a fall.
    assert run("compare", "plain", "lined", "--fail-on", "fell").status == (0 if output == "-c" else 3)
