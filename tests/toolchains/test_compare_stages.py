"""`compare --stages` on what the drivers really leave behind: a correct build has no fall, and a loss has its step."""

import pytest

from support.command import run_json

HIP = "-x hip -nogpuinc -nogpulib -fhip-new-launch-api -save-temps -g"
STRIP = "-Xoffload-linker --strip-debug"
SUPPRESS = "-Xcuda-ptxas --suppress-debug-info"
OPENMP = "-fopenmp -nogpulib -nodefaultlibs -fPIC -shared -save-temps -O0 -g declared.c"
CUDA = "--offload-arch=sm_80 -nogpuinc -nogpulib -save-temps -O0 -g axpy.cu"
DECLARED = """#pragma omp begin declare target
__attribute__((used)) int twice(int a) { return 2 * a; }
#pragma omp end declare target
"""


@pytest.mark.parametrize(
    ("build", "loss", "step", "tool"),
    [
        (f"clang-22 {HIP} --offload-arch=gfx90a,gfx1100 -O1 -c a.hip", STRIP, "device link", "lld"),
        (
            f"clang-19 {HIP} --offload-arch=gfx90a -fgpu-rdc -no-hip-rt -fPIC -shared caller.hip callee.hip",
            STRIP,
            "device link",
            "lld",
        ),
        (f"clang-22 {OPENMP} --offload-arch=gfx90a", STRIP, "device link", "lld"),
        (f"clang-22 CUDA_PATH {OPENMP} --offload-arch=sm_80", SUPPRESS, "assembler", "ptxas"),
        (f"clang-22 CUDA_PATH {CUDA} -c", SUPPRESS, "assembler", "ptxas"),
        (
            "nvcc --keep -G -rdc=true -arch=compute_80 -code=sm_80,sm_86 -Xcompiler -fPIC -shared caller.cu callee.cu",
            "-Xptxas -suppress-debug-info",
            "assembler",
            "ptxas",
        ),
    ],
)
def test_the_step_is_named_and_its_fix_works(sh, here, cuda_path, build, loss, step, tool):
    (here / "declared.c").write_text(DECLARED)
    build = build.replace("CUDA_PATH", f"-w --cuda-path={cuda_path}")
    sh(f"{build} {loss}")
    result = run_json("compare", "--stages", here)
    assert result.status == 1 and {(move["step"], move["tool"]) for move in result.json["fell"]} == {(step, tool)}
    assert loss.split()[-1].lstrip("-") in result.json["fell"][0]["fix"]
    sh(build)
    assert run_json("compare", "--stages", here).status == 0


@pytest.mark.parametrize("build", [f"{CUDA} -fgpu-rdc -fPIC -shared", f"{OPENMP} --offload-arch=sm_80"])
def test_lto_for_nvptx_in_order(sh, here, cuda_path, build):
    (here / "declared.c").write_text(DECLARED)
    sh(f"clang-22 -w --cuda-path={cuda_path} {build} -foffload-lto -Xoffload-linker -g")
    result = run_json("compare", "--stages", here, "--arch", "sm_80")
    link = result.json["pipelines"][-1]["stages"]
    assert result.status == 0 and [stage["path"] for stage in link[:4]] == sorted(s["path"] for s in link[:4])
    assert [stage["step"] for stage in link[3:7]] == ["LTO", "code generation", "assembler", "device link"]


def test_a_front_end_that_gives_less_than_was_asked(sh, here, cuda_path):
    sh(f"clang-22 -w --cuda-path={cuda_path} -fopenmp --offload-arch=sm_80 -nogpulib -save-temps -O2 -g -c bump.c")
    result = run_json("compare", "--stages", here)
    (shortfall,) = result.json["shortfalls"]
    assert result.status == 0 and shortfall["path"].endswith("sm_80.bc") and "-O0" in shortfall["fix"]


@pytest.mark.usefixtures("llvm_spirv_15")
def test_translation_to_spirv(sh, here):
    sh(f"clang-15 {HIP} --offload=spirv64 -O0 -Xclang -debug-info-kind=constructor -c axpy.hip")
    result = run_json("compare", "--stages", here)
    (pipeline,) = (found for found in result.json["pipelines"] if "axpy" in found["stages"][0]["path"])
    assert result.status == 0 and ("translator", "llvm-spirv") in [(s["step"], s["tool"]) for s in pipeline["stages"]]


def test_the_spirv_backend_drops_what_the_front_end_wrote(sh, here):
    sh("clang-22 --target=spirv64 -cl-std=CL2.0 -O0 -g -emit-llvm -c scale.cl -o scale.bc")
    sh("clang-22 --target=spirv64 -O0 -g -c scale.bc -o scale.spv")
    (move,) = run_json("compare", "--stages", here).json["fell"]
    assert (move["step"], move["old"], move["new"]) == ("code generation", "full", "none")
    assert "llvm-spirv" in move["fix"]
