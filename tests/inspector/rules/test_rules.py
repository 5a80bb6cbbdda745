"""Each rule fires where it should, stays quiet on its nearest neighbour, and gives the detected compiler's flags."""

import msgpack
import pytest

from debugaudit.inspector.rules import RULES
from debugaudit.inspector.scan import llvm_verifier
from support.command import run, run_json
from support.elf_writer import ET_DYN, Section, build_elf
from support.samples import sample, write

# rule: (fires, stays quiet, what the fix must say)
CASES = {
    "below-required": ("plain.o --require lines", "lineinfo.o --require lines", "-lineinfo"),
    "above-maximum": ("G.o --max lines", "lineinfo.o --max lines", "replace -G with -lineinfo"),
    "split-dwarf-missing": ("split_missing.o", "split_present.o", "-Xarch_device -gno-split-dwarf"),
    "debug-info-split-off": ("bump_split.dxil", "bump_embedded.dxil", "-Qembed_debug"),
    "toolchain-drops-debug": ("hipspv-dropped.o", "hipspv-fixed.o", "-Xclang -debug-info-kind=constructor"),
    "lowered-by-optimization": ("nv22-O2-g.o", "host_g_lineinfo.o", "-Xarch_device -O0"),
    "request-lost": ("G_suppressed.fatbin", "nv22-O0-gmlt.o", "remove -Xptxas -suppress-debug-info"),
    "host-only-debug": ("host_g.o", "plain.o", "add -G"),
    "stale-debug-info": ("twins_sm120.cubin", "twins_cuda12_alike.cubin", "-G"),
    "lines-unreachable": ("line_directives.o", "lineinfo.o", "-gline-tables-only"),
    "coarse-lines": ("lto_one_row.so", "lto_only_lineinfo.so", "add -lineinfo"),
    "mixed-kernels": ("rdc_mixed_exe --require full", "dlink_two_lineinfo.cubin", "-G"),
    "mixed-images": ("one_arch_g.o", "exe_G", "-g"),
    "mixed-functions": ("dlink_helper_bare.cubin", "math_G.cubin", "-G"),
    "runtime-without-debug": ("nv19-O0-g-runtime", "amd22-runtime-with-g", "rebuild the device runtime with -g"),
    "debug-survives-strip": ("exe_lineinfo_stripped", "gcc-acc-ptx-none-stripped", "-lineinfo"),
    "unoptimized-device-code": ("G.o", "G_dopt.o", "-lineinfo"),
    "embedded-source": ("glsl-gVS-100.spv", "cl-ocl100.spv", "remove"),
    "absolute-paths": ("lineinfo.o", "plain.o", "neutral folder"),
    "embedded-timestamps": ("lineinfo.o", "full_O0.o", "touch -d @0"),
    "source-missing": ("lineinfo.o --sources", "plain.o --sources", "set substitute-path /src/nvidia/build"),
    "link-may-fail": ("nv15-lto-O2-g.o", "nv19-lto-O2-g.o", "remove -g from the link"),
    "spirv-debug-set": ("hipspv-ocl100.o", "cl-ocl100.spv", "nonsemantic-shader-200"),
    "variables-optimized-out": ("full_O2.o --deep", "full_O0.o --deep", "-Xarch_device -O0"),
    "image-missing": ("nv22-image-lost", "no_device_code.o", "--offload-arch"),
    "device-code-elsewhere": ("app_stripped.debug", "app_stripped", "audit the binary itself"),
    "opaque-image": ("gcc-acc-g.o", "gcc-acc-ptx-g", "audit the linked file"),
}
# Every other rule is a warning.
ERRORS = {"below-required", "above-maximum", "damaged-input"}
NOTES = {
    "debug-info-split-off",
    "mixed-functions",
    "runtime-without-debug",
    "unoptimized-device-code",
    "embedded-source",
    "absolute-paths",
    "embedded-timestamps",
    "link-may-fail",
    "spirv-debug-set",
    "variables-optimized-out",
    "opaque-image",
}
WITH_BUILT_INPUT = {"source-changed", "damaged-input", "invalid-debug-metadata"}


def audit(line):
    name, *flags = line.split()
    return run_json(sample(name), *flags)


def expected_severity(rule):
    return "error" if rule in ERRORS else "note" if rule in NOTES else "warning"


@pytest.mark.parametrize("rule", sorted(WITH_BUILT_INPUT))
def test_the_severity_of_a_rule_without_a_sample(rule):
    assert RULES[rule].severity == expected_severity(rule)


def test_every_rule_has_a_case():
    assert CASES.keys() | WITH_BUILT_INPUT == RULES.keys()


@pytest.mark.parametrize("rule", CASES)
def test_fires_and_stays_quiet(rule):
    fires, quiet, fix = CASES[rule]
    result = audit(fires)
    finding = result.finding(rule)
    assert fix in finding["fix"]
    assert finding["severity"] == expected_severity(rule)
    assert finding["seen"] and finding["cause"] and "{" not in finding["message"]
    assert set(finding["images"]) <= {image["id"] for image in result.images}
    assert rule not in audit(quiet).rules


@pytest.mark.parametrize(
    ("line", "rule", "says", "never"),
    [
        (
            "nv22-lto-O0-g.o",
            "link-may-fail",
            "add -Xoffload-linker -g to the link\nor add -O0 -g to the link",
            "without",
        ),
        (
            "nv19-lto-O2-g.o",
            "lowered-by-optimization",
            "-Xarch_device -O0 to the compile after every other -O; add -O0 -g to the link",
            "--cuda-noopt",
        ),
        ("nv15-lto-link-without-g", "lowered-by-optimization", "add -O0 -g to the link", "-Xarch_device"),
        ("amd22-split-dwarf", "split-dwarf-missing", "remove -gsplit-dwarf from the link", "-gno-split-dwarf"),
        ("split_single.o", "split-dwarf-missing", "-gno-split-dwarf", "keep the .dwo"),
        ("omp-spirv64.so", "toolchain-drops-debug", "no flag helps", "-Xclang"),
        ("amdgcnspirv.o", "toolchain-drops-debug", "real processor", "-Xclang"),
        ("gcc-omp-ptx-g --require full", "below-required", "no flag helps", "-G"),
        ("glsl-g.spv --require full", "below-required", "-gV", "-G"),
        ("G_dopt.o --require full", "below-required", "remove -dopt on", "-dlto"),
        ("sycl-aot-lost.so", "request-lost", "-fsycl-device-code-split=per_kernel", "-G"),
        ("sycl-line-tables.so", "request-lost", "-Xarch_device -g", "-G"),
        ("host_only_g.o", "host-only-debug", "add -Xarch_device -g -Xarch_device -O0 after every", "-G"),
        (
            "hand.ptx --require full",
            "below-required",
            "\nor if it is from clang, add -g -O0",
            "gcc",
        ),
    ],
)
def test_advice_suits_the_compiler(line, rule, says, never):
    fixes = [finding["fix"] for finding in audit(line).findings if finding["rule"] == rule]
    assert fixes and all(says in fix and never not in fix for fix in fixes)


def test_only_the_first_rule_that_fits_a_loss_fires():
    assert audit("amdgcnspirv.o").loud_rules == {"toolchain-drops-debug"}


def test_the_odd_kernels_are_named():
    assert audit("rdc_mixed_exe --require full").finding("mixed-kernels")["kernels"] == [
        "_Z5tallyPi",
        "_Z6negateIiEvPT_",
    ]
    assert audit("dlink_helper_bare.cubin").finding("mixed-functions")["kernels"] == ["_Z4dampff"]


def test_a_row_says_host_full_device_none_without_symbols():
    assert audit("app_no_locals").finding("host-only-debug")["seen"] == [
        "a.hip (gfx90a amdgcn): host full, device none"
    ]


def test_damaged_input(tmp_path):
    data = sample("multi_lineinfo.fatbin").read_bytes()
    assert "damaged-input" not in run_json(write(tmp_path / "whole", data)).rules
    result = run_json(write(tmp_path / "cut", data[:-40]))
    assert result.status == 3
    assert "offset 0x" in result.finding("damaged-input")["seen"][0]


@pytest.fixture
def versionless_bitcode(tmp_path):
    """LLVM takes a module without the flag for one of debug info version 0, and drops its debug info."""
    data = sample("amd22-device-only.bc").read_bytes()
    assert data.count(b"Debug Info Version") == 1
    return write(tmp_path / "a.bc", data.replace(b"Debug Info Version", b"Debug Info Xersion"))


def test_invalid_debug_metadata(versionless_bitcode):
    assert "invalid version" in run_json(versionless_bitcode, "--deep").finding("invalid-debug-metadata")["seen"][0]
    assert "llvm_check" not in run_json(versionless_bitcode).images[0]
    assert run_json(versionless_bitcode, "--fail-on", "invalid-debug-metadata").images[0]["llvm_check"]["discards"]
    assert run(sample("amd22-device-only.bc"), "--deep", "--fail-on", "invalid-debug-metadata").status == 0


def test_without_llvmlite_the_report_says_how_to_install_it(versionless_bitcode, monkeypatch):
    monkeypatch.setattr(llvm_verifier, "find_spec", lambda name: None)
    assert 'pip install "debugaudit[llvm]"' in run(versionless_bitcode, "--deep").out
    assert run(versionless_bitcode, "--deep", "--fail-on", "invalid-debug-metadata").status == 1
    assert run(sample("amd22-device-only.bc"), "--deep", "--fail-on", "invalid-debug-metadata").status == 3


def test_a_crash_of_llvm_is_only_a_remark(monkeypatch):
    monkeypatch.setattr(llvm_verifier, "_OF_BITCODE", "import os; os.abort()")
    result = run_json(sample("amd22-device-only.bc"), "--deep")
    assert result.status == 0
    assert result.images[0]["llvm_check"]["discards"] is None


def test_a_kpack_reference_is_never_no_device_code(tmp_path):
    reference = Section(".rocm_kpack_ref", msgpack.packb({"kpack_search_paths": ["../blas.kpack"]}))
    write(tmp_path / "libblas.so", build_elf([reference], file_type=ET_DYN))
    result = run_json(tmp_path, "--max", "none", "--allow-empty")
    assert result.status == 3
    assert "../blas.kpack" in result.finding("device-code-elsewhere")["seen"][0]
