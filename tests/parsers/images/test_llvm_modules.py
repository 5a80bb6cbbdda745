"""One module as text and as bitcode. LLVM, through llvmlite, assembles the text and judges its metadata."""

import re

import pytest

from debugaudit.inspector.scan import llvm_verifier
from debugaudit.parsers.model import DefectKind, EmbeddedText, VariableCounts
from debugaudit.parsers.unpack.kinds import Kind
from support.command import run_json
from support.images import kernels, read_bytes, refusal, sample_images, view_of
from support.samples import SAMPLES, sample, write

MODULE = (SAMPLES / "llvm-ir/src/no_location.ll").read_text(encoding="utf-8")
LOCATION = "!21 = !DILocation(line: 8, column: 1, scope: !20)"
VARIABLE = '\n!30 = !DILocalVariable(name: "sum", scope: !20, file: !2, line: 8)\n'


def text_view(text):
    return view_of(Kind.LLVM_TEXT, text.encode())


def both_views(text):
    from llvmlite import binding

    return text_view(text), view_of(Kind.BITCODE, binding.parse_assembly(text).as_bitcode())


def told_by(view):
    return [
        (function, view.rows(function), view.line_coverage(function), view.variables(function))
        for function in view.functions()
    ]


def with_record(record, variable=VARIABLE):
    return MODULE.replace("  store float 2.0", f"  {record}\n  store float 2.0") + variable


@pytest.mark.parametrize("stem", ["blend_O2", "blend_nvptx15"])
def test_text_and_bitcode_of_one_compile_agree(stem):
    text = view_of(Kind.LLVM_TEXT, sample(f"{stem}.ll").read_bytes())
    bitcode = view_of(Kind.BITCODE, sample(f"{stem}.bc").read_bytes())
    assert told_by(text) == told_by(bitcode)
    assert text.files() == bitcode.files()
    for view in (text, bitcode):
        kernel = next(function for function in view.functions() if function.kernel)
        assert view.gone_variables(kernel) == ("never_read",)  # the only one whose value in the text is undefined


@pytest.mark.parametrize("name", ["blend_clang38.bc", "blend_clang4.bc"])
def test_old_bitcode_reads_like_llvms_upgrade_of_it(name):
    from llvmlite import binding

    data = sample(name).read_bytes()
    assert told_by(view_of(Kind.BITCODE, data)) == told_by(text_view(str(binding.parse_bitcode(data))))


RESPELLINGS = {
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "BOM": lambda data: b"\xef\xbb\xbf" + data,
    "indented": lambda data: data.replace(b"\n", b"\n    "),
    "as a lit test": lambda data: b'; RUN: llc < %s | FileCheck %s\n; CHECK: define "d\xe9j\xe0 { !dbg !999\n' + data,
    "no last newline": bytes.rstrip,
}


@pytest.mark.parametrize("respell", RESPELLINGS.values(), ids=RESPELLINGS)
def test_text_reads_like_the_clean_file(respell, tmp_path):
    clean = sample("blend_O2.ll").read_bytes()
    assert told_by(view_of(Kind.LLVM_TEXT, respell(clean))) == told_by(view_of(Kind.LLVM_TEXT, clean))
    assert run_json(write(tmp_path / "a", respell(clean)), "--require", "full").status == 0


def test_a_module_for_the_host_is_no_image(tmp_path):
    host = MODULE.replace("amdgcn-amd-amdhsa", "x86_64-pc-linux-gnu").replace("amdgpu_kernel ", "")
    assert run_json(write(tmp_path / "a.ll", host)).images == []


def test_a_missing_node_is_named_with_its_line():
    image = read_bytes(Kind.LLVM_TEXT, MODULE.replace(LOCATION, "").encode())
    assert refusal(image) == "damaged: LLVM IR, line 10: expected a definition of !21"


@pytest.mark.parametrize("foreign", ["\xa0", "\x1b[0m"], ids=["no-break space", "colour code"])
def test_what_copying_leaves_in_the_code_is_named(foreign):
    image = read_bytes(Kind.LLVM_TEXT, MODULE.replace("!dbg !20", f"!dbg{foreign}!20").encode())
    assert refusal(image).startswith("damaged: LLVM IR, line 9: expected ASCII")


def test_line_zero_is_no_location():
    for view in both_views(MODULE.replace("line: 8, column: 1", "line: 0")):
        assert {function.level for function in view.functions()} == {"none"}


def test_metadata_without_any_location_is_above_none(tmp_path):
    result = run_json(write(tmp_path / "a.ll", MODULE.replace(", !dbg !21", "")), "--max", "none")
    assert (result.status, result.images[0]["level"]) == (1, "none")


@pytest.mark.parametrize(
    ("value", "is_located"),
    [
        ("ptr addrspace(1) %p", True),
        ("i32 7", True),
        ("i32 undef", False),
        ("i32 poison", False),
        ("!{}", False),
        ("!DIArgList(i32 7, ptr addrspace(1) %p)", True),
        ("!DIArgList(i32 poison, ptr addrspace(1) %p)", False),
    ],
)
def test_an_undefined_value_is_no_location(value, is_located):
    for view in both_views(with_record(f"#dbg_value({value}, !30, !DIExpression(), !21)")):
        assert view.variables(view.functions()[1]) == VariableCounts(locals=1, located_locals=is_located)


def test_a_checksum_and_embedded_source():
    more = f'checksumkind: CSK_MD5, checksum: "{"ab" * 16}", source: "a\\0Ab\\0A"'
    for view in both_views(MODULE.replace('directory: "."', f'directory: ".", {more}')):
        assert [file.checksum for file in view.files()] == [("md5", "ab" * 16)]
        assert view.facts().embedded_text == (EmbeddedText.SOURCE_TEXT,)
        assert [defect.kind for defect in view.defects()] == [DefectKind.LINE_PAST_SOURCE]


FAULTS = {
    "no version": MODULE.replace("!llvm.module.flags = !{!0}", ""),
    "unit not listed": MODULE.replace("!llvm.dbg.cu = !{!1}", ""),
    "shared subprogram": MODULE.replace("%p) !dbg !10", "%p) !dbg !20"),
    "scope of another": MODULE.replace("column: 1, scope: !20", "column: 1, scope: !10"),
    "scope is a file": MODULE.replace("column: 1, scope: !20", "column: 1, scope: !2"),
    "inlined at a file": MODULE.replace("scope: !20)", "scope: !20, inlinedAt: !2)"),
    "variable of another": with_record("#dbg_value(i32 7, !30, !DIExpression(), !21)", VARIABLE.replace("!20", "!10")),
}


@pytest.mark.parametrize("text", FAULTS.values(), ids=FAULTS)
def test_what_llvm_does_not_keep_is_a_defect(text):
    assert llvm_verifier.check(memoryview(text.encode()), is_text=True).discards is not False
    assert list(text_view(text).defects())


def test_what_llvm_keeps_has_no_defect():
    assert llvm_verifier.check(memoryview(MODULE.encode()), is_text=True).discards is False
    assert not list(text_view(MODULE).defects())
    for image in sample_images(Kind.BITCODE, Kind.LLVM_TEXT, Kind.DXIL):
        assert not list(view_of(image.kind, image.data).defects()), image.name


@pytest.mark.parametrize(("triple", "arch"), [("amdgpu9.42", "gfx942"), ("amdgpu9.0a", "gfx90a"), ("amdgpu", None)])
def test_amdgpu_triples(triple, arch, tmp_path):
    (image,) = run_json(write(tmp_path / "a.ll", re.sub("amdgcn", triple, MODULE))).images
    assert image["arch"] == arch


def test_what_follows_bitcode_is_accounted_for(tmp_path):
    module, cubin = sample("no_location.bc").read_bytes(), sample("cutile_line.cubin").read_bytes()
    result = run_json(write(tmp_path / "a.bc", module + cubin))
    assert [image["format"] for image in result.images] == ["bitcode", "cubin"]
    assert kernels(read_bytes(Kind.BITCODE, module)) == {"bare": "none", "located": "full"}
