"""Stale and unreachable lines: real builds have them, the fix mends them, and correct builds are left alone."""

from pathlib import Path

import pytest

from support.command import run_json

OURS = {"stale-debug-info", "lines-unreachable", "coarse-lines", "invalid-debug-metadata"}
HIP = "clang-22 -x hip -nogpuinc -nogpulib --offload-arch=gfx90a -O2 -c calls.cu"
NVPTX = "clang-22 -x cuda --cuda-device-only -nocudainc -nocudalib --cuda-path=no-toolkit --cuda-feature=+ptx80"
WITH_CUB = """
#include <cub/block/block_reduce.cuh>
template <class T> __global__ void total(T *p) {
  __shared__ typename cub::BlockReduce<T, 64>::TempStorage room;
  p[0] = cub::BlockReduce<T, 64>(room).Sum(p[threadIdx.x]) / p[1];
}
template __global__ void total<float>(float *);
"""


def link(sh, arch, left, right):
    sh(f"nvcc -arch={arch} {left} -dc left.cu")
    sh(f"nvcc -arch={arch} {right} -dc right.cu")
    sh(f"nvcc -arch={arch} -dlink -cubin left.o right.o -o linked.cubin")
    return run_json("linked.cubin", "--deep")


@pytest.mark.parametrize("arch", ["sm_80", "sm_100"])
@pytest.mark.parametrize(("other", "rule"), [("", "stale-debug-info"), ("-lineinfo", "lines-unreachable")])
def test_one_source_without_g(sh, arch, other, rule):
    finding = link(sh, arch, "-G", other).finding(rule)
    assert "_Z4flipIiEvPT_" in finding["kernels"]
    assert not link(sh, arch, "-G", " ".join(finding["flags"])).loud_rules


def test_amd_line_directives(sh):
    sh(f"{HIP} -gline-directives-only")
    sh(f"{HIP} -gline-directives-only", *run_json("calls.o").finding("lines-unreachable")["flags"])
    result = run_json("calls.o", "--require", "line-tables")
    assert (result.status, result.loud_rules) == (0, set())


def test_a_unit_without_a_range(sh):
    def build(flag, ptxas_flag):
        sh(f"{NVPTX} --cuda-gpu-arch=sm_80 -O0 {flag} -S calls.cu -o calls.ptx")
        sh(f"ptxas -arch sm_80 {ptxas_flag} calls.ptx -o calls.cubin")
        return run_json("calls.cubin", "--require", "lines", "--fail-on", "lines-unreachable").status

    assert build("-gline-tables-only", "-g") == 1
    assert build("-g", "-g") == 0
    assert build("-gline-directives-only", "-lineinfo") == 0


@pytest.mark.parametrize(("arch", "flag"), [("sm_90", ""), ("sm_90", "-lineinfo"), ("sm_120", "-G")])
def test_two_sources_that_share_a_cub_kernel(sh, here, arch, flag):
    for name in ("left", "right"):
        (here / f"{name}.cu").write_text(WITH_CUB)
    assert not link(sh, arch, flag, flag).loud_rules & OURS


@pytest.mark.parametrize("reading", [(), ("--no-shortcuts",)])
@pytest.mark.parametrize(
    ("flag", "level"), [("-gline-directives-only", "line-directives"), ("-gline-tables-only", "line-tables")]
)
def test_units_linked_as_ir_keep_their_levels_in_the_cubin(sh, here, flag, level, reading):
    compile_ir = "clang-22 --target=nvptx64-nvidia-cuda -march=sm_80 -nogpulib -emit-llvm -c"
    for name, flags in (("described", "-O0 -g"), ("bare", f"-O0 {flag}")):
        (here / f"{name}.cl").write_text(f"kernel void {name}(global int *p) {{\n  p[0] = p[1];\n}}\n")
        sh(f"{compile_ir} {flags} {name}.cl -o {name}.bc")
    sh("llvm-link-22 described.bc bare.bc -o both.bc")
    sh("llc-22 -O0 -mcpu=sm_80 both.bc -o both.ptx")
    sh("ptxas -g -arch=sm_80 both.ptx -o both.cubin")
    result = run_json("both.cubin", "--functions", "--require", "full", *reading)
    found = {f["name"]: (f["level"], Path(f["source"]).name) for f in result.images[0]["functions"] if f["kernel"]}
    assert (result.status, found) == (1, {"described": ("full", "described.cl"), "bare": (level, "bare.cl")})
