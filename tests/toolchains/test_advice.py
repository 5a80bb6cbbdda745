"""Builds a losing case, applies the flags that the finding prints, and sees the level arrive."""

from pathlib import Path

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
    (fix,) = (item["fix"] for item in run_json("a.o").json["diagnoses"] if "link-may-fail" in item["rules"])
    for way in (fix, *fix["alternatives"]):
        sh(f"{link} {' '.join(way['link']['add'])}")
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


def fix_of(path, rule, *gate):
    return run_json(path, *gate).finding(rule)["fix"]


def test_nvcc_takes_g_only_without_dlto(sh):
    build = "nvcc -dc -gencode arch=compute_80,code=sm_80 basic.cu"
    sh(f"{build} -lineinfo -gencode arch=compute_80,code=lto_80")
    assert "nvcc refuses -G with -dlto" in fix_of("basic.o", "below-required", "--require", "full")
    assert sh("nvcc -dc -arch=sm_80 -dlto -G basic.cu", check=False).returncode
    sh(f"{build} -G")
    assert run("basic.o", "--require", "full").status == 0


def test_the_devices_o0_must_come_last(sh, cuda_path):
    build = f"clang-22 -w --cuda-path={cuda_path} -fopenmp --offload-arch=sm_80 -nogpulib -g -c bump.c"
    sh(f"{build} -Xarch_device -O0 -O2")
    assert "-Xarch_device -O0 after every other -O" in fix_of("bump.o", "below-required", "--require", "full")
    sh(f"{build} -O2 -Xarch_device -O0")
    assert run("bump.o", "--require", "full").status == 0


@pytest.mark.parametrize("clang", ["clang-19", "clang-22"])
def test_codeview_for_the_host_alone(sh, prove, clang):
    build = f"{clang} {HIP} --offload-arch=gfx90a --target=x86_64-pc-windows-msvc -c halve.hip -g"
    prove(f"{build} -gcodeview", "host-only-debug", "full")
    assert "-Xarch_host -gcodeview" in fix_of("before.o", "host-only-debug")
    sh(f"{build} -Xarch_host -gcodeview -o other.o")
    assert run("other.o", "--require", "full").status == 0


def test_a_linked_windows_library_that_names_a_pdb(sh):
    sh(f"clang-22 {HIP} --offload-arch=gfx90a --target=x86_64-pc-windows-msvc -c halve.hip -g -gcodeview -o a.obj")
    for debug, says_codeview in (("/debug", True), ("", False)):
        sh(f"lld-link-22 /dll /noentry /force:unresolved {debug} a.obj /out:a.dll")
        assert not run_json("a.dll").loud_rules
        assert ("-gcodeview" in fix_of("a.dll", "below-required", "--require", "full")) == says_codeview


def test_gz_makes_amd_debug_info_smaller_and_loses_none(sh):
    build = f"clang-22 {HIP} --offload-arch=gfx90a -g -fPIC -shared -no-hip-rt -s a.hip"
    sh(f"{build} -o before.so")
    (fix,) = (
        item["fix"] for item in run_json("before.so").json["diagnoses"] if "debug-survives-strip" in item["rules"]
    )
    (smaller,) = (way for way in fix["alternatives"] if "size" in way["text"])
    sh(f"{build} -o after.so", *smaller["compile"]["add"])
    sizes, dumps = [], []
    for name in ("before", "after"):
        run("extract", f"{name}.so", "-o", name)
        (image,) = Path(name).iterdir()
        sizes.append(image.stat().st_size)
        dumps.append(sh("llvm-dwarfdump-22 --debug-info", image).stdout.count("DW_TAG"))
    assert sizes[1] < sizes[0] and dumps[1] == dumps[0] > 0


def test_the_variable_leaves_a_compile_without_device_code_alone(sh):
    sh(f"clang-22 {HIP} --offload-arch=gfx90a -O2 -c a.hip")
    command = fix_of("a.o", "below-required", "--require", "full").splitlines()[-1]
    Path("host.c").write_text("int one(void) { return 1; }")
    sh("clang-22 -O2 -c host.c -o before.o")
    assert not sh("sh -c", f"{command}; clang-22 -Werror -O2 -c host.c -o after.o").stderr
    assert Path("after.o").read_bytes() == Path("before.o").read_bytes()


@pytest.mark.parametrize(("library", "is_extension"), [("torch_python", True), ("other", False)])
def test_a_pytorch_extension_is_known_by_the_libraries_that_it_needs(sh, library, is_extension):
    Path("empty.c").write_text("")
    sh(f"clang-22 -shared empty.c -o lib{library}.so")
    sh(f"clang-22 {HIP} --offload-arch=gfx90a -fPIC -shared -no-hip-rt a.hip -L. -l{library} -o ops.so")
    assert ("extra_compile_args" in fix_of("ops.so", "below-required", "--require", "lines")) == is_extension


def test_a_recorded_g_is_not_advised_again(sh):
    build = f"clang-22 {HIP} --offload-arch=gfx90a -frecord-command-line -O0 -g -c a.hip"
    sh(f"{build} -Xarch_device -g0")
    fix = run_json("a.o", "--require", "full").json["diagnoses"][0]["fix"]
    assert fix["text"].startswith("remove -g0") and not fix["compile"]["add"]
    assert fix["compile"]["remove"].index("-Xarch_device -g0") < fix["compile"]["remove"].index("-g0")
    sh(build)
    assert run("a.o", "--require", "full").status == 0


@pytest.mark.parametrize("output", ["toy.ptx", "toy.cubin"])
def test_a_front_ends_emission_kind_turns_optimisation_off(sh, output):
    def build():
        sh("llc-22 -mcpu=sm_80 toy.ll -o toy.ptx")
        sh("ptxas -arch sm_80 -lineinfo toy.ptx -o toy.cubin")

    gate = ("--require", "lines", "--fail-on", "unoptimized-device-code")
    build()
    assert "emissionKind: DebugDirectivesOnly" in fix_of(output, "unoptimized-device-code", *gate)
    Path("toy.ll").write_text(Path("toy.ll").read_text().replace("LineTablesOnly", "DebugDirectivesOnly"))
    build()
    assert run(output, *gate).status == 0


def test_a_front_ends_ir_without_metadata(sh):
    sh("llc-22 -mcpu=sm_80 toy.ll -o with.ptx")
    assert "opt -strip-debug" in fix_of("with.ptx", "above-maximum", "--max", "none")
    sh("opt-22 -strip-debug toy.ll -o toy.bc")
    sh("llc-22 -mcpu=sm_80 toy.bc -o without.ptx")
    assert run("without.ptx", "--max", "none").status == 0
    assert "put debug metadata into its IR" in fix_of("without.ptx", "below-required", "--require", "lines")
    assert run("with.ptx", "--require", "lines").status == 0
