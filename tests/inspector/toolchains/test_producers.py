"""Each producer is known by its bytes, and its users are told what to do in its own terms."""

import hashlib
import re
import struct

import pytest

from support.command import run, run_json
from support.samples import sample, write


@pytest.mark.parametrize(
    ("name", "producer"),
    [
        ("triton.ptx", "Triton"),
        ("triton.cubin", "Triton"),
        ("triton.hsaco", "Triton"),
        ("triton_none.cubin", "Triton"),
        ("numba_none.ptx", "numba-cuda"),
        ("numba_debug.ptx", "numba-cuda"),
        ("warp_none.cubin", "Warp"),
        ("cute_lineinfo.cubin", "CuTe DSL"),
        ("cutile_none.cubin", "cuTile"),
        ("cutile_line.cubin", "cuTile"),
        ("cutile_line.tilebc", "cuTile"),
        ("tile_lineinfo.fatbin", "nvcc"),
        ("multi_lineinfo.fatbin", "nvcc"),
        ("nvrtc_G.cubin", "NVRTC"),
        ("nvjitlink_link_only.cubin", "nvJitLink"),
        ("cupy_none.cubin", "CuPy"),
        ("slang_none.spv", "Slang"),
        ("glslc_g.spv", "glslc"),
        ("glsl-g.spv", "glslang"),
        ("dxc_Zi.spv", "DXC"),
        ("bump.dxil", "DXC"),
    ],
)
def test_the_bytes_tell_the_producer(tmp_path, name, producer):
    images = run_json(write(tmp_path / "no-name", sample(name))).images
    assert {image["compiler"]["name"] for image in images} == {producer}


def test_triton_with_a_ptxas_of_the_usual_name(tmp_path):
    for name in ("triton.cubin", "triton_none.cubin"):
        data = sample(name).read_bytes().replace(b"ptxas-blackwell", b"ptxas".ljust(15, b"\0"))
        assert run_json(write(tmp_path / name, data)).images[0]["compiler"]["name"] == "Triton"


@pytest.mark.parametrize(
    ("line", "says", "never"),
    [
        ("triton.ptx --max none", "set TRITON_DISABLE_LINE_INFO=1", "nvcc"),
        ("triton.cubin --require full", "set LLVM_EXTRACT_DI_LOCAL_VARIABLES=1", "DISABLE"),
        ("triton.hsaco --max line-directives", "set TRITON_DISABLE_LINE_INFO=1", "-g"),
        ("triton_none.cubin --require lines", "unset TRITON_DISABLE_LINE_INFO", "suppress"),
        ("triton_none.hsaco --require lines", "from Triton, unset TRITON_DISABLE_LINE_INFO", "clang"),
        ("triton_none.ptx --require lines", "from Triton, unset TRITON_DISABLE_LINE_INFO", "nvcc"),
        ("triton_variables.cubin --max lines", "unset LLVM_EXTRACT_DI_LOCAL_VARIABLES", "DISABLE"),
        ("triton_variables.cubin --fail-on unoptimized-device-code", "then clear the cache", "DISABLE"),
        ("numba_none.ptx --require lines", "lineinfo=True", "-lineinfo"),
        ("numba_none.ptx --require full", "debug=True, opt=False", "-G"),
        ("numba_debug.ptx --fail-on unoptimized-device-code", "with lineinfo=True", "-G"),
        ("warp_none.cubin --require lines", "wp.config.lineinfo = True", "nvrtc"),
        ("cute_lineinfo.cubin --max none", "unset CUTE_DSL_LINEINFO", "remove"),
        ("cute_lineinfo.cubin --require full", "no flag helps", "-G"),
        ("cutile_none.cubin --require lines", 'debug_info="line"', "-lineinfo"),
        ("cutile_line.tilebc --max none", 'debug_info="none"', "no flag"),
        ("tile.tilebc --max none", "no flag helps", "-lineinfo"),
        ("tile_G.fatbin --require full", "no flag helps", "-G"),
        ("nvrtc_none.ptx --require lines", "from NVRTC, add -lineinfo to the options", "clang"),
        ("nvrtc_G.cubin --max lines", "replace -G with -lineinfo in the options of nvrtcCompileProgram", "nvcc"),
        ("nvjitlink_link_only.cubin --require lines", "-lineinfo to the options that compile each input", "-Xptxas"),
        ("cupy_none.cubin --require lines", "add -lineinfo to the options=(...) of RawKernel", "nvrtc"),
        ("toy_line_tables.ptx --fail-on unoptimized-device-code", "emissionKind: DebugDirectivesOnly", "-G"),
        ("toy_none.hsaco --require full", "put debug metadata into its IR", " -g"),
        ("slang_none.spv --require full", "-g2", "-gV"),
        ("slang_separate.spv --require lines", "remove -separate-debug-info", "-g1"),
        ("glslc_g.spv --require full", "glslc writes lines at most", "give -g"),
        ("dxc_Zi.spv --require full", "-fspv-debug=vulkan-with-source", "-Qembed_debug"),
        ("bump.dxil --require lines", "-Zi -Qembed_debug", "-fspv"),
        ("glsl-gVS-100.spv --max none", "spirv-opt --strip-nonsemantic --strip-debug", "-g0"),
        ("glsl-strip-nonsemantic.spv --max none", "spirv-opt --strip-nonsemantic --strip-debug", "remove"),
        ("codeview_everywhere.obj --require full", "-Xarch_host -gcodeview", "plain -g"),
        ("nv22-O2-g.o --require full", "-Xarch_device -O0 after every other -O", "--cuda-noopt"),
        ("lineinfo.o --max none", "remove -lineinfo", "-G"),
        ("lineinfo.o --require full", "replace -lineinfo with -G", "-dlto"),
        ("cuda12_lto_mixed.cubin --require full", "replace -lineinfo with -G", "-Xptxas"),
    ],
)
def test_the_fix_is_in_the_producers_terms(line, says, never):
    name, *gate = line.split()
    fixes = [finding["fix"] for finding in run_json(sample(name), *gate).findings if finding["severity"] == "error"]
    assert fixes and all(says in fix and never not in fix for fix in fixes)


def test_the_unit_that_forced_a_debug_target_is_named():
    (seen,) = run_json(sample("toy_line_tables.ptx")).finding("unoptimized-device-code")["seen"]
    assert seen.endswith("its .target says debug, because of the source square.py")


def test_a_windows_object_with_codeview_alone_is_noticed():
    assert run_json(sample("codeview_everywhere.obj")).loud_rules == {"host-only-debug"}
    assert not run_json(sample("codeview_for_the_host.obj")).loud_rules


def cupy_entry(payload):
    return hashlib.sha1(payload).hexdigest().encode() + payload


def test_a_cupy_entry_with_the_names_of_its_templates(tmp_path):
    names = b"\x93CUPYNE\0" + struct.pack("<II", 1, 5) + b"decay"
    entry = write(tmp_path / "entry", cupy_entry(names + sample("cupy_none.cubin").read_bytes()[40:]))
    assert [image["kernel_levels"] for image in run_json(entry).images] == [{"none": 1}]


def test_a_cupy_entry_that_was_cut_is_damaged(tmp_path):
    result = run(write(tmp_path / "entry", sample("cupy_none.cubin").read_bytes()[:-1]), "--max", "none")
    assert result.status == 3
    assert "expected the digest" in result.out


@pytest.mark.parametrize(
    ("name", "candidates"),
    [
        ("nvrtc_none.ptx", ["nvcc", "NVRTC"]),
        ("triton_none.ptx", ["clang", "Triton", "an LLVM front end"]),
        ("triton_none.hsaco", ["Triton", "an LLVM front end"]),
        ("toy_line_tables.ptx", ["an LLVM front end"]),
    ],
)
def test_where_the_bytes_do_not_tell_the_candidates_are_listed(name, candidates):
    (image,) = run_json(sample(name)).images
    assert (image["compiler"], image["candidates"]) == (None, candidates)
    assert all(candidate in run(sample(name)).out.partition("\n\n")[0].replace("\n  ", " ") for candidate in candidates)


def test_numba_is_known_by_its_environment_where_a_function_has_a_plain_name(tmp_path):
    text = re.sub(r"_ZN8__main__\w+?E1A7mutable7alignedEf", "axpy", sample("numba_none.ptx").read_text())
    (image,) = run_json(write(tmp_path / "c.ptx", text), "--functions").images
    assert (image["functions"][0]["name"], image["compiler"]["name"]) == ("axpy", "numba-cuda")


@pytest.mark.parametrize("ident", ["clang version 3.8.0 (tags/RELEASE_380/final)", "AMD clang version 17.0.0"])
def test_a_device_librarys_compiler_is_not_the_front_ends(tmp_path, ident):
    text = sample("producers/src/toy.ll").read_text() + f'!llvm.ident = !{{!7}}\n!7 = !{{!"{ident}"}}\n'
    assert run_json(write(tmp_path / "linked.ll", text)).images[0]["candidates"] == ["an LLVM front end"]


def test_a_flag_on_record_is_not_advised_again():
    finding = run_json(sample("lineinfo_beside_none.cubin"), "--require", "lines").finding("below-required")
    assert finding["fix"].startswith("-lineinfo is on record already") and not finding["flags"]
    assert 'kernel = "bare"' in finding["exemption"]


def test_a_shader_without_its_text_is_told_the_compilers_switch(tmp_path):
    shader = write(tmp_path / "k.spv", sample("slang_g1.spv").read_bytes().replace(b"fade.slang", b"gone.slang"))
    fix = run_json(shader, "--sources").finding("source-missing")["fix"]
    assert fix.startswith("add -g2")


def test_a_missing_source_of_cupy_is_told_its_switch(tmp_path):
    text = sample("rustc_lines.ptx").read_text().replace("store.rs", "0123456789" * 4 + ".cubin.cu")
    fix = run_json(write(tmp_path / "k.ptx", text), "--sources").finding("source-missing")["fix"]
    assert fix.startswith("set CUPY_CACHE_SAVE_CUDA_SOURCE=1")
