"""What SPIR-V's strings give away, which variables have a value, and what is wrong with debug instructions."""

import pytest

from debugaudit.parsers.model import DefectKind, EmbeddedText, SeparateDebugFile, VariableCounts
from debugaudit.parsers.unpack.kinds import Kind
from support import spirv_writer as sv
from support.images import read_bytes, sample_images, view_of
from support.samples import sample
from support.spirv_writer import debug, function, op

A, B = 10, 11
SOURCE, UNIT, FUNCTION, VARIABLE, TYPE, SIGNATURE, TEXT, GONE, RESULT = range(20, 29)
LINE, STORE = op(sv.OpLine, sv.FILE, 7, 1), op(sv.OpStore, 0, 0)
NON_SEMANTIC = "NonSemantic.Shader.DebugInfo.100"
A_UNIT = debug(SOURCE, sv.DebugSource, sv.FILE) + debug(UNIT, sv.DebugCompilationUnit, 1, 5, SOURCE, 3)
DESCRIBED = A_UNIT + debug(FUNCTION, sv.DebugFunction, sv.FILE, SIGNATURE, SOURCE, 1, 1, UNIT, 0, 0, 1, A)
NO_TYPES = debug(SIGNATURE, sv.DebugTypeFunction, 0, sv.VOID)
A_TYPE = debug(TYPE, sv.DebugTypeBasic, sv.FILE, sv.SEVEN, 4)
A_VARIABLE = op(sv.OpString, TEXT, "sum") + debug(
    VARIABLE, sv.DebugLocalVariable, TEXT, TYPE, SOURCE, 1, 1, FUNCTION, 0
)
WHOLE = DESCRIBED + NO_TYPES + A_TYPE + A_VARIABLE


def read(*parts, **module):
    return read_bytes(Kind.SPIRV, sv.module(*parts, **module))


def view(*parts, **module):
    return view_of(Kind.SPIRV, sv.module(*parts, **module))


def left(text):
    return read(op(sv.OpString, TEXT, text), function(A))


@pytest.mark.parametrize("name", ["glsl-strip-debug.spv", "glsl-strip-nonsemantic.spv"])
def test_one_stripping_pass_leaves_the_source_and_the_folder(name):
    assert b"void main" in sample(name).read_bytes()
    image = read_bytes(Kind.SPIRV, sample(name).read_bytes())
    assert (image.embedded_text, image.absolute_paths) == ((EmbeddedText.SOURCE_TEXT,), ("/src/spirv",))


@pytest.mark.parametrize("text", ["int a;\nint b;", "void main() { f(); }", "// a\r\n#version 450\r\n"])
def test_a_string_that_nothing_uses_is_still_source_text(text):
    assert left(text).embedded_text == (EmbeddedText.SOURCE_TEXT,)


@pytest.mark.parametrize("text", ["main::{lambda()#1}", "//__CSK_MD5:00", "// OpModuleProcessed a\n#line 1\n", "a\n"])
def test_other_strings_are_not(text):
    assert (left(text).embedded_text, left(text).absolute_paths) == ((), ("/src",))


def test_the_format_of_a_printf_is_neither_source_nor_path():
    printf = op(sv.OpExtInst, sv.VOID, RESULT, 99, 1, TEXT)
    for text in ("first: %d\nsecond: %d\n", "/dev/null"):
        image = read(op(sv.OpString, TEXT, text), function(A, printf))
        assert (image.embedded_text, image.absolute_paths) == ((), ("/src",))


@pytest.mark.parametrize(
    ("text", "folders"),
    [
        ("/home/ann/my shaders/a.frag", ["/home/ann/my shaders"]),
        ("/home/ann/build", ["/home/ann/build"]),
        ("C:\\Users\\ann\\a.hlsl", ["C:\\Users\\ann"]),
        ('-I/home/ann/include -I "/opt/sdk/x" -o /out/dir/a.spv', ["/home/ann/include", "/opt/sdk/x", "/out/dir"]),
        ("-T ps_6_0 /Zi src/a.hlsl", []),
        ("operator/", []),
    ],
)
def test_folders(text, folders):
    assert left(text).absolute_paths == ("/src", *folders)
    assert read(op(sv.OpModuleProcessed, text), function(A)).absolute_paths == ("/src", *folders)


def test_types_without_a_variable_are_full_as_in_dwarf():
    body = function(A, LINE, STORE)
    assert read(DESCRIBED, NO_TYPES, body).level == "line-tables"
    assert read(DESCRIBED, NO_TYPES, A_TYPE, body).level == "full"


def test_a_function_with_parameters_needs_types_of_its_own():
    body = function(A, op(sv.OpFunctionParameter, sv.VOID, RESULT), LINE, STORE)
    assert read(DESCRIBED, NO_TYPES, A_TYPE, body).level == "line-tables"
    assert read(DESCRIBED, debug(SIGNATURE, sv.DebugTypeFunction, 0, sv.VOID, TYPE), A_TYPE, body).level == "full"


def value(of, *member):
    return debug(RESULT, sv.DebugValue, VARIABLE, of, 0, *member)


@pytest.mark.parametrize("opcode", [sv.OpUndef, sv.OpPoisonKHR])
@pytest.mark.parametrize(
    ("values", "is_located"),
    [
        ([], False),
        ([value(GONE)], False),
        ([value(GONE), value(sv.SEVEN)], True),
        ([value(GONE, 40), value(sv.SEVEN, 41)], False),
        ([value(GONE, 40), value(sv.SEVEN, 40), value(sv.SEVEN, 41)], True),
        ([value(GONE, 40), value(sv.SEVEN)], True),
    ],
)
def test_an_undefined_value_is_no_location(opcode, values, is_located):
    undefined = op(opcode, sv.VOID, GONE)
    for outside, inside in ((undefined, []), ([], undefined)):
        found = view(WHOLE, outside, function(A, LINE, inside, *values, STORE))
        (only,) = found.functions()
        assert found.variables(only) == VariableCounts(locals=1, located_locals=is_located)
        assert found.gone_variables(only) == (() if is_located else ("sum",))


def test_a_build_identifier_without_a_unit_stands_for_another_file():
    identifier = debug(RESULT, sv.DebugBuildIdentifier, sv.FILE, sv.SEVEN)
    named = op(sv.OpString, TEXT, "a.dbg.spv") + debug(GONE, sv.DebugStoragePath, TEXT)
    assert read(identifier, function(A), debug_set=NON_SEMANTIC).companion == SeparateDebugFile(None)
    assert read(identifier, named, function(A), debug_set=NON_SEMANTIC).companion == SeparateDebugFile("a.dbg.spv")
    assert read(identifier, A_UNIT, function(A), debug_set=NON_SEMANTIC).companion is None


def test_only_the_samples_that_a_tool_broke_have_defects():
    """spirv-val refuses both: spirv-opt dropped entries in use, and spirv-link left the old ids in some lines."""
    broken = {image.name for image in sample_images(Kind.SPIRV) if any(view_of(Kind.SPIRV, image.data).defects())}
    assert broken == {"glsl-strip-debug.spv:", "cl-spirv-link-mixed.spv:"}


DEFINITION, SCOPE = debug(RESULT, sv.DebugFunctionDefinition, FUNCTION, A), debug(GONE, sv.DebugScope, FUNCTION)


@pytest.mark.parametrize(
    ("parts", "kind", "words"),
    [
        ([function(A, op(sv.OpLabel, 40), DEFINITION)], DefectKind.MISPLACED_INSTRUCTION, "entry block"),
        ([function(A), function(B, DEFINITION)], DefectKind.MISPLACED_INSTRUCTION, "the function that it defines"),
        ([SCOPE, function(A)], DefectKind.MISPLACED_INSTRUCTION, "outside any function"),
        ([function(A, debug(40, sv.DebugSource, sv.FILE))], DefectKind.MISPLACED_INSTRUCTION, "inside a function"),
        ([function(A, debug(40, sv.DebugScope, 77))], DefectKind.DANGLING_REFERENCE, "%77"),
        ([function(A, debug(40, sv.DebugValue, TYPE, sv.SEVEN))], DefectKind.DANGLING_REFERENCE, "DebugLocalVariable"),
        ([function(A, op(sv.OpLine, 77, 1, 1))], DefectKind.DANGLING_REFERENCE, "%77"),
        ([function(A, debug(40, sv.DebugScope, FUNCTION, TYPE))], DefectKind.INLINE_CONTEXT, "DebugInlinedAt"),
        ([op(sv.OpSource, 2, 450, sv.FILE, "a;\nb;"), function(A, LINE)], DefectKind.LINE_PAST_SOURCE, "line 7"),
    ],
)
def test_defects(parts, kind, words):
    (defect,) = view(WHOLE, *parts, debug_set=NON_SEMANTIC).defects()
    assert defect.kind is kind
    assert words in defect.seen


@pytest.mark.parametrize(
    "source",
    [
        op(sv.OpSource, 2, 450, sv.FILE, "a;\n") + op(sv.OpSourceContinued, "b;\n" * 6),
        op(sv.OpSource, 2, 450, sv.FILE, "#line 7\na;"),
    ],
    ids=["continued", "renumbered"],
)
def test_lines_within_the_source(source):
    assert not list(view(WHOLE, source, function(A, DEFINITION, SCOPE, LINE), debug_set=NON_SEMANTIC).defects())
