"""Applies the first fix of a report word for word, for each compiler, starting point and goal, and rebuilds."""

import os
import shutil

import pytest

from support.builds import VARIABLES, Builder, Commands
from support.command import run_json

GOALS = {
    "--require lines": lambda image: image.debugger_finds_lines,
    "--require full": lambda image: image.located_variables == VARIABLES,
    "--max lines": lambda image: not image.described_variables,
    "--max none": lambda image: not image.has_lines and not image.described_variables,
}

NVCC = "{cuda}/bin/nvcc -Werror all-warnings -Xcompiler -fPIC"
SM_80, LTO_80 = "-arch=sm_80", "-gencode arch=compute_80,code=lto_80"
TWO_GPUS = "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90"
NVCC_STARTS = (
    *("-O2", "-g", "-O0 -g", "-lineinfo", "-G", "-G -dopt on", "--generate-line-info", "--device-debug --dopt=on"),
    *("-Xptxas -O3", "-Xptxas=-O3,-v -lineinfo", "-Xptxas -lineinfo"),
    "-lineinfo -Xptxas -suppress-debug-info",
)

CLANG_STARTS = ("-O2", "-O2 -g", "-O0 -g", "-O2 -gline-tables-only")
RARER_CLANG_STARTS = (
    *("-g", "-O0", "-O3 -g3", "-O2 -g -Xarch_device -g0", "-O2 -Xarch_device -gline-directives-only"),
    *("-O2 -Xarch_host -g", "-O2 -g -Xarch_device -gline-tables-only"),
)
CUDA = "--cuda-path={cuda} --offload-arch=sm_80 -nocudainc -nocudalib"
HIP = "--offload-arch=gfx90a -nogpuinc -nogpulib -fhip-new-launch-api"
OPENMP = "--cuda-path={cuda} -fopenmp -nogpulib --offload-arch="


def nvcc_builds():
    for start in NVCC_STARTS:
        yield f"nvcc {start}", Commands("nvcc.cu", f"{NVCC} {SM_80} {start}")
    yield "nvcc -Xptxas -g", Commands("nvcc.cu", f"nvcc {SM_80} -Xptxas -g")  # ptxas warns about this one.
    yield "nvcc two GPUs", Commands("nvcc.cu", f"{NVCC} {TWO_GPUS}")
    linked = [("", start) for start in ("-O2", "-G")] + [("-dlto", start) for start in ("-O2", "-lineinfo")]
    linked += [(lto, "-lineinfo -Xptxas -lineinfo") for lto in ("", "-dlto")]
    for lto, start in linked:
        flags = f"{NVCC} {SM_80} {lto} {start}"
        yield f"nvcc rdc {lto} {start}", Commands("nvcc.cu", f"{flags} -rdc=true", f"{flags} -shared")
    link = f"{NVCC} {SM_80} -dlto -shared"
    yield "nvcc lto target", Commands("nvcc.cu", f"{NVCC} {LTO_80} -lineinfo -rdc=true", f"{link} -lineinfo")


def clang_models(release):
    """Yield a name, a source, the flags of every command, and the further flags of the link if there is one."""
    yield "hip", "clang.hip", HIP, None
    yield "hip rdc", "clang.hip", f"{HIP} -fgpu-rdc", "--hip-link -no-hip-rt"
    for gpu in ("sm_80", "gfx90a"):
        yield f"openmp {gpu}", "openmp.c", OPENMP + gpu, "-nodefaultlibs"
    yield "openmp sm_80 lto", "openmp.c", f"{OPENMP}sm_80 -foffload-lto", "-nodefaultlibs"
    if release < 22:  # Older releases cannot call the fatbinary of CUDA 13.
        yield "cuda", "clang.cu", f"{CUDA} -fgpu-rdc --offload-new-driver", None
        return
    yield "cuda", "clang.cu", CUDA, None
    yield "cuda rdc", "clang.cu", f"{CUDA} -fgpu-rdc", "--offload-link"
    yield "cuda lto", "clang.cu", f"{CUDA} -fgpu-rdc -foffload-lto", "--offload-link"
    yield "openmp two vendors", "openmp.c", f"{OPENMP}sm_80,gfx90a", "-nodefaultlibs"


def clang_builds():
    for release in (15, 19, 22):
        for model, source, flags, link in clang_models(release):
            has_rarer_starts = release == 22 and model in ("hip", "cuda", "openmp two vendors")
            for start in CLANG_STARTS + (RARER_CLANG_STARTS if has_rarer_starts else ()):
                command = f"clang-{release} -w -fPIC {flags}"
                link_command = link and f"{command} {link_start(release, model, start)} -shared {link}"
                yield f"clang-{release} {model} {start}", Commands(source, f"{command} {start}", link_command)


def link_start(release, model, start):
    """Return the starting flags of the link. They are those of the compile, except where the link would fail."""
    if (model, start) == ("cuda lto", "-O0 -g"):
        return f"{start} -Xoffload-linker -g"
    if (release, model) == (19, "openmp gfx90a"):
        return "-O2"  # This linker crashes at -O0.
    return "-O2" if release == 15 and "lto" in model and "-O2" in start else start


BUILDS = {"_".join(name.split()): commands for name, commands in (*nvcc_builds(), *clang_builds())}


@pytest.fixture(scope="module")
def builder(tmp_path_factory):
    return Builder(tmp_path_factory.mktemp("builds"))


@pytest.fixture
def toolkit(cuda_path, tmp_path_factory):
    """The CUDA toolkit, or a mirror of it with libNVVM where nvlink looks, if it was installed from PyPI."""
    if (cuda_path / "nvvm/lib64").exists():
        return cuda_path
    mirror = tmp_path_factory.getbasetemp() / "toolkit"
    if not mirror.exists():
        for folder in ("bin", "nvvm"):
            shutil.copytree(cuda_path / folder, mirror / folder, copy_function=os.symlink)
        for folder in ("include", "lib", "lib64"):
            (mirror / folder).symlink_to(cuda_path / folder)
        (mirror / "nvvm/lib64").mkdir()
        (mirror / "nvvm/lib64/libnvvm.so").symlink_to(next(cuda_path.glob("lib/libnvvm.so*")))
    return mirror


@pytest.fixture
def commands(name, need, toolkit, here):
    commands = BUILDS[name]
    need(commands.compile.split()[0].format(cuda=toolkit))
    need("llvm-dwarfdump-22")
    link = (commands.link or "").format(cuda=toolkit)
    return commands._replace(compile=commands.compile.format(cuda=toolkit), link=link)


def first_fix(path, goal):
    diagnoses = run_json(path, *goal.split()).json["diagnoses"]
    assert diagnoses, "the goal is not met, and the report has no fix"
    return diagnoses[0]["fix"]


def check(before, after, goal, fix):
    assert all(map(GOALS[goal], after.images)), fix["text"]
    audit = run_json(after.final, *goal.split())
    # LTO IR without PTX beside it cannot be read, so a ceiling stays undecided.
    assert audit.status == 0 or (audit.status == 3 and "--max" in goal and "opaque-image" in audit.rules), fix["text"]
    assert after.host_dies == before.host_dies, fix["text"]


@pytest.mark.parametrize("goal", GOALS, ids=lambda goal: goal[2:].replace(" ", "-"))
@pytest.mark.parametrize("name", BUILDS)
def test_the_first_fix_reaches_the_goal(builder, commands, goal):
    before = builder.build(commands)
    audit = run_json(before.final, *goal.split())
    if audit.status != 1 and all(map(GOALS[goal], before.images)):
        return
    if audit.status == 0 and goal == "--require full" and "variables-optimized-out" not in audit.rules:
        # Optimised code may pass without a fix, as long as most of its variables can be read.
        assert all(2 * len(image.located_variables) > len(VARIABLES) for image in before.images)
        return
    fix = first_fix(before.final, goal)
    after = builder.build(commands.fixed(fix))
    check(before, after, goal, fix)
    if goal == "--require full" and "-O0" not in commands.compile and " -O" in commands.compile:
        assert "slower" in fix["text"]
    # OpenMP's code holds the sizes of its location strings, which any debug option changes.
    # Clang's unoptimised NVPTX code changes under each of its three debug options, as nvdisasm shows.
    is_unoptimized_nvptx = "-Xptxas -g" in commands.compile or (
        "-nocudainc" in commands.compile and "-O0" in commands.compile
    )
    if goal == "--require lines" and not (is_unoptimized_nvptx or "-fopenmp" in commands.compile):
        assert [image.machine_code for image in after.images] == [image.machine_code for image in before.images]


@pytest.mark.parametrize("goal", ["--require full", "--max none"])
@pytest.mark.parametrize(
    "name", [name for name in BUILDS if "lto" in name and name.endswith(("-O2_-g", "info", "target"))]
)
def test_the_fix_for_an_lto_object_covers_its_link(builder, commands, goal):
    before = builder.build(commands)
    fix = first_fix(before.compiled, goal)
    check(before, builder.build(commands.fixed(fix)), goal, fix)


@pytest.mark.parametrize("goal", ["--require lines", "--require full"])
@pytest.mark.parametrize(
    "name", ["nvcc_-O2", "clang-19_hip_-O2", "clang-22_cuda_lto_-O2", "clang-15_openmp_gfx90a_-O2"]
)
def test_the_variable_has_the_effect_of_the_edit(builder, commands, goal):
    before = builder.build(commands)
    (fix,) = first_fix(before.final, goal)["alternatives"]
    assert "rebuild from clean" in fix["text"]
    assert commands.fixed(fix)._replace(environment=()) == commands
    check(before, builder.build(commands.fixed(fix)), goal, fix)


@pytest.mark.parametrize(("name", "goal"), [("nvcc_-lineinfo", "--require full"), ("nvcc_-G", "--max lines")])
def test_no_variable_is_offered_where_a_flag_must_go(builder, commands, goal):
    assert "NVCC_APPEND_FLAGS" not in first_fix(builder.build(commands).final, goal)["text"]
