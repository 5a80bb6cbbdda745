"""Builds with each producer, fails a gate, makes the edit that the finding names, and passes."""

from pathlib import Path
from typing import NamedTuple

import pytest

from support.command import run, run_json
from support.fix_edits import first_fix, with_environment, with_options

LINES, FULL = "--require lines", "--require full"
NONE, AT_MOST_LINES = "--max none", "--max lines"
FAST = "--fail-on unoptimized-device-code"
CLEAN = "--max none --fail-on embedded-source,absolute-paths"
HAS_SOURCES = "--sources --fail-on source-missing"
NO_LINES, VARIABLES = "TRITON_DISABLE_LINE_INFO", "LLVM_EXTRACT_DI_LOCAL_VARIABLES"
STRIP = "spirv-opt --strip-nonsemantic --strip-debug"


class Case(NamedTuple):
    """A build that fails a gate, and whose fix is an edit of options or of the environment."""

    command: str  # {0} stands for the output, and {1} for the options.
    output: str
    gate: str
    options: str = ""
    environment: str = ""


class ManualCase(NamedTuple):
    """A build that fails a gate, and whose fix is a step that only a person can follow."""

    command: str
    output: str
    gate: str
    before: str
    after: str
    says: str = ""  # These are the words of the fix that call for `after`, where they are not `after` itself.


def triton(ending):
    output = f"k.{ending}"
    return [
        Case(TRITON, output, CLEAN),
        Case(TRITON, output, FULL),
        Case(TRITON, output, AT_MOST_LINES, environment=f"{VARIABLES}=1"),
    ]


def with_nvrtcs_options(command, output):
    return [Case(command, output, LINES), Case(command, output, NONE, "-lineinfo"), Case(command, output, FAST, "-G")]


TRITON = "$JIT_PYTHON triton_add.py {0}"
NUMBA = "$JIT_PYTHON numba_axpy.py {0} {1}"
WARP = "$JIT_PYTHON warp_scale.py {0} {1}"
CUTE = "$JIT_PYTHON cute_fill.py {0} {1}"
CUTILE = "$CUTILE_PYTHON cutile_double.py {0} '{1}'"
NVRTC = "$JIT_PYTHON nvrtc_compile.py decay.cu {0} {1}"
LINK = "$JIT_PYTHON nvrtc_compile.py decay.cu i.ptx {1}; $JIT_PYTHON nvjitlink_link.py i.ptx {0}"
LINK_LTO = "$JIT_PYTHON nvrtc_compile.py decay.cu i.ltoir -dlto {1}; $JIT_PYTHON nvjitlink_link.py i.ltoir {0} -lto"
CUPY = "$JIT_PYTHON cupy_compile.py decay.cu {0} {1}"
TILE = "PATH=$CUDA134/bin:$PATH nvcc -std=c++20 --enable-tile -c kernels.cu -o {0} {1}"
SLANG = "$SLANGC fade.slang -target spirv -o {0} {1}"
SLANG_PTX = "LD_LIBRARY_PATH=$CUDA135/lib CUDA_PATH=$CUDA135 $SLANGC fade.slang -target ptx -entry main -o {0} {1}"
DXC = "python3 dxc.py $DXCOMPILER bump.hlsl {0} -T cs_6_0 -E bump {1}"
# To copy the text into SPIR-V, DXC loads its own library once more, by its usual name.
DXC_WITH_TEXT = f"for v in '' .3.7; do ln -sf $DXCOMPILER libdxcompiler.so$v; done; LD_LIBRARY_PATH=. {DXC} -spirv"
GLSLC = "$KHRONOS/bin/glslc shade.frag -o {0} {1}"
GLSLANG = "$KHRONOS/bin/glslang -V shade.frag -o {0} {1}"
CASES = {
    "triton": [
        *triton("ptx"),
        *triton("cubin"),
        *triton("hsaco"),
        Case(TRITON, "k.cubin", LINES, environment=f"{NO_LINES}=1"),
        Case(TRITON, "k.hsaco", LINES, environment=f"{NO_LINES}=1"),
        Case(TRITON, "k.cubin", FULL, environment=f"{NO_LINES}=1"),
        Case(TRITON, "k.cubin", FAST, environment=f"{VARIABLES}=1"),
        Case(TRITON, "k.cubin", FAST, environment="DISABLE_PTXAS_OPT=1"),
        Case(TRITON, "k.cubin", FAST, environment="PTXAS_OPTIONS=-O0"),
    ],
    "cute": [Case(CUTE, "k.cubin", LINES), Case(CUTE, "k.cubin", CLEAN, environment="CUTE_DSL_LINEINFO=1")],
    "nvrtc": [
        *with_nvrtcs_options(NVRTC, "k.ptx"),
        *with_nvrtcs_options(NVRTC, "k.cubin"),
        Case(NVRTC, "k.cubin", FULL, "-lineinfo"),
    ],
    "nvjitlink": [
        *with_nvrtcs_options(LINK + " {1}", "k.cubin")[:2],
        Case(LINK + " -lineinfo", "k.cubin", LINES),
        Case(LINK + " -g", "k.cubin", FULL),
        Case(LINK_LTO, "k.cubin", LINES),
    ],
    "cupy": [
        *with_nvrtcs_options(CUPY, "k.cubin"),
        Case(CUPY, "k.cubin", FULL),
        Case(CUPY, "k.cubin", AT_MOST_LINES, environment="CUPY_CUDA_COMPILE_WITH_DEBUG=1"),
    ],
    "slang": [
        Case(SLANG, "k.spv", LINES),
        Case(SLANG, "k.spv", FULL, "-g1"),
        Case(SLANG, "k.spv", AT_MOST_LINES, "-g2"),
        Case(SLANG, "k.spv", "--fail-on embedded-source", "-g2"),
        Case(SLANG, "k.spv", CLEAN, "-g3"),
        Case(SLANG, "k.spv", FULL, "-g2 -separate-debug-info"),
    ],
    "slang-ptx": [Case(SLANG_PTX, "k.ptx", LINES), Case(SLANG_PTX, "k.ptx", CLEAN, "-g2")],
    "dxc": [
        Case(DXC, "k.dxil", FULL),
        Case(DXC, "k.dxil", FULL, "-Zi"),
        Case(DXC, "k.dxil", CLEAN, "-Zi -Qembed_debug"),
        Case(DXC + " -spirv", "k.spv", LINES),
        Case(DXC + " -spirv", "k.spv", FULL, "-Zi"),
        Case(DXC + " -spirv", "k.spv", AT_MOST_LINES, "-fspv-debug=vulkan"),
        Case(DXC + " -spirv", "k.spv", CLEAN, "-Zi"),
    ],
    "glslc": [Case(GLSLC, "k.spv", LINES), Case(GLSLC, "k.spv", CLEAN, "-g")],
    "glslang": [
        Case(GLSLANG, "k.spv", LINES),
        Case(GLSLANG, "k.spv", FULL, "-g"),
        Case(GLSLANG, "k.spv", AT_MOST_LINES, "-gVS"),
    ],
}
MANUAL_CASES = {
    "numba": [
        ManualCase(NUMBA, "k.ptx", LINES, "", "lineinfo=True"),
        ManualCase(NUMBA, "k.ptx", FULL, "lineinfo=True", "debug=True opt=False", "debug=True, opt=False"),
        ManualCase(NUMBA, "k.ptx", NONE, "lineinfo=True", "", "remove lineinfo=True"),
        ManualCase(NUMBA, "k.ptx", FAST, "debug=True opt=False", "lineinfo=True"),
    ],
    "warp": [
        ManualCase(WARP, "k.cubin", LINES, "", "lineinfo=True", "wp.config.lineinfo = True"),
        ManualCase(WARP, "k.ptx", FULL, "", "'mode=\"debug\"'", 'wp.config.mode = "debug"'),
        ManualCase(WARP, "k.ptx", NONE, "lineinfo=True", "", "remove wp.config.lineinfo"),
        ManualCase(WARP, "k.cubin", FAST, "'mode=\"debug\"'", "lineinfo=True", "with wp.config.lineinfo = True"),
    ],
    "cute": [ManualCase(CUTE, "k.ptx", LINES, "", "--generate-line-info")],
    "triton": [ManualCase("{1} " + TRITON, "k.ptx", LINES, f"{NO_LINES}=1", "", f"from Triton, unset {NO_LINES}")],
    "cutile": [
        ManualCase(CUTILE, "k.cubin", LINES, 'debug_info="none"', 'debug_info="line"'),
        ManualCase(CUTILE, "k.cubin", "--require line-tables", 'debug_info="line"', 'debug_info="full"'),
        ManualCase(CUTILE, "k.cubin", FAST, 'debug_info="full"', 'debug_info="line"'),
        ManualCase(CUTILE, "k.cubin", CLEAN, 'debug_info="line"', 'debug_info="none"'),
        ManualCase(CUTILE, "k.tilebc", CLEAN, 'debug_info="line"', 'debug_info="none"'),
        ManualCase(CUTILE, "k.tilebc", LINES, 'debug_info="none"', 'debug_info="line"'),
    ],
    "nvcc-tile": [ManualCase(TILE, "k.o", CLEAN, "-arch=sm_100", "-gencode arch=compute_100,code=sm_100")],
}


def each(cases_by_name):
    return [
        pytest.param(case, id=f"{name}-{i}") for name, cases in cases_by_name.items() for i, case in enumerate(cases)
    ]


def fixes(output, gate):
    result = run_json(output, *gate.split())
    assert result.status == 1
    return [finding["fix"] for finding in result.findings if finding["severity"] == "error"]


def assert_passes(output, gate):
    result = run_json(output, *gate.split())
    assert (result.status, result.loud_rules) == (0, set())


@pytest.mark.parametrize("case", each(CASES))
def test_the_first_fix_passes_the_gate(sh, case):
    sh(f"{case.environment} {case.command.format(case.output, case.options)}")
    fix = first_fix(case.output, case.gate)
    options = with_options(case.options, fix["compile"])
    sh(f"{with_environment(case.environment, fix['environment'])} {case.command.format(case.output, options)}")
    assert_passes(case.output, case.gate)


@pytest.mark.parametrize("case", each(MANUAL_CASES))
def test_the_step_passes_the_gate(sh, case):
    sh(case.command.format(case.output, case.before))
    assert all((case.says or case.after) in fix for fix in fixes(case.output, case.gate))
    sh(case.command.format(case.output, case.after))
    assert_passes(case.output, case.gate)


@pytest.mark.parametrize(
    ("command", "options", "source"),
    [
        pytest.param(GLSLANG, "-gV", "shade.frag", id="glslang"),
        pytest.param(SLANG, "-g1", "fade.slang", id="slang"),
        pytest.param(DXC_WITH_TEXT, "-fspv-debug=vulkan", "bump.hlsl", id="dxc"),
    ],
)
def test_a_shader_without_its_text_gets_it(sh, command, options, source):
    text = Path(source).read_bytes()
    sh(f"{command.format('k.spv', options)}; rm {source}")
    assert text.strip() not in Path("k.spv").read_bytes()
    fix = first_fix("k.spv", HAS_SOURCES)
    Path(source).write_bytes(text)
    sh(f"{command.format('k.spv', with_options(options, fix['compile']))}; rm {source}")
    assert text.strip() in Path("k.spv").read_bytes()
    assert_passes("k.spv", HAS_SOURCES)


def test_cupy_keeps_the_source_beside_its_entry(sh):
    sh(CUPY.format("k.cubin", "-lineinfo"))
    environment = with_environment("", first_fix("k.cubin", HAS_SOURCES)["environment"])
    sh(f"{environment} {CUPY.format('k.cubin', '-lineinfo')}")
    (saved,) = Path().glob("*.cubin.cu")
    assert Path("decay.cu").read_text() in saved.read_text()
    assert saved.name.encode() in Path("k.cubin").read_bytes()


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
        ("CUTE_DSL_DEBUG=1 " + CUTE, "k.cubin", ""),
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
