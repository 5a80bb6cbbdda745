"""Builds with each producer, fails a gate, makes the edit that the finding names, and passes."""

from pathlib import Path
from typing import NamedTuple

import pytest

from support.command import run, run_json

LINES, FULL = "--require lines", "--require full"
NONE, AT_MOST_LINES = "--max none", "--max lines"
FAST = "--fail-on unoptimized-device-code"
CLEAN = "--max none --fail-on embedded-source,absolute-paths"
NO_LINES, VARIABLES = "TRITON_DISABLE_LINE_INFO", "LLVM_EXTRACT_DI_LOCAL_VARIABLES"
STRIP = "spirv-opt --strip-nonsemantic --strip-debug"


class Case(NamedTuple):
    command: str  # {0} is the output, and {1} what differs between the two builds
    output: str
    gate: str
    before: str
    after: str
    says: str = ""  # the words of the fix that call for `after`, where they are not `after` itself


def triton(ending):
    command, output = TRITON, f"k.{ending}"
    return [
        Case(command, output, CLEAN, "", f"{NO_LINES}=1"),
        Case(command, output, LINES, f"{NO_LINES}=1", "", f"unset {NO_LINES}"),
        Case(command, output, FULL, "", f"{VARIABLES}=1"),
        Case(command, output, AT_MOST_LINES, f"{VARIABLES}=1", "", f"unset {VARIABLES}"),
    ]


def with_nvrtcs_options(command, output):
    return [
        Case(command, output, LINES, "", "-lineinfo"),
        Case(command, output, NONE, "-lineinfo", "", "remove -lineinfo"),
        Case(command, output, FAST, "-G", "-lineinfo", "replace -G with -lineinfo"),
    ]


TRITON = "{1} $JIT_PYTHON triton_add.py {0}"
NUMBA = "$JIT_PYTHON numba_axpy.py {0} {1}"
WARP = "$JIT_PYTHON warp_scale.py {0} {1}"
CUTE = "{1} $JIT_PYTHON cute_fill.py {0}"
CUTILE = "$CUTILE_PYTHON cutile_double.py {0} '{1}'"
NVRTC = "$JIT_PYTHON nvrtc_compile.py decay.cu {0} {1}"
LINK = "$JIT_PYTHON nvrtc_compile.py decay.cu i.ptx {1}; $JIT_PYTHON nvjitlink_link.py i.ptx {0}"
LINK_LTO = "$JIT_PYTHON nvrtc_compile.py decay.cu i.ltoir -dlto {1}; $JIT_PYTHON nvjitlink_link.py i.ltoir {0} -lto"
CUPY = "$JIT_PYTHON cupy_compile.py decay.cu {0} {1}"
TILE = "PATH=$CUDA134/bin:$PATH nvcc -std=c++20 --enable-tile -c kernels.cu -o {0} {1}"
SLANG = "$SLANGC fade.slang -target spirv -o {0} {1}"
SLANG_PTX = "LD_LIBRARY_PATH=$CUDA135/lib CUDA_PATH=$CUDA135 $SLANGC fade.slang -target ptx -entry main -o {0} {1}"
DXC = "python3 dxc.py $DXCOMPILER bump.hlsl {0} -T cs_6_0 -E bump {1}"
GLSLC = "$KHRONOS/bin/glslc shade.frag -o {0} {1}"
GLSLANG = "$KHRONOS/bin/glslang -V shade.frag -o {0} {1}"
CASES = {
    "triton": [
        *triton("ptx"),
        *triton("cubin"),
        *triton("hsaco"),
        Case(TRITON, "k.cubin", FULL, f"{NO_LINES}=1", f"{VARIABLES}=1", f"unset {NO_LINES} and set {VARIABLES}=1"),
        Case(TRITON, "k.cubin", FAST, f"{VARIABLES}=1", "", f"unset {VARIABLES}"),
        Case(TRITON, "k.cubin", FAST, "DISABLE_PTXAS_OPT=1", "", "unset DISABLE_PTXAS_OPT"),
        Case(TRITON, "k.cubin", FAST, "PTXAS_OPTIONS=-O0", "", "unset PTXAS_OPTIONS"),
    ],
    "numba": [
        Case(NUMBA, "k.ptx", LINES, "", "lineinfo=True"),
        Case(NUMBA, "k.ptx", FULL, "lineinfo=True", "debug=True opt=False", "debug=True, opt=False"),
        Case(NUMBA, "k.ptx", NONE, "lineinfo=True", "", "remove lineinfo=True"),
        Case(NUMBA, "k.ptx", FAST, "debug=True opt=False", "lineinfo=True"),
    ],
    "warp": [
        Case(WARP, "k.cubin", LINES, "", "lineinfo=True", "wp.config.lineinfo = True"),
        Case(WARP, "k.ptx", FULL, "", "'mode=\"debug\"'", 'wp.config.mode = "debug"'),
        Case(WARP, "k.ptx", NONE, "lineinfo=True", "", "remove wp.config.lineinfo"),
        Case(WARP, "k.cubin", FAST, "'mode=\"debug\"'", "lineinfo=True", "with wp.config.lineinfo = True"),
    ],
    "cute": [
        Case(CUTE, "k.cubin", LINES, "", "CUTE_DSL_LINEINFO=1"),
        Case("$JIT_PYTHON cute_fill.py {0} {1}", "k.ptx", LINES, "", "--generate-line-info"),
        Case(CUTE, "k.cubin", CLEAN, "CUTE_DSL_LINEINFO=1", "", "unset CUTE_DSL_LINEINFO"),
    ],
    "cutile": [
        Case(CUTILE, "k.cubin", LINES, 'debug_info="none"', 'debug_info="line"'),
        Case(CUTILE, "k.cubin", "--require line-tables", 'debug_info="line"', 'debug_info="full"'),
        Case(CUTILE, "k.cubin", FAST, 'debug_info="full"', 'debug_info="line"'),
        Case(CUTILE, "k.cubin", CLEAN, 'debug_info="line"', 'debug_info="none"'),
        Case(CUTILE, "k.tilebc", CLEAN, 'debug_info="line"', 'debug_info="none"'),
        Case(CUTILE, "k.tilebc", LINES, 'debug_info="none"', 'debug_info="line"'),
    ],
    "nvcc-tile": [Case(TILE, "k.o", CLEAN, "-arch=sm_100", "-gencode arch=compute_100,code=sm_100")],
    "nvrtc": [
        *with_nvrtcs_options(NVRTC, "k.ptx"),
        *with_nvrtcs_options(NVRTC, "k.cubin"),
        Case(NVRTC, "k.cubin", FULL, "-lineinfo", "-G"),
    ],
    "nvjitlink": [
        *with_nvrtcs_options(LINK + " {1}", "k.cubin")[:2],
        Case(LINK + " -lineinfo", "k.cubin", LINES, "", "-lineinfo"),
        Case(LINK + " -g", "k.cubin", FULL, "", "-G"),
        Case(LINK_LTO, "k.cubin", LINES, "", "-lineinfo"),
    ],
    "cupy": [
        *with_nvrtcs_options(CUPY, "k.cubin"),
        Case("{1} $JIT_PYTHON cupy_compile.py decay.cu {0}", "k.cubin", FULL, "", "CUPY_CUDA_COMPILE_WITH_DEBUG=1"),
    ],
    "slang": [
        Case(SLANG, "k.spv", LINES, "", "-g1"),
        Case(SLANG, "k.spv", FULL, "-g1", "-g2"),
        Case(SLANG, "k.spv", AT_MOST_LINES, "-g2", "-g1"),
        Case(SLANG, "k.spv", "--fail-on embedded-source", "-g2", "-g1"),
        Case(SLANG, "k.spv", CLEAN, "-g3", "-g0"),
        Case(SLANG, "k.spv", FULL, "-g2 -separate-debug-info", "-g2", "remove -separate-debug-info"),
    ],
    "slang-ptx": [Case(SLANG_PTX, "k.ptx", LINES, "", "-g1"), Case(SLANG_PTX, "k.ptx", CLEAN, "-g2", "-g0")],
    "dxc": [
        Case(DXC, "k.dxil", FULL, "", "-Zi -Qembed_debug"),
        Case(DXC, "k.dxil", FULL, "-Zi", "-Zi -Qembed_debug", "add -Qembed_debug"),
        Case(
            DXC, "k.dxil", CLEAN, "-Zi -Qembed_debug", "-Zi -Qstrip_debug", "replace -Qembed_debug with -Qstrip_debug"
        ),
        Case(DXC + " -spirv", "k.spv", LINES, "", "-Zi"),
        Case(DXC + " -spirv", "k.spv", FULL, "-Zi", "-fspv-debug=vulkan-with-source"),
        Case(DXC + " -spirv", "k.spv", AT_MOST_LINES, "-fspv-debug=vulkan", "-Zi"),
        Case(DXC + " -spirv", "k.spv", CLEAN, "-Zi", "", "neither -Zi"),
    ],
    "glslc": [Case(GLSLC, "k.spv", LINES, "", "-g"), Case(GLSLC, "k.spv", CLEAN, "-g", "", "remove -g")],
    "glslang": [
        Case(GLSLANG, "k.spv", LINES, "", "-g"),
        Case(GLSLANG, "k.spv", FULL, "-g", "-gV"),
        Case(GLSLANG, "k.spv", AT_MOST_LINES, "-gVS", "-g"),
    ],
}


def fixes(output, gate):
    result = run_json(output, *gate.split())
    assert result.status == 1
    return [finding["fix"] for finding in result.findings if finding["severity"] == "error"]


@pytest.mark.parametrize(
    "case", [pytest.param(case, id=f"{name}-{i}") for name, cases in CASES.items() for i, case in enumerate(cases)]
)
def test_the_fix_passes_the_gate(sh, case):
    sh(case.command.format(case.output, case.before))
    assert all((case.says or case.after) in fix for fix in fixes(case.output, case.gate))
    sh(case.command.format(case.output, case.after))
    after = run_json(case.output, *case.gate.split())
    assert after.status == 0
    assert not after.loud_rules


def test_glslang_does_what_glslc_cannot(sh):
    sh(GLSLC.format("k.spv", "-g"))
    assert "glslang -V -gV" in fixes("k.spv", FULL)[0]
    sh(GLSLANG.format("k.spv", "-gV"))
    assert run("k.spv", *FULL.split()).status == 0


@pytest.mark.parametrize(
    ("command", "options"),
    [(GLSLANG, "-gVS"), (GLSLC, "-g"), (SLANG, "-g2"), (DXC, "-spirv -fspv-debug=vulkan-with-source")],
    ids=["glslang", "glslc", "slang", "dxc"],
)
def test_the_strip_leaves_nothing(sh, command, options):
    sh(command.format("k.spv", options))
    assert STRIP in fixes("k.spv", NONE)[0]
    sh(f"$KHRONOS/bin/{STRIP} k.spv -o k.spv")
    assert run("k.spv", *CLEAN.split()).status == 0
    assert not any(name in Path("k.spv").read_bytes() for name in (b".frag", b".slang", b".hlsl", b"#version"))


def test_the_strip_in_the_other_order_is_told_the_right_one(sh):
    sh(GLSLANG.format("k.spv", "-gVS"))
    sh("$KHRONOS/bin/spirv-opt --strip-debug --strip-nonsemantic k.spv -o k.spv")
    assert b"#version" in Path("k.spv").read_bytes()
    assert all(STRIP in fix for fix in fixes("k.spv", CLEAN))


@pytest.mark.parametrize(
    ("command", "output", "options"),
    [
        (CUTE, "k.cubin", "CUTE_DSL_DEBUG=1"),
        (CUTILE, "k.cubin", 'debug_info="full"'),
        (TILE, "k.o", "-arch=sm_100 -G"),
        (SLANG_PTX, "k.ptx", "-g3"),
    ],
    ids=["cute", "cutile", "nvcc-tile", "slang-ptx"],
)
def test_where_the_highest_setting_falls_short_the_exemption_passes(sh, command, output, options):
    sh(command.format(output, options))
    errors = [finding for finding in run_json(output, *FULL.split()).findings if finding["severity"] == "error"]
    assert errors and all(finding["fix"].startswith("no flag helps") for finding in errors)
    Path("debugaudit.toml").write_text("\n".join(finding["exemption"] for finding in errors))
    assert run(output, *FULL.split()).status == 0


@pytest.mark.parametrize(("command", "producer"), [(TRITON, "Triton"), (WARP, "Warp")], ids=["triton", "warp"])
def test_a_whole_cache_is_read_without_a_warning(sh, command, producer):
    sh(command.format("k.cubin", ""))
    result = run_json("cache", "--max", "lines")
    assert (result.status, result.loud_rules) == (0, set())
    assert {image["compiler"]["name"] for image in result.images} == {producer}
