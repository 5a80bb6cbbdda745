"""`compare --code` and `where --lines-from` on fresh builds, against cuobjdump, llvm-readelf and nvdisasm."""

import re
from pathlib import Path

import pytest

from debugaudit.inspector import compare_code, where
from support import frame_oracles

PRELUDE = """
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __noinline__ __attribute__((noinline))
#define __syncthreads __builtin_amdgcn_s_barrier
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, __SIZE_TYPE__, struct ihipStream_t *);
"""
HUNGRY = """
__device__ __noinline__ int walk(int *p, int n) { return n < 2 ? p[n] : walk(p, n - 1) * walk(p, n - 2) + N; }
extern "C" __global__ void recursive(int *p) { p[0] = walk(p, p[1]) + N; }
extern "C" __global__ void tiled(int *p) {
  __shared__ int tile[64 * N];
  int own[40 * N];
  for (int i = 0; i < 40 * N; ++i) own[p[i]] = tile[p[i + 1]] = p[i + 2];
  __syncthreads();
  p[0] = own[p[3]] + tile[p[4]];
}
"""
CALLS = """
__device__ int table[64];
__device__ __noinline__ int padding(int *p) { for (int i = 0; i < PAD; ++i) p[p[i]] += i; return *p; }
__device__ __noinline__ int one(int *p) { return p[1] * FACTOR; }
__device__ __noinline__ int two(int *p) { return p[2] * 7; }
extern "C" __global__ void other(int *p) { *p = padding(p) + one(p) + two(p); }
extern "C" __global__ void caller(int *p) { *p = CALLEE(p) + table[INDEX]; }
"""
DEFAULTS = {"PAD": 1, "FACTOR": 3, "CALLEE": "one", "INDEX": 1}


@pytest.fixture
def build(sh):
    def build(out, source, flags, **macros):
        defines = [f"-D{name}={value}" for name, value in macros.items()]
        is_amd = flags.startswith("gfx")
        Path("k.cu").write_text(PRELUDE * is_amd + source, encoding="utf-8")
        hip = "clang-22 -x hip -O2 -nogpuinc -nogpulib --offload-device-only --no-gpu-bundle-output --offload-arch="
        sh(f"{hip if is_amd else 'nvcc -cubin -arch='}{flags} k.cu -o {out}", *defines)
        return out

    return build


def kernels_of(old, new):
    changes = [change for change in compare_code(old, new).different if change.kernel]
    assert {change.name for change in changes} == {"recursive", "tiled"}
    return {old: {c.name: c.old for c in changes}, new: {c.name: c.new for c in changes}}.items()


@pytest.mark.parametrize("flags", ["sm_80", "sm_90", "sm_120", "sm_80 -G"])
def test_the_figures_of_a_cubin(sh, build, flags):
    for path, kernels in kernels_of(build("a", HUNGRY, flags, N=1), build("b", HUNGRY, flags, N=3)):
        usage, sections = sh(f"cuobjdump -res-usage {path}").stdout, sh(f"llvm-readelf-22 -SW {path}").stdout
        for name, (size, needs) in kernels.items():
            said = re.search(rf"Function {name}:\s+REG:(\d+) STACK:(\w+) SHARED:(\d+)", usage).groups()
            stack = "UNKNOWN" if needs.has_dynamic_stack else str(needs.stack)
            assert (str(needs.registers), stack, str(needs.shared_memory)) == said
            assert size == int(re.search(rf" \.text\.{name} +PROGBITS +\w+ \w+ (\w+)", sections)[1], 16)
        assert kernels["tiled"].resources.stack and kernels["tiled"].resources.shared_memory


@pytest.mark.parametrize("flags", ["gfx90a", "gfx1100", "gfx942 -c"])
def test_the_figures_of_a_code_object(sh, build, flags):
    keys = "vgpr_count sgpr_count agpr_count private_segment_fixed_size uses_dynamic_stack group_segment_fixed_size"
    for path, kernels in kernels_of(build("a", HUNGRY, flags, N=1), build("b", HUNGRY, flags, N=3)):
        entries = re.split(r"(?m)^  - ", sh(f"llvm-readelf-22 --notes {path}").stdout)
        symbols = sh(f"llvm-readelf-22 --symbols {path}").stdout
        for name, (size, needs) in kernels.items():
            said = dict(re.findall(r"\.(\w+): +(\S+)", next(entry for entry in entries if f" {name}.kd" in entry)))
            assert [str(figure).lower() for figure in needs] == [said.get(key, "none") for key in keys.split()]
            assert size == int(re.search(rf"(?m)(\d+) FUNC .* {name}$", symbols)[1])


@pytest.mark.parametrize("flags", ["gfx90a", "gfx1030", "gfx1100", "gfx90a -c", "sm_80 -rdc=true", "sm_90 -rdc=true"])
def test_a_callee_that_moved_is_the_same_and_another_is_not(build, flags):
    def different(**macros):
        return [change.name.partition("$")[0] for change in compared(**macros).different]

    def compared(**macros):
        return compare_code("old", build("new", CALLS, flags, **DEFAULTS | macros), kernel="caller")

    build("old", CALLS, flags, **DEFAULTS)
    assert compared(PAD=90).exit_status == 0
    assert different(CALLEE="two") == different(INDEX=2) == ["caller"]
    assert different(FACTOR=11) == ["_Z3onePi"]


def test_a_constant_outside_the_instructions(build):
    source = "__global__ void scale(double *p) { *p *= FACTOR; }"
    old, new = build("old", source, "sm_80", FACTOR=3.14159), build("new", source, "sm_80", FACTOR=2.71828)
    (change,) = compare_code(old, new).different
    assert "a constant" in change.cause


def test_a_stripped_callee_never_passes(sh, build):
    for out, factor in (("old", 3), ("new", 5)):
        sh("llvm-strip-22", build(out, CALLS, "gfx90a", **DEFAULTS | {"FACTOR": factor}))
    result = compare_code("old", "new")
    assert result.exit_status == 3 and "stripped" in result.uncompared[0].reason


def test_amd_lines_survive_a_callee_that_moved(build):
    release = build("release", CALLS, "gfx90a", **DEFAULTS)
    lines = build("lines", CALLS, "gfx90a -gline-tables-only", **DEFAULTS | {"PAD": 90})
    assert where(release, "caller+0x20", lines_from=lines).exit_status == 0
    assert where(release, "padding+0x8", lines_from=lines).exit_status == 1


@pytest.mark.parametrize(
    ("flags", "advice", "oracle"),
    [
        ("sm_90", "-lineinfo", frame_oracles.by_nvdisasm),
        ("gfx942", "-gline-tables-only", frame_oracles.by_llvm_symbolizer),
    ],
)
def test_the_two_steps_give_every_instruction_its_frames(build, flags, advice, oracle):
    source = Path("chain.cu").read_text(encoding="utf-8")
    if flags.startswith("gfx"):
        source = "#define __forceinline__ inline\n#define threadIdx (dim3{__builtin_amdgcn_workitem_id_x()})\n" + source
    assert f"add {advice}" in where(build("release", source, flags), "first+0").places[0].fix
    instructions = list(oracle(build("lines", source, f"{flags} {advice}")))
    found = where("release", *(f"{name}+{offset:#x}" for name, offset, _ in instructions), lines_from="lines")
    assert len(instructions) > 50
    for instruction, (place,) in zip(instructions, (lookup.places for lookup in found.lookups), strict=True):
        assert instruction.agrees(() if place.outcome == "helper" else place.frames)


def test_another_folder_changes_names_and_not_code(sh):
    source = "namespace { __global__ void k(int *p) {\n  *p += 1;\n} }\nvoid f(int *p) { k<<<1, 1>>>(p); }\n"
    for folder, flag in (("release", ""), ("lines", "-lineinfo")):
        Path(folder).mkdir()
        Path(folder, "k.cu").write_text(source, encoding="utf-8")
        sh(f"nvcc -arch=sm_90 {flag} -c {folder}/k.cu -o {folder}.o")
    (place,) = where("release.o", "k+0x30", lines_from="lines.o").places
    assert place.function != where("lines.o", "k+0x30").places[0].function
    assert place.frames[0].line == 2 and compare_code("release.o", "lines.o").exit_status == 0
