"""Builds a losing case, applies the flags that the finding prints, and sees the level arrive."""

import pytest

from support.command import run, run_json

USED_FUNCTION = "__attribute__((used)) int twice(int a) { return 2 * a; }"
HIP = "-x hip -nogpuinc -nogpulib -fhip-new-launch-api"


@pytest.fixture
def prove(sh):
    def prove(build, rule, level, *flags):
        sh(build, "-o", "before.o")
        finding = run_json("before.o", *flags).finding(rule)
        assert finding["flags"] and all(flag in finding["fix"] for flag in finding["flags"])
        sh(build, *finding["flags"], "-o", "after.o")
        after = run_json("after.o", *flags)
        assert rule not in after.rules and not after.loud_rules
        assert run("after.o", "--require", level).status == 0

    return prove


@pytest.mark.parametrize("clang", ["clang-19", "clang-22"])
@pytest.mark.parametrize("lto", ["", "-foffload-lto"])
def test_clang_lowers_optimised_openmp_code_for_nvptx(prove, cuda_path, clang, lto):
    build = f"{clang} -w --cuda-path={cuda_path} -fopenmp --offload-arch=sm_80 -nogpulib -O2 -g {lto} -c bump.c"
    prove(build, "lowered-by-optimization", "full")


def test_clang_lowers_optimised_cuda(prove, cuda_path):
    build = f"clang-22 -w --cuda-path={cuda_path} --offload-arch=sm_80 -nogpuinc -nogpulib -fgpu-rdc -O2 -g -c axpy.cu"
    prove(build, "lowered-by-optimization", "full")


@pytest.mark.parametrize(
    ("model", "source"), [("-fgpu-rdc -nogpuinc", "axpy.cu"), ("-fopenmp -nodefaultlibs", "declared.c")]
)
def test_the_link_flags_for_lto(sh, here, cuda_path, model, source):
    (here / "declared.c").write_text(
        f"#pragma omp begin declare target\n{USED_FUNCTION}\n#pragma omp end declare target\n"
    )
    clang = f"clang-22 -w --cuda-path={cuda_path} --offload-arch=sm_80 -nogpulib -foffload-lto -fPIC {model}"
    sh(f"{clang} -O0 -g -c {source} -o a.o")
    link = f"{clang} --offload-link -shared a.o -o a.so"
    assert "Optimized debugging not supported" in sh(f"{link} -O2 -g", check=False).stderr
    for flags in run_json("a.o").finding("link-may-fail")["fix"].removeprefix("link with ").split(", or with "):
        sh(f"{link} {flags}")
        assert run("a.so", "--require", "full").status == 0


@pytest.mark.usefixtures("llvm_spirv_15")
def test_hipspv_drops_g(prove):
    prove(f"clang-15 {HIP} --offload=spirv64 -O0 -g -c axpy.hip", "toolchain-drops-debug", "full")
    assert run_json("after.o").images[0]["debug_sets"] == ["OpenCL.DebugInfo.100"]


def test_nvccs_g_is_for_the_host(prove):
    prove("nvcc -g -c basic.cu", "host-only-debug", "full")


@pytest.mark.parametrize("level", ["lines", "full"])
def test_a_floor_gives_nvccs_flag(prove, level):
    prove("nvcc -c basic.cu", "below-required", level, "--require", level)


def test_lineinfo_for_ptxas_alone(prove):
    prove("nvcc -Xptxas -lineinfo -c basic.cu", "request-lost", "lines")


@pytest.mark.parametrize("clang", ["clang-19", "clang-22"])
@pytest.mark.parametrize("loss", ["-Xarch_host -g", "-g -Xarch_device -g0"])
def test_hip_with_g_for_the_host_alone(prove, clang, loss):
    prove(f"{clang} {HIP} --offload-arch=gfx90a {loss} -c a.hip", "host-only-debug", "full")


def test_hip_with_split_dwarf_in_a_temporary_file(prove):
    prove(f"clang-22 {HIP} --offload-arch=gfx90a -g -gsplit-dwarf=single -c a.hip", "split-dwarf-missing", "full")


def test_hip_with_variables_optimised_out(prove):
    prove(f"clang-22 {HIP} --offload-arch=gfx90a -O2 -g -c a.hip", "variables-optimized-out", "full", "--deep")


@pytest.mark.parametrize(("ceiling", "flag"), [("none", "-g0"), ("lines", "-gline-tables-only")])
def test_a_ceiling_gives_clangs_flag(sh, ceiling, flag):
    build = f"clang-22 {HIP} --offload-arch=gfx90a -g -c a.hip"
    sh(build)
    assert f"-Xarch_device {flag}" in run_json("a.o", "--max", ceiling).finding("above-maximum")["fix"]
    sh(build, "-Xarch_device", flag)
    assert run("a.o", "--max", ceiling).status == 0
